"""True tables under each usual reading are consistent, and the verdict says which reading fits."""

import numpy as np
import pytest
from made_up_claims import claim, finding, run_with
from sklearn import metrics

from xaudit.verdicts.claims.judge import judge
from xaudit.verdicts.claims.stated import Claims, StatedSet

MATRIX = np.array([[1218, 44, 0], [29, 2382, 92], [0, 107, 2105]])
CASES = MATRIX.sum()
HITS = MATRIX.diagonal()
ACTUAL = MATRIX.sum(axis=1)
REJECTED = CASES - ACTUAL - MATRIX.sum(axis=0) + HITS
COUNTS = dict(zip(["CN", "MCI", "AD"], ACTUAL.tolist(), strict=True))
RECALL = HITS / ACTUAL
SPECIFICITY = REJECTED / (CASES - ACTUAL)
AGAINST_THE_REST = (HITS + REJECTED) / CASES
WEIGHTED = "the mean over the classes, weighted by their sizes"


def judged(*claims, run=None, **test_set):
    return judge(Claims(test_set=StatedSet(**test_set), claim=list(claims)), run)


def last_reading(*claims, **test_set):
    """That of the last claim, in a table that must be consistent."""
    verdicts = judged(*claims, **test_set)
    assert {verdict.verdict for verdict in verdicts} == {"consistent"}
    assert (verdicts[-1].reading or "") in verdicts[-1].reason
    return verdicts[-1].reading


def is_refuted(*claims, **test_set):
    return "impossible" in {verdict.verdict for verdict in judged(*claims, **test_set)}


def by_class(metric, values):
    return [claim(metric, f"{value:.4f}", name) for name, value in zip(COUNTS, values, strict=True)]


def labels_of(matrix):
    matrix = np.array(matrix)
    return [np.repeat(side.ravel(), matrix.ravel()) for side in np.indices(matrix.shape)]


RATES = by_class("recall", RECALL) + by_class("specificity", SPECIFICITY)


def test_balanced_accuracy_by_class():
    balanced = (RECALL + SPECIFICITY) / 2
    assert last_reading(*RATES, *by_class("balanced_accuracy", balanced), counts=COUNTS) is None
    assert is_refuted(*RATES, *by_class("balanced_accuracy", balanced + 0.001), counts=COUNTS)


@pytest.mark.parametrize("average", ["macro", None])
def test_accuracy_as_the_mean_of_those_against_the_rest(average):
    recall = claim("recall", f"{RECALL.mean():.4f}", average=average)
    mean = AGAINST_THE_REST.mean()
    true, false = (claim("accuracy", f"{value:.4f}", average=average) for value in (mean, 0.98))
    assert last_reading(*RATES, recall, true, counts=COUNTS) == (
        "each class's accuracy against the rest, taken as the mean over the classes"
    )
    assert is_refuted(*RATES, recall, false, counts=COUNTS)


def test_accuracy_as_such_a_mean_where_only_the_number_of_cases_is_stated():
    matrix = np.array([[41, 6, 3], [5, 38, 7], [2, 6, 42]])
    rejected = 100 - matrix.sum(axis=0) + matrix.diagonal()
    claims = [
        claim("recall", f"{matrix.diagonal().mean() / 50:.4f}"),
        claim("specificity", f"{rejected.mean() / 100:.4f}"),
        claim("accuracy", f"{(matrix.diagonal() + rejected).mean() / 150:.4f}"),
    ]
    assert "against the rest" in last_reading(*claims, cases=150)
    assert is_refuted(*claims, cases=150, classes=["ill", "well"])


@pytest.mark.parametrize(
    ("values", "reading"),
    [(RECALL, "the class's recall"), (AGAINST_THE_REST, "the class's accuracy against the rest")],
)
def test_the_accuracy_of_a_class(values, reading):
    assert last_reading(*by_class("accuracy", values), counts=COUNTS) == reading


