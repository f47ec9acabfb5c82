"""What R prints for caret's `confusionMatrix`."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from xaudit.errors import InputError
from xaudit.verdicts.claims.formulas import Tally, tallies_of
from xaudit.verdicts.claims.printed import Printed
from xaudit.verdicts.claims.stated import VerbatimClaim

_PREDICTIVE_VALUES = ("Pos Pred Value", "Neg Pred Value")
_OF_A_CLASS = (
    "Sensitivity",
    "Specificity",
    *_PREDICTIVE_VALUES,
    "Precision",
    "Recall",
    "F1",
    "Prevalence",
    "Detection Rate",
    "Detection Prevalence",
    "Balanced Accuracy",
)
_OVERALL = ("Accuracy", "No Information Rate", "Kappa")
_POSITIVE = "'Positive' Class"
_OWN_LABELS = (*_PREDICTIVE_VALUES, "No Information Rate", "Detection Rate", _POSITIVE)
_UNDEFINED = ("NA", "NaN")
_CLASS = "Class: "
_COUNT = re.compile(r"\d{1,9}")


class _Statistic(NamedTuple):
    label: str
    of_class: str | None  # None for an overall one, and for all where there are two classes
    value: str


def is_summary(lines: list[str]) -> bool:
    """Whether any line is one that only caret prints."""
    labels = [_label_and_value(line)[0] for line in lines if " : " in line]
    return any(label in _OWN_LABELS for label in labels) or any(map(_class_names, lines))


def read_summary(lines: list[str]) -> dict[str, Any]:
    """The claims, and the matrix if it was pasted too. Intervals and p values are passed over."""
    lines = [line.strip() for line in lines if line.strip()]
    pairs = [_label_and_value(line) for line in lines]
    statistics = [
        _Statistic(label, None, value) for label, value in pairs if label in _OVERALL + _OF_A_CLASS
    ]
    statistics += _by_class(lines)
    if len({(each.label, each.of_class) for each in statistics}) < len(statistics):
        raise InputError("it holds more than one caret summary. Check one at a time.")
    statistics = [each for each in statistics if each.value not in _UNDEFINED]

    classes = [name for line in lines for name in _class_names(line)]
    positive = dict(pairs).get(_POSITIVE)
    test_set: dict[str, Any] = {"classes": classes, "positive": positive}
    if positive:  # which caret prints only for two classes
        test_set["classes"] = [positive, f"not {positive}"]
    at_own_prevalence = set()
    above = _above_the_statistics(lines)
    if any(map(_ends_in_a_count, above)):
        if not classes:
            classes = _two_classes(above, positive)
        matrix = _matrix(above, classes)
        counts = dict(zip(classes, map(sum, matrix), strict=True))
        test_set = {"counts": counts, "matrix": matrix, "positive": positive}
        for name, tally in zip(classes, tallies_of(matrix), strict=True):
            of_class = None if name == positive else name
            values = {each.label: each.value for each in statistics if each.of_class == of_class}
            if _has_own_prevalence(values, tally, sum(counts.values())):
                at_own_prevalence.add(of_class)

    claims = []
    for label, of_class, value in statistics:
        claim: dict[str, Any] = {"metric": label, "value": value, "class": of_class}
        if of_class in at_own_prevalence and label in (*_PREDICTIVE_VALUES, "Prevalence"):
            claim["where"] = {"population": "at an assumed prevalence"}
        claims.append(claim)
    for claim in claims:
        _require_figure(claim["metric"], claim["value"])
    return {"test_set": test_set, "claim": list(map(VerbatimClaim.model_validate, claims))}


def _require_figure(label: str, value: str) -> Printed:
    try:
        return Printed.parse(value)
    except ValueError as error:
        raise InputError(f"{label} is '{value[:80]}', which is no figure. Correct it.") from error


def _label_and_value(line: str) -> tuple[str, str]:
    label, _, value = line.partition(" : ")
    return label.strip(), value.strip()


def _class_names(line: str) -> list[str]:
    """Those in a heading of the statistics by class."""
    before, *names = line.split(_CLASS)
    if before.strip():
        return []
    return [name.strip() for name in names]


def _by_class(lines: list[str]) -> Iterator[_Statistic]:
    """R breaks a wide table into blocks of columns, each under its own heading."""
    classes: list[str] = []
    for line in lines:
        if _class_names(line):
            classes = _class_names(line)
        for label in _OF_A_CLASS:
            if not classes or not line.startswith(f"{label} "):
                continue
            values = line.removeprefix(label).split()
            if len(values) != len(classes):
                raise InputError(
                    f"'{line[:80]}' has {len(values)} figures for {len(classes)} classes. "
                    "Paste it as R printed it."
                )
            for name, value in zip(classes, values, strict=True):
                yield _Statistic(label, name, value)


def _above_the_statistics(lines: list[str]) -> list[str]:
    """The lines of the matrix: from caret's title, or from the top if that was not pasted."""
    above: list[str] = []
    for line in lines:
        if _label_and_value(line)[0] in _OVERALL + _OF_A_CLASS or _class_names(line):
            break
        if line == "Confusion Matrix and Statistics":
            above = []
        elif line != "Overall Statistics":
            above.append(line)
    if sum(map(_ends_in_a_count, above)) < 2:  # a caption such as "Table 3"
        return []
    return above


