"""A table of results as papers lay it out, with a measure in each column or in each row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from xaudit.data.tables.classes import find_class
from xaudit.data.tables.spellings import name_key
from xaudit.errors import InputError, listing
from xaudit.record.measures.discrimination import ACCURACY
from xaudit.verdicts.claims.formats import scikit_learn
from xaudit.verdicts.claims.formats.cells import (
    LONGEST_CELL,
    average_in,
    heading_of,
    is_figure,
    text_of,
    value_of,
)
from xaudit.verdicts.claims.measures import is_known, measure_name
from xaudit.verdicts.claims.printed import Printed
from xaudit.verdicts.claims.stated import MAX_CLAIMS, is_at_most_1

# Headings of the columns that say what a row is about.
_CLASS = ("class", "classes", "class name", "label", "diagnosis")
_MODEL = ("model", "method", "classifier", "algorithm", "network", "architecture", "approach")
_OTHER_CASES = ("group", "subgroup", "cohort", "site", "split", "set", "fold", "run", "study")
_OWN_KEYS = ("dataset", "protocol", "average")  # which are keys of a claim
_CASES = ("support", "n", "cases", "count", "samples", "test cases")
_NO_HEADING = re.compile(r"|index|Unnamed: \d+")

_SUMMING_UP = ("average", "avg", "mean", "overall", "total", "all", "avg/total")
_MAX_CELLS = 10 * MAX_CLAIMS

Row = dict[str, str]  # by heading


class _Figure(NamedTuple):
    heading: str
    cell: str
    about: Row  # the cells that say what it is a figure of


def read_table(frame: pd.DataFrame, classes: list[str]) -> dict[str, Any]:
    """The claims in a table, and the test set if it has a column of cases.

    Args:
        frame: The cells, under their headings.
        classes: Those that are stated elsewhere, by which rows of classes can be recognised.
    """
    if frame.size > _MAX_CELLS:
        raise InputError(f"it is over the limit of {_MAX_CELLS:,} cells for a table of results.")
    headings = [str(name).strip() for name in frame.columns]
    cells = [list(map(text_of, row)) for row in frame.to_numpy(dtype=object)]
    figures = list(_figures(headings, cells))
    if not figures:
        raise InputError("the table holds no figure.")
    for figure in figures:
        if not is_figure(figure.cell):
            raise InputError(
                f"'{figure.cell[:LONGEST_CELL]}', under '{figure.heading}', is not one figure. "
                "Correct or empty the cell."
            )
    return _Layout(figures, classes).contents()


def _figures(headings: list[str], cells: list[list[str]]) -> Iterator[_Figure]:
    if len(headings) == 2 and _is_measure(headings[0]) and is_figure(headings[1]):
        # A list of measures with their figures needs no header.
        return _one_figure_a_row(_rows(["metric", "value"], [headings, *cells]), "metric", "value")
    measure_column = _find(headings, ("metric", "measure"))
    value_column = _find(headings, ("value",))
    if measure_column and value_column:
        return _one_figure_a_row(_rows(headings, cells), measure_column, value_column)

    measures_across = sum(map(_is_measure, headings))
    measures_down = len({row[0] for row in cells if row and _is_measure(row[0])})
    if measures_down > measures_across:
        first_column, *cells = map(list, zip(headings, *cells, strict=True))
        headings = ["", *first_column[1:]]
    elif not measures_across:
        raise InputError(
            "it is no classification report, caret summary or table of results. A table needs "
            f"measures such as accuracy or recall as headings, and has {listing(headings)}."
        )
    return _one_measure_a_column(_rows(headings, cells), headings)


def _rows(headings: list[str], cells: list[list[str]]) -> list[Row]:
    repeated = [heading for heading, count in Counter(headings).items() if heading and count > 1]
    if repeated:
        raise InputError(f"the table has {listing(repeated)} twice. Check one part at a time.")
    rows = []
    for row in filter(any, cells):
        # Of the columns without a heading, only the first says anything: the row's name.
        pairs = [(heading, cell) for heading, cell in zip(headings, row, strict=True) if heading]
        rows.append({headings[0]: row[0]} | dict(pairs))
    return rows


def _is_one_of(heading: str, names: tuple[str, ...]) -> bool:
    key = name_key(heading).strip("*")
    return key in names or key.removesuffix("s") in names


def _find(headings: Iterable[str], names: tuple[str, ...]) -> str | None:
    return next((heading for heading in headings if _is_one_of(heading, names)), None)


def _is_measure(text: str) -> bool:
    return not _is_one_of(text, _CASES) and is_known(measure_name(heading_of(text).metric))


def _one_figure_a_row(rows: list[Row], measure_column: str, value_column: str) -> Iterator[_Figure]:
    for row in rows:
        about = dict(row)
        heading = about.pop(measure_column)
        cell = about.pop(value_column)
        if cell:
            yield _Figure(heading, cell, about)


def _one_measure_a_column(rows: list[Row], headings: list[str]) -> Iterator[_Figure]:
    """Columns before the first measure say what a row is about, and so do later ones of words."""
    first_measure = next(index for index, name in enumerate(headings) if _is_measure(name))
    measures = []
    for heading in filter(None, headings[first_measure:]):
        has_figures = all(is_figure(row[heading]) for row in rows if row[heading])
        names_the_row = _is_one_of(heading, _CASES + _CLASS + _MODEL + _OTHER_CASES + _OWN_KEYS)
        if _is_measure(heading) or (has_figures and not names_the_row):
            measures.append(heading)

    for row in rows:
        about = {heading: cell for heading, cell in row.items() if heading not in measures}
        name_column = next((key for key, cell in about.items() if _is_accuracy(cell)), None)
        if name_column is not None:
            # In scikit-learn's report this row has one figure. As a DataFrame, it fills every cell.
            about = {key: "" if _is_one_of(key, _CASES) else cell for key, cell in about.items()}
            about[name_column] = "overall"
            for cell in dict.fromkeys(row[heading] for heading in measures if row[heading]):
                yield _Figure(ACCURACY.name, cell, about)
        elif scikit_learn.SAMPLES not in about.values():
            yield from (_Figure(name, row[name], about) for name in measures if row[name])


def _is_accuracy(text: str) -> bool:
    return measure_name(text) == ACCURACY.name


class _Layout:
    """Which column names the class, and which gives the cases. The others name the model."""

    def __init__(self, figures: list[_Figure], classes: list[str]) -> None:
        self.figures = figures
        self.headings = list(figures[0].about)
        self.cases_column = _find(self.headings, _CASES)
        self.model_column = _find(self.headings, _MODEL)
        self.class_column = self._class_column(classes)
        self.counts: dict[str, int] = {}
        self.totals: set[int] = set()

    def _class_column(self, classes: list[str]) -> str | None:
        named = _find(self.headings, _CLASS)
        if named:
            return named
        unclear = []
        for heading in reversed(self.headings):
            if _is_one_of(heading, _CASES + _MODEL + _OWN_KEYS):
                continue
            names = {figure.about[heading] for figure in self.figures}
            if any(map(average_in, names)):
                return heading
            if _is_one_of(heading, _OTHER_CASES) or self._numbers_the_rows(heading):
                continue
            class_names = [name for name in names if name and name_key(name) not in _SUMMING_UP]
            if class_names and all(find_class(name, classes) for name in class_names):
                return heading
            if _NO_HEADING.fullmatch(heading) and _find(self.headings, ("support",)):
                return heading
            if len(names) > 1:
                unclear.append(heading)
        if unclear and self.cases_column:
            raise InputError(
                f"'{self.cases_column}' could give the cases of each class, or of each row's own "
                f"test set. Head the column '{unclear[0]}' with `class`, `model` or `cohort`."
            )
        return None

    def _numbers_the_rows(self, heading: str) -> bool:
        """Whether it is the index that pandas writes before a column of models."""
        is_before_the_models = bool(self.model_column) and heading == self.headings[0]
        cells = [figure.about[heading] for figure in self.figures]
        return is_before_the_models and all(map(str.isdecimal, cells))

    def contents(self) -> dict[str, Any]:
        in_percent = self._headings_in_percent()
        claims = []
        model = ""
        for figure in self.figures:
            about = figure.about
            if self.model_column and self.class_column is not None:
                # A model's name is often given once, beside the first of its classes.
                model = about[self.model_column] or model
                about = about | {self.model_column: model}
            heading = heading_of(figure.heading)
            value = value_of(figure.cell)
            is_ratio = re.fullmatch(r"\d+ ?/ ?\d+", value)
            if figure.heading in in_percent and "%" not in value and not is_ratio:
                value += "%"
            claim = {"metric": heading.metric, "value": value, "average": heading.average}
            claims.append(claim | self._keys(about))
        self._tell_rows_apart(claims)

        if not self.counts:
            return {"claim": claims}
        for total in self.totals:
            scikit_learn.require_total(self.counts, total)
        has_micro = any(claim["average"] == "micro" for claim in claims)
        has_accuracy = any(_is_accuracy(str(claim["metric"])) for claim in claims)
        partial = len(self.counts) == 1 or (has_micro and not has_accuracy)
        return {"test_set": {"counts": self.counts, "partial": partial}, "claim": claims}

    def _headings_in_percent(self) -> set[str]:
        """Those that say so, and those of a share under which most figures exceed 1."""
        values = defaultdict(list)
        for figure in self.figures:
            values[figure.heading].append(Printed.parse(value_of(figure.cell)).value)
        in_percent = set()
        for text, numbers in values.items():
            heading = heading_of(text)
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
        names = []
        for heading, cell in about.items():
            if not cell or heading == self.cases_column:
                continue
            if heading == self.class_column:
                if average_in(cell):
                    keys["average"] = average_in(cell)
                elif name_key(cell) not in _SUMMING_UP:
                    keys["class"] = cell
            elif name_key(heading) in _OWN_KEYS:
                keys[name_key(heading)] = cell
            else:
                names.append(cell)
        keys["model"] = ", ".join(names) or None

        if self.cases_column and about[self.cases_column]:
            digits = re.sub(r"[, ](?=\d{3}\b)", "", about[self.cases_column])
            cases = scikit_learn.whole_support(digits, row=next(iter(about.values())))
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
        repeats: Counter[tuple[object, ...]] = Counter()
        latest: Counter[str | None] = Counter()  # by model, which of its repeats the rows are in
        for figure, claim in zip(self.figures, claims, strict=True):
            model = claim["model"]
            cell = (figure.heading, model, *(claim.get(key) for key in ("class", *_OWN_KEYS)))
            if repeats[cell] == latest[model]:
                latest[model] += 1
            repeats[cell] = latest[model]
            if latest[model] > 1:
                claim["model"] = f"{model or 'row'} ({latest[model]})"