def test_the_classes_of_one_table_are_read_alike():
    mixed = by_class("accuracy", [RECALL[0], *AGAINST_THE_REST[1:]])
    assert is_refuted(*RATES, *mixed, counts=COUNTS)


@pytest.mark.parametrize(
    ("f1", "reading"),
    [("0.45", None), ("0.46", "the harmonic mean of the rounded precision and recall")],
)
def test_f1_from_rounded_figures(f1, reading):
    """15 hits of 40, with 26 calls, give 0.4545. The rounded figures give 0.459."""
    rates = [claim("precision", "0.58", "HC"), claim("recall", "0.38", "HC")]
    counts = dict.fromkeys(["AD", "HC", "MCI", "cMCI"], 40)
    assert last_reading(*rates, claim("f1", f1, "HC"), counts=counts) == reading
    assert is_refuted(*rates, claim("f1", "0.47", "HC"), counts=counts)


def test_an_average_of_rounded_figures():
    """1/3 and 2/7 have the mean 0.3095."""
    rates = [claim("recall", "0.33", "a"), claim("recall", "0.29", "b")]
    counts = {"a": 3, "b": 7}
    reading = last_reading(*rates, claim("recall", "0.3100", average="macro"), counts=counts)
    assert reading == "the mean of the classes' rounded figures"
    assert is_refuted(*rates, claim("recall", "0.3110", average="macro"), counts=counts)


def test_macro_f1_as_the_harmonic_mean_of_the_averages():
    labels = labels_of([[30, 0], [25, 15]])
    precision, recall, _, _ = metrics.precision_recall_fscore_support(*labels, average="macro")
    f1 = 2 * precision * recall / (precision + recall)
    values = {"precision": precision, "recall": recall, "f1": f1}
    claims = [claim(name, f"{value:.4f}", average="macro") for name, value in values.items()]
    assert "harmonic mean" in last_reading(*claims, counts={"a": 30, "b": 40})


@pytest.mark.parametrize("names", [("Normal", "Pneumonia"), ("0", "1"), ("no", "yes")])
def test_weighted_averages_whatever_the_classes_are_called(names):
    claims = [
        claim("recall", "0.75", names[1]),
        claim("accuracy", "0.61"),
        claim("precision", "0.5942"),
        claim("recall", "0.6066"),
        claim("f1", "0.6001"),
    ]
    counts = dict(zip(names, [237, 640], strict=True))
    assert last_reading(*claims, counts=counts) == WEIGHTED
    assert is_refuted(*claims, counts=counts, positive=names[1])


def test_a_run_is_not_asked_for_a_reading_that_does_not_fit():
    precision = metrics.precision_score(*labels_of([[540, 60], [200, 200]]), average="weighted")
    claims = [claim("recall", "0.900", "no"), claim("recall", "0.500", "yes")]
    run = run_with(finding("precision", 200 / 260, low=0.76, high=0.78))
    counts = {"no": 600, "yes": 400}
    verdict = judged(*claims, claim("precision", f"{precision:.4f}"), counts=counts, run=run)[-1]
    assert (verdict.verdict, verdict.reading) == ("consistent", WEIGHTED)


def test_sensitivity_of_one_class_beside_averaged_precision_and_recall():
    labels = labels_of([[170, 30], [20, 55]])
    averages = metrics.precision_recall_fscore_support(*labels, average="weighted")
    names = ["sensitivity", "specificity", "precision", "recall", "f1"]
    values = [55 / 75, 170 / 200, *averages[:3]]
    claims = [claim(name, f"{value:.4f}") for name, value in zip(names, values, strict=True)]
    verdicts = judged(*claims, counts={"CN": 200, "AD": 75})
    assert [verdict.reading for verdict in verdicts] == ["that of 'AD'"] * 2 + [WEIGHTED] * 3