def _ends_in_a_count(line: str) -> bool:
    return bool(_COUNT.fullmatch(line.split()[-1]))


def _two_classes(lines: list[str], positive: str | None) -> list[str]:
    """From the last two rows, which hold one count each if the names are very long."""
    for column_count in (2, 1):
        rows = [line.rsplit(maxsplit=column_count) for line in lines[-2:]]
        classes = [row[0] for row in rows]
        are_counts = all(_COUNT.fullmatch(cell) for row in rows for cell in row[1:])
        if are_counts and positive in (*classes, None):
            return classes
    raise InputError("its confusion matrix cannot be read. Paste the summary as R printed it.")


def _matrix(lines: list[str], classes: list[str]) -> list[list[int]]:
    """With a row for each actual class, where caret has a column. It too may come in blocks."""
    rows = []
    start = 0
    while start + len(classes) <= len(lines):
        block = [_counts(line, name) for line, name in zip(lines[start:], classes, strict=False)]
        if block[0] and all(len(counts) == len(block[0]) for counts in block):
            rows += [list(column) for column in zip(*block, strict=True)]
            start += len(classes)
        else:
            start += 1
    if len(rows) != len(classes):
        raise InputError(
            f"its confusion matrix does not have a row and a column for each of {len(classes)} "
            "classes. Paste the whole summary as R printed it."
        )
    return rows


def _counts(line: str, name: str) -> list[int]:
    """Those in the row of this class; none if it is another line."""
    cells = line.removeprefix(name).split()
    if not line.startswith(f"{name} ") or not all(map(_COUNT.fullmatch, cells)):
        return []
    return list(map(int, cells))


def _has_own_prevalence(values: dict[str, str], tally: Tally, total: int) -> bool:
    """Whether caret was given a prevalence, from which it then works out the predictive values."""
    hits, actual, predicted = tally
    if "Prevalence" not in values or actual in (0, total):
        return False
    prevalence = _require_figure("Prevalence", values["Prevalence"])
    if prevalence.allows(Fraction(actual, total)):
        return False

    def bayes(share: Fraction, own_rate: Fraction, other_rate: Fraction) -> Fraction:
        share = min(max(share, Fraction(0)), Fraction(1))
        calls = share * own_rate + (1 - share) * other_rate
        return share * own_rate / calls if calls else share

    recall = Fraction(hits, actual)
    false_calls = Fraction(predicted - hits, total - actual)
    ends = (prevalence.low, prevalence.high)
    ranges = (
        [bayes(end, recall, false_calls) for end in ends],
        [bayes(1 - end, 1 - false_calls, 1 - recall) for end in ends],
    )
    for label, expected in zip(_PREDICTIVE_VALUES, ranges, strict=True):
        if label in values:
            printed = _require_figure(label, values[label])
            if printed.low > max(expected) or printed.high <= min(expected):
                return False
    return True
