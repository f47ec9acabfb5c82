"""Is a true table ever called impossible, and how often is one wrong digit caught?

scikit-learn and caret themselves print 2,000 seeded confusion matrices. caret needs `Rscript`.
"""

import re
import shutil
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import classification_report
from timing import Row, show

import xaudit

MATRICES = 2000
WITH_AN_ERROR = 500  # of them, since it takes far longer to find which claims conflict
CLASSES = ["CN", "Very Mild Demented", "Mild Demented", "stage 3", "4", "AD"]  # as in the R script
FIGURE = re.compile(r"\b\d\.(\d+)\b")
NOT_CHECKED = ("95% CI", "P-Value")


class Printout(NamedTuple):
    text: str
    test_set: dict[str, Any] | None = None


def random_matrix(rng: np.random.Generator) -> np.ndarray:
    """2 to 6 classes and 20 to 20,000 cases. A class may have no case, or never be predicted."""
    class_count = rng.choice([2, 2, 2, 3, 3, 4, 5, 6])
    cases = round(20 * 1000 ** rng.random())
    counts = rng.multinomial(cases, rng.dirichlet(np.full(class_count, 1.5)))
    skill = rng.uniform(0, 1) ** 0.5
    calls = rng.dirichlet(np.ones(class_count), size=class_count)
    calls = skill * np.eye(class_count) + (1 - skill) * calls
    return rng.multinomial(counts, calls)


def by_scikit_learn(matrix: np.ndarray, digits: int) -> Printout:
    actual, predicted = np.indices(matrix.shape)
    report = classification_report(
        np.repeat(actual.ravel(), matrix.ravel()),
        np.repeat(predicted.ravel(), matrix.ravel()),
        labels=range(len(matrix)),
        target_names=CLASSES[: len(matrix)],
        digits=digits,
        zero_division=0,
    )
    return Printout(report)


def by_caret(matrices: list[np.ndarray]) -> list[Printout]:
    lines = "".join(f"{' '.join(map(str, matrix.ravel()))}\n" for matrix in matrices)
    command = ["Rscript", str(Path(__file__).with_name("caret_summaries.R"))]
    printed = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    return [Printout(text) for text in printed.stdout.split("\f")[:-1]]


def without_matrix(summary: Printout, matrix: np.ndarray) -> Printout:
    """As a paper quotes caret: the statistics, and the size of each class."""
    statistics = summary.text[summary.text.index("Accuracy :") :]
    counts = dict(zip(CLASSES, matrix.sum(axis=1).tolist(), strict=False))
    return Printout(statistics, {"counts": counts})


def with_one_wrong_digit(printout: Printout, rng: np.random.Generator) -> tuple[Printout, bool]:
    """Any decimal of any figure becomes any other digit. Also says whether it was a last one."""
    text = printout.text
    figures = []
    for figure in FIGURE.finditer(text):
        line = text[text.rfind("\n", 0, figure.start()) + 1 : figure.start()]
        if not any(label in line for label in NOT_CHECKED):
            figures.append(figure)
    start, end = figures[rng.integers(len(figures))].span(1)
    place = rng.integers(start, end)
    digit = (int(text[place]) + rng.integers(1, 10)) % 10
    wrong = f"{text[:place]}{digit}{text[place + 1 :]}"
    return printout._replace(text=wrong), place == end - 1


def verdicts(printout: Printout) -> set[str]:
    claims = xaudit.claims(printout.text, test_set=printout.test_set).results.claims
    return {claim.verdict for claim in claims}


def sweep(printouts: Iterable[Printout]) -> Counter[str]:
    """How the tables fare, as printed and with one wrong digit each."""
    rng = np.random.default_rng(1)
    tally: Counter[str] = Counter()
    for printout in printouts:
        of_true = verdicts(printout)
        tally["tables"] += 1
        tally["accused"] += "impossible" in of_true
        tally["unsettled"] += "not_checkable" in of_true
        if tally["tables"] <= WITH_AN_ERROR:
            wrong, is_last = with_one_wrong_digit(printout, rng)
            digit = "last" if is_last else "earlier"
            tally[digit] += 1
            tally[f"{digit} caught"] += "impossible" in verdicts(wrong)
    return tally


def row_of(printouts: list[Printout]) -> Row:
    start = time.process_time()
    tally = sweep(printouts)
    seconds = time.process_time() - start
    errors = tally["last"] + tally["earlier"]

    def caught(count: int, of: int) -> str:
        return f"{count:,} of {of:,} ({count / of:.0%})"

    return {
        "true, called impossible": f"{tally['accused']} of {tally['tables']:,}",
        "true, unsettled": tally["unsettled"],
        "errors caught": caught(tally["last caught"] + tally["earlier caught"], errors),
        "in a last digit": caught(tally["last caught"], tally["last"]),
        "CPU ms a table": round(1000 * seconds / (tally["tables"] + errors)),
    }


def main(count: int) -> None:
    rng = np.random.default_rng(0)
    matrices = [random_matrix(rng) for _ in range(count)]
    printouts = {
        f"scikit-learn, {digits} digits": [by_scikit_learn(matrix, digits) for matrix in matrices]
        for digits in (2, 4)
    }
    if shutil.which("Rscript"):
        summaries = by_caret(matrices)
        printouts["caret"] = summaries
        printouts["caret, without its matrix"] = list(map(without_matrix, summaries, matrices))
    else:
        print("caret is skipped: it needs Rscript, with the packages caret and e1071.")
    rows = {}
    for name, each in printouts.items():
        print(f"{name} ...", file=sys.stderr, flush=True)
        rows[name] = row_of(each)
    show("Verdicts on printed tables", rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else MATRICES)
