from itertools import product

import numpy as np
import pytest
from sklearn import metrics

from xaudit.verdicts.claims import matrices
from xaudit.verdicts.claims.formulas import Figure, exact_values, tallies_of
from xaudit.verdicts.claims.measures import OF_A_CLASS, OF_ALL_CLASSES
from xaudit.verdicts.claims.printed import Printed

MATRIX = np.array([[50, 7, 3], [12, 20, 9], [30, 2, 1]])
ACTUAL, PREDICTED = (np.repeat(side.ravel(), MATRIX.ravel()) for side in np.indices((3, 3)))


@pytest.mark.parametrize(
    ("metric", "function"),
    [
        ("accuracy", metrics.accuracy_score),
        ("balanced_accuracy", metrics.balanced_accuracy_score),
        ("kappa", metrics.cohen_kappa_score),
        ("mcc", metrics.matthews_corrcoef),
    ],
)
def test_a_measure_of_all_classes_is_that_of_scikit_learn_in_each_scope(metric, function):
    of_each = [(np.equal(ACTUAL, name), np.equal(PREDICTED, name)) for name in range(3)]
    against_the_rest = [function(*labels) for labels in of_each]
    expected = {
        "all": function(ACTUAL, PREDICTED),
        2: against_the_rest[2],
        "macro": np.mean(against_the_rest),
        "weighted": np.average(against_the_rest, weights=MATRIX.sum(axis=1)),
        "micro": function(*np.hstack(of_each)),
    }
    for scope, value in expected.items():
        (exact,) = exact_values(metric, scope, tallies_of(MATRIX.tolist()))
        assert float(exact) == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize("sizes_are_known", [True, False])
@pytest.mark.parametrize(
    "matrix", [MATRIX, [[3, 0, 0], [1, 0, 0], [1, 0, 0]], [[1, 800_000], [90_000, 7]]]
)
def test_the_solver_never_rules_out_the_matrix_that_a_figure_came_from(matrix, sizes_are_known):
    tallies = tallies_of(np.array(matrix).tolist())
    counts = tuple(tally.actual if sizes_are_known else None for tally in tallies)
    cases = matrices.Cases(counts, int(np.sum(matrix)))
    scopes = [1, "macro", "weighted", "micro"]
    meanings = [*product(OF_A_CLASS + OF_ALL_CLASSES, scopes), *product(OF_ALL_CLASSES, ["all"])]
    for metric, scope in meanings:
        for value in exact_values(metric, scope, tallies):
            figure = Figure(metric, scope, Printed.parse(f"{float(value):.6f}"))
            search = matrices._Search(cases, [figure])
            for unknown, known in zip(search.tallies, tallies, strict=True):
                for number, count in zip(unknown, known, strict=True):
                    search.model.add(number == count)
            found, _ = search.solve(most_effort=1)
            assert found.exists, (metric, scope)