def test_a_figure_without_a_class_may_be_of_any_of_several():
    claims = [*RATES, claim("recall", f"{RECALL[0]:.4f}")]
    assert last_reading(*claims, counts=COUNTS) == "that of 'CN'"


@pytest.mark.parametrize("value", [532 / 877, float(np.float32(532 / 877))])
def test_a_figure_with_all_the_digits_of_a_float(value):
    assert last_reading(claim("accuracy", repr(value)), cases=877) is None
    assert is_refuted(claim("accuracy", repr(value + 1e-5)), cases=877)


def test_a_class_without_cases():
    counts = {"a": 10, "b": 10, "c": 0}
    claims = [claim("accuracy", "0.90"), claim("recall", "0.00", "c")]
    for mean in ("0.60", "0.90"):  # with that class, and without it
        assert last_reading(*claims, claim("recall", mean, average="macro"), counts=counts) is None
    assert is_refuted(*claims, claim("recall", "0.75", average="macro"), counts=counts)


@pytest.mark.parametrize(
    ("metric", "function"),
    [("Cohen's kappa", metrics.cohen_kappa_score), ("MCC", metrics.matthews_corrcoef)],
)
@pytest.mark.parametrize(
    "matrix", [MATRIX, [[3, 9], [8, 2]], [[5, 0], [4, 0]], [[4_000_000, 900], [700, 5000]]]
)
def test_kappa_and_mcc_are_those_of_scikit_learn(metric, function, matrix):
    matrix = np.array(matrix)
    actual, predicted = np.indices(matrix.shape).reshape(2, -1)
    value = function(actual, predicted, sample_weight=matrix.ravel())
    counts = {str(index): int(count) for index, count in enumerate(matrix.sum(axis=1))}
    claims = []
    for index, name in enumerate(counts):
        hits = matrix[index, index]
        claims.append(claim("recall", f"{hits}/{counts[name]}", name))
        if hits:
            claims.append(claim("precision", f"{hits}/{matrix[:, index].sum()}", name))
    last_reading(*claims, claim(metric, f"{value:.4f}"), counts=counts)
    assert is_refuted(*claims, claim(metric, f"{value + 0.01:.4f}"), counts=counts)


def test_a_row_of_averages_alone_is_settled():
    labels = labels_of([[410, 60, 21, 9], [77, 950, 130, 40], [15, 160, 620, 88], [3, 30, 95, 301]])
    precision, recall, f1, counts = metrics.precision_recall_fscore_support(*labels)
    values = {
        "accuracy": metrics.accuracy_score(*labels),
        "kappa": metrics.cohen_kappa_score(*labels),
        "mcc": metrics.matthews_corrcoef(*labels),
        "precision": precision.mean(),
        "recall": recall.mean(),
        "f1": f1.mean(),
    }
    claims = [claim(name, f"{value:.3f}") for name, value in values.items()]
    counts = dict(zip("abcd", counts.tolist(), strict=True))
    assert last_reading(*claims, counts=counts) == "the mean over the classes"


@pytest.mark.parametrize(
    ("classes", "verdict"), [([], "not_checkable"), (["a", "b"], "impossible")]
)
def test_accuracy_may_lie_below_averaged_rates_unless_there_are_two_classes(classes, verdict):
    claims = [claim("accuracy", "0.70"), claim("recall", "0.75"), claim("specificity", "0.86")]
    for each in judged(*claims, classes=classes):
        assert each.verdict == verdict
        assert "With two classes" in each.reason


def test_a_stated_matrix_decides_each_claim():
    test_set = {"counts": {"a": 10, "b": 30}, "matrix": [[8, 2], [3, 27]]}
    claims = [claim("accuracy", "0.85"), claim("recall", "0.90"), claim("precision", "0.93")]
    wrong, *right = judged(*claims, **test_set)
    assert (wrong.verdict, wrong.reason) == ("impossible", "The stated matrix gives 0.875.")
    assert [(each.verdict, each.reading) for each in right] == [("consistent", "that of 'b'")] * 2
