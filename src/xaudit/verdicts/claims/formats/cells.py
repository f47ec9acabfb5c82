"""A table of results as papers lay it out, with a measure in each column or in each row."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from xaudit.data.tables.classes import find_class
from xaudit.data.tables.table import name_key
from xaudit.errors import InputError, listing
from xaudit.record.finding import as_text
from xaudit.record.measures.discrimination import ACCURACY
from xaudit.verdicts.claims.formats import scikit_learn
from xaudit.verdicts.claims.measures import is_known, measure_name
from xaudit.verdicts.claims.printed import Printed
from xaudit.verdicts.claims.stated import MAX_CLAIMS, is_at_most_1

_CLASS = ("class", "classes", "class name", "label", "category", "diagnosis", "stage", "grade")
_MODEL = ("model", "method", "classifier", "algorithm", "network", "architecture", "approach")
_CASES = ("support", "n", "cases", "count", "samples", "test cases")
_MEASURE = ("metric", "measure")
_OWN_KEYS = ("dataset", "protocol", "average")  # columns that are keys of a claim
_SUMMING_UP = ("average", "avg", "mean", "overall", "total", "all", "avg/total")
_NO_FIGURE = re.compile(r"[-–—:/ ]*|n/?a|nan|n\.a|nr|none|<na>")

_AVERAGE = re.compile(r"\b(macro|weighted|micro)([ -]?(averaged|average|avg)\b)?\.?")
_UNIT = re.compile(r"\((in )?%\)|\[%\]|,? ?%|[(\[]95 ?% ?ci[)\]]|[↑↓*]")
_BRACKETS = re.compile(r"(?P<figure>[^(\[]+)[(\[](?P<inside>[^)\]]*)[)\]]")
_SPREAD = re.compile(r"(±|sd ?=?)? ?\d*[.,]\d+ ?%?")
_LONGEST_CELL = 100

Row = dict[str, str]  # by heading


class _Heading(NamedTuple):
    metric: str
    average: str | None
    in_percent: bool


def read_cells(frame: pd.DataFrame, classes: list[str]) -> dict[str, Any]:
    """The claims in a table, and the test set if it has a column of cases.

    Args:
        frame: The cells, under their headings.
        classes: Those that are stated elsewhere, by which rows of classes can be recognised.
    """
    if frame.size > 10 * MAX_CLAIMS:
        raise InputError(
            f"it is too large for a table of results: the limit is {MAX_CLAIMS:,} claims."
        )
    headings = [str(name).strip() for name in frame.columns]
    rows = _under(headings, [list(map(_text, cells)) for cells in frame.to_numpy(dtype=object)])
    measures_across = sum(map(_is_measure, headings))
    measures_down = len({row[headings[0]] for row in rows if _is_measure(row[headings[0]])})
    if _column(headings, _MEASURE) and _column(headings, ("value",)):
        figures = list(_one_figure_a_row(rows))
    elif measures_across and measures_across >= measures_down:
        figures = list(_one_measure_a_column(rows, headings))
    elif measures_down:
        columns = [[heading, *(row[heading] for row in rows)] for heading in headings]
        headings = ["", *columns[0][1:]]
        figures = list(_one_measure_a_column(_under(headings, columns[1:]), headings))
    else:
        raise InputError(
            "it is no classification report, caret summary or table of results. A table needs "
            f"measures such as accuracy or recall as headings, and has {listing(headings)}."
        )
    if not figures:
        raise InputError("the table holds no figure.")
    return _Layout(figures, classes).contents()


def _text(cell: object) -> str:
    text = as_text(cell).strip("*†‡ ")
    if _NO_FIGURE.fullmatch(text.casefold()):
        return ""
    return text


def _under(headings: list[str], rows: list[list[str]]) -> list[Row]:
    repeated = {heading for heading in headings if heading and headings.count(heading) > 1}
    if repeated:
        raise InputError(
            f"the table has {listing(sorted(repeated))} twice. Check one part at a time."
        )
    return [dict(zip(headings, cells, strict=True)) for cells in rows if any(cells)]


def _column(headings: Any, names: tuple[str, ...]) -> str | None:
    """The first heading that is one of these names, or its plural."""
    for heading in headings:
        key = name_key(heading).strip("*")
        if key in names or key.removesuffix("s") in names:
            return str(heading)
    return None


def _heading(text: str) -> _Heading:
    """Such as "Macro F1 (%)"."""
    words = text.casefold().replace("_", " ")
    in_percent = "%" in re.sub(r"95 ?%", "", words)
    words = _UNIT.sub("", words)
    if is_known(measure_name(words)):
        return _Heading(words.strip(), None, in_percent)
    average = _AVERAGE.search(words)
    words = _AVERAGE.sub("", words).replace("()", "").strip(" -,.")
    spellings = re.split(r"[(/]", words.rstrip(")"))  # as in "Sensitivity (Recall)"
    if len(set(map(measure_name, spellings))) == 1:
        words = spellings[0].strip()
    # A weighted kappa is another measure, and no average.
    if not is_known(measure_name(words)) or (average and "kappa" in measure_name(words)):
        return _Heading(text, None, in_percent)
    return _Heading(words, average[1] if average else None, in_percent)


def _is_measure(text: str) -> bool:
    return not _column([text], _CASES) and is_known(measure_name(_heading(text).metric))


class _Figure(NamedTuple):
    heading: str
    cell: str
    about: Row  # the cells that say what it is a figure of


def _one_figure_a_row(rows: list[Row]) -> Iterator[_Figure]:
    for row in rows:
        about = dict(row)
        heading = about.pop(str(_column(row, _MEASURE)))
        cell = about.pop(str(_column(row, ("value",))))
        if cell:
            yield _Figure(heading, cell, about)


def _one_measure_a_column(rows: list[Row], headings: list[str]) -> Iterator[_Figure]:
    """Columns before the first measure say what a row is about, and so do later ones of words."""
    first_measure = next(index for index, name in enumerate(headings) if _is_measure(name))
    measures = []
    for heading in headings[first_measure:]:
        has_figures = all(_is_figure(row[heading]) for row in rows if row[heading])
        names_the_row = _column([heading], _CASES + _CLASS + _MODEL + _OWN_KEYS)
        if _is_measure(heading) or (has_figures and not names_the_row):
            measures.append(heading)

    for row in rows:
        about = {heading: row[heading] for heading in headings if heading not in measures}
        if _column(about.values(), (ACCURACY.name,)):
            # In scikit-learn's report this row has one figure. As a DataFrame, it fills every cell.
            cells = {row[heading] for heading in measures} - {""}
            blanked = {key: "overall" if _is_measure(cell) else cell for key, cell in about.items()}
            blanked.pop(str(_column(about, _CASES)), None)
            yield from (_Figure(ACCURACY.name, cell, blanked) for cell in sorted(cells))
        elif scikit_learn.SAMPLES not in about.values():
            yield from (_Figure(name, row[name], about) for name in measures if row[name])


def _value(cell: str) -> str:
    """The figure without its interval, and without the noise of a float such as 0.9100000000000001."""
    parts = _BRACKETS.fullmatch(cell[:_LONGEST_CELL])
    if parts:
        figure = parts["figure"].strip()
        spread = _SPREAD.fullmatch(parts["inside"].strip().casefold())
        if spread and "/" not in figure:
            return f"{figure} ± {spread[0].lstrip('±sd= ')}"
        return figure
    if re.fullmatch(r"\d{1,3}\.\d{0,6}(0{8}|9{8})\d{0,9}", cell):
        return f"{float(cell):.8g}"
    return cell


def _is_figure(cell: str) -> bool:
    try:
        Printed.parse(_value(cell))
    except ValueError:
        return False
    return True


class _Layout:
    """Which column names the class, and which gives the cases. The others name the model."""

    def __init__(self, figures: list[_Figure], classes: list[str]) -> None:
        self.figures = figures
        self.headings = list(dict.fromkeys(key for figure in figures for key in figure.about))
        self.cases_column = _column(self.headings, _CASES)
        self.class_column = self._class_column(classes)
        self.counts: dict[str, int] = {}
        self.totals: set[int] = set()

    def _class_column(self, classes: list[str]) -> str | None:
        named = _column(self.headings, _CLASS)
        if named:
            return named
        for heading in reversed(self.headings):
            if _column([heading], _CASES + _MODEL + _OWN_KEYS):
                continue
            cells = {figure.about[heading] for figure in self.figures}
            has_averages = any(_average_in(cell) for cell in cells)
            if has_averages or any(find_class(cell, classes) for cell in cells):
                return heading
            if _column(self.headings, ("support",)) and len(self.headings) == 2:
                return heading
        return None

    def contents(self) -> dict[str, Any]:
        for figure in self.figures:
            if not _is_figure(figure.cell):
                raise InputError(
                    f"'{figure.cell[:_LONGEST_CELL]}', under '{figure.heading}', is not one figure. "
                    "Correct or empty the cell."
                )
        in_percent = self._headings_in_percent()
        claims = []
        above: Row = {}
        for figure in self.figures:
            about = self._filled_down(figure.about, above)
            above = about
            heading = _heading(figure.heading)
            value = _value(figure.cell)
            if figure.heading in in_percent and "%" not in value and "/" not in value.split("+")[0]:
                value += "%"
            claim = {"metric": heading.metric, "value": value, "average": heading.average}
            claims.append(claim | self._keys(about))
        self._tell_rows_apart(claims)

        if not self.counts:
            return {"claim": claims}
        for total in self.totals:
            scikit_learn.require_total(self.counts, total)
        has_micro = any(claim["average"] == "micro" for claim in claims)
        has_accuracy = any(measure_name(claim["metric"]) == ACCURACY.name for claim in claims)
        partial = len(self.counts) == 1 or (has_micro and not has_accuracy)
        return {"test_set": {"counts": self.counts, "partial": partial}, "claim": claims}

    def _filled_down(self, about: Row, above: Row) -> Row:
        """A model's name is often given once, beside the first of its classes."""
        model_column = _column(about, _MODEL)
        if self.class_column is not None and model_column and not about[model_column]:
            return about | {model_column: above.get(model_column, "")}
        return about

    def _headings_in_percent(self) -> set[str]:
        """Those that say so, and those of a share under which most figures exceed 1."""
        values = defaultdict(list)
        for figure in self.figures:
            values[figure.heading].append(Printed.parse(_value(figure.cell)).value)
        in_percent = set()
        for text, numbers in values.items():
            heading = _heading(text)
            is_percentage = heading.in_percent
            if is_at_most_1(measure_name(heading.metric)):
                # Papers also print 0.91 under a heading with %.
                large = sum(number > 1 for number in numbers)
                is_percentage = large > 0 if heading.in_percent else 2 * large > len(numbers)
            if is_percentage:
                in_percent.add(text)
        return in_percent

    def _keys(self, about: Row) -> dict[str, Any]:
        """What a row's own cells say of its claims. Its cases are noted on the way."""
        keys: dict[str, Any] = {}
        model = []
        for heading, cell in about.items():
            if not cell or heading == self.cases_column:
                continue
            if heading == self.class_column:
                if _average_in(cell):
                    keys["average"] = _average_in(cell)
                elif name_key(cell) not in _SUMMING_UP:
                    keys["class"] = cell
            elif name_key(heading) in _OWN_KEYS:
                keys[name_key(heading)] = cell
            else:
                model.append(cell)
        keys["model"] = ", ".join(model) or None

        cell = about.get(str(self.cases_column))
        if cell:
            digits = re.sub(r"[, ](?=\d{3}\b)", "", cell)
            cases = scikit_learn.whole_support(
                digits, keys.get("class") or keys["model"] or "a row"
            )
            if "class" in keys:
                self._count(keys["class"], cases)
            else:
                keys["cases"] = cases
                self.totals.add(cases)
        return keys

    def _count(self, name: str, cases: int) -> None:
        if self.counts.setdefault(name, cases) != cases:
            raise InputError(
                f"the class '{name}' has {self.counts[name]:,} cases in one row and {cases:,} in "
                "another. Check one test set at a time."
            )

    def _tell_rows_apart(self, claims: list[dict[str, Any]]) -> None:
        """Rows with the same names, such as folds, must not be taken for one confusion matrix."""
        repeats: dict[tuple[object, ...], int] = defaultdict(int)
        for figure, claim in zip(self.figures, claims, strict=True):
            names = [claim.get(key) for key in ("model", "class", *_OWN_KEYS)]
            cell = (figure.heading, *names)
            repeats[cell] += 1
            if repeats[cell] > 1:
                claim["model"] = f"{claim['model'] or 'row'} ({repeats[cell]})"


def _average_in(cell: str) -> str | None:
    """The average that a row's name is, such as "macro avg"."""
    average = _AVERAGE.fullmatch(name_key(cell))
    if average:
        return average[1]
    return scikit_learn.AVERAGES.get(name_key(cell))
