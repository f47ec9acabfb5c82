"""The text of scikit-learn's `classification_report`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from xaudit.errors import InputError
from xaudit.verdicts.claims.stated import MAX_CASES, VerbatimClaim

METRICS = ("precision", "recall", "f1")
AVERAGES = {
    "macro avg": "macro",
    "weighted avg": "weighted",
    "avg / total": "weighted",  # before version 0.20
    "micro avg": "micro",
}
SAMPLES = "samples avg"  # a mean over cases that have several classes each

_HEADER = ["precision", "recall", "f1-score", "support"]
_FIGURE = re.compile(r"\d(\.\d{1,30})?|nan")
_SUPPORT = re.compile(r"\d{1,30}(\.\d+)?")


class _Row(NamedTuple):
    name: str
    figures: list[str]
    support: int | None


def as_printed(text: str) -> str:
    """A notebook shows a report that was not printed as one quoted line, with \\n for each break."""
    if "f1-score   support\\n" in text and "\n" not in text.strip():
        return text.strip().strip("'\"").replace("\\n", "\n")
    return text


def is_report(lines: list[str]) -> bool:
    return any(map(_is_header, lines))


def read_report(lines: list[str]) -> dict[str, Any]:
    """The claims and the test set. Lines above and below the report are passed over."""
    starts = [number for number, line in enumerate(lines) if _is_header(line)]
    if len(starts) > 1:
        raise InputError(f"it holds {len(starts)} classification reports. Check one at a time.")
    rows = list(_rows(lines[starts[0] + 1 :]))

    counts: dict[str, int] = {}
    totals = []
    claims = []
    for name, figures, support in rows:
        if len(figures) == 1:
            claims.append(VerbatimClaim(metric="accuracy", value=figures[0]))
            totals.append(support)
            continue
        if name == SAMPLES:
            continue
        if name in AVERAGES:
            about = {"average": AVERAGES[name]}
            totals.append(support)
        elif name in counts:
            raise InputError(f"the class '{name}' has two rows. Give each class its own name.")
        else:
            about = {"class": name}
            counts[name] = support or 0
        for metric, value in zip(METRICS, figures, strict=True):
            if value != "nan":
                claims.append(
                    VerbatimClaim.model_validate({"metric": metric, "value": value} | about)
                )

    if not counts:
        raise InputError("the classification report has no row for a class. Paste all of it.")
    for total in filter(None, totals):
        require_total(counts, total)
    # scikit-learn prints the micro average, in place of accuracy, if classes are left out or overlap.
    partial = len(counts) == 1 or any(row.name in ("micro avg", SAMPLES) for row in rows)
    # Without a row of the whole, the paste may have ended before the last class.
    partial = partial or not totals
    return {"test_set": {"counts": counts, "partial": partial}, "claim": claims}


def require_total(counts: Mapping[str, int], total: int) -> None:
    """A row that was lost in pasting must not make the averages look false."""
    if total != sum(counts.values()):
        raise InputError(
            f"the classes have {sum(counts.values()):,} cases, but the total is given as {total:,}. "
            "Add the row that is missing. If none is, one of these numbers is wrong."
        )


def whole_support(text: str, row: str) -> int:
    """A number of cases, which scikit-learn sometimes prints as 50.0."""
    if not _SUPPORT.fullmatch(text) or not float(text).is_integer() or float(text) > MAX_CASES:
        raise InputError(
            f"'{row}' has {text} cases, which is no whole number up to {MAX_CASES:,}. "
            "Figures from weighted cases cannot be checked."
        )
    return int(float(text))


def _is_header(line: str) -> bool:
    # With a cell for each column between tabs, it comes from a spreadsheet and is read as a table.
    is_table = line.count("\t") >= len(_HEADER)
    return line.lower().split()[-len(_HEADER) :] == _HEADER and not is_table


def _rows(lines: list[str]) -> Iterator[_Row]:
    """Up to the first line that is no row. Another row after that would be lost, so it is refused."""
    other_line = None
    for line in filter(str.strip, lines):
        row = _row(line)
        if row is None:
            other_line = other_line or line.strip()
            if line.strip().lower().startswith(tuple(AVERAGES)):
                raise InputError(_unreadable(line.strip()))
        elif other_line:
            raise InputError(_unreadable(other_line))
        else:
            yield row
            if row.name in ("weighted avg", "avg / total"):
                return


def _unreadable(line: str) -> str:
    return f"'{line[:80]}' is not a name, three figures and a support. Correct or remove the line."


def _row(line: str) -> _Row | None:
    for figure_count in (len(METRICS), 1):
        name, *numbers = line.strip().rsplit(maxsplit=figure_count + 1)
        if len(numbers) <= figure_count or (figure_count == 1 and name.lower() != "accuracy"):
            continue
        *figures, support = numbers
        if all(map(_FIGURE.fullmatch, figures)) and _SUPPORT.fullmatch(support):
            name = " ".join(name.split())
            fills_every_cell = len(figures) > 1 and len(set(map(float, numbers))) == 1
            if name == "accuracy" and fills_every_cell:  # as a DataFrame prints it
                return _Row(name, figures[:1], None)
            if name.lower() in AVERAGES:
                name = name.lower()
            return _Row(name, figures, whole_support(support, name))
    return None
