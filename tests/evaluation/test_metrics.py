"""Every registered metric against scikit-learn, and the properties that all must have."""

import numpy as np
import pytest
from helpers import predictions, risks, sample, score
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from xaudit.evaluation import metrics
from xaudit.evaluation.estimates import measure
from xaudit.evaluation.metrics import METRICS
from xaudit.evaluation.predictions import Sample
from xaudit.record.measures.catalogue import catalogue
from xaudit.record.measures.measure import Measure


def of_scores(function):
    return lambda labels, scores, weights: function(labels, scores, sample_weight=weights)


def of_decisions(function, **options):
    def reference(labels, scores, weights):
        return function(labels, scores >= 0.5, sample_weight=weights, **options)

    return reference


REFERENCES = {
    "auroc": of_scores(sk.roc_auc_score),
    "auroc_hand_till": of_scores(sk.roc_auc_score),
    "average_precision": of_scores(sk.average_precision_score),
    "accuracy": of_decisions(sk.accuracy_score),
    "balanced_accuracy": of_decisions(sk.balanced_accuracy_score),
    "recall": of_decisions(sk.recall_score),
    "specificity": of_decisions(sk.recall_score, pos_label=0),
    "false_positive_rate": lambda *cases: 1 - REFERENCES["specificity"](*cases),
    "precision": of_decisions(sk.precision_score),
    "negative_predictive_value": of_decisions(sk.precision_score, pos_label=0),
    "f1": of_decisions(sk.f1_score),
    "selection_rate": lambda labels, scores, weights: np.average(scores >= 0.5, weights=weights),
    "brier": of_scores(sk.brier_score_loss),
    "log_loss": of_scores(sk.log_loss),
    "calibration_bias": lambda labels, scores, weights: np.average(
        scores - labels, weights=weights
    ),
}

# Each case is a label, a score and a subject.
CASES = st.lists(
    st.tuples(st.integers(0, 1), st.sampled_from([0, 0.1, 0.5, 0.7, 1]), st.integers(0, 8)),
    min_size=1,
    max_size=30,
)


def measured(name, cases):
    labels, scores, subjects = zip(*cases, strict=True)
    return measure(METRICS[name], sample(labels, scores, subjects))


def test_each_metric_is_registered_under_its_declared_measure():
    assert METRICS.keys() == REFERENCES.keys()
    for name, metric in METRICS.items():
        assert metric is getattr(metrics, name)
        assert metric.measure is catalogue()[name]
        assert metric.name == name


def test_a_new_metric_is_per_class_and_has_no_control_unless_it_says_so(monkeypatch):
    monkeypatch.setattr(metrics, "METRICS", {})
    declared = Measure("mean_risk", label="Mean risk", definition="The mean predicted risk.")

    @metrics.metric(declared, scale="share", needs="probabilities")
    def mean_risk(sample, target):
        return sample.weights.mean(sample.predictions.scores[:, target])

    finding = measure(mean_risk, sample([0, 0, 0], [0.1, 0.2, 0.6]))
    assert (finding.metric, finding.value, finding.control) == (
        "mean_risk",
        pytest.approx(0.3),
        None,
    )
    assert list(metrics.METRICS.items()) == [("mean_risk", mean_risk)]


@pytest.mark.parametrize("name", METRICS)
def test_estimate_and_resamples_match_scikit_learn_with_ties_and_subjects(name):
    table = risks(300)
    labels = table.y.to_numpy()
    scores = table.risk.round(1).clip(0.01, 0.99).to_numpy()
    drawn = sample(labels, scores, np.arange(300) // 3)
    weights = drawn.weights.matrix[drawn.weights.units].astype(float)
    expected = [REFERENCES[name](labels, scores, weights[:, column]) for column in range(4)]
    assert METRICS[name].values(drawn)[:4] == pytest.approx(expected)


@pytest.mark.parametrize("name", METRICS)
@given(CASES)
def test_any_cases_give_a_bounded_figure_or_a_reason(name, cases):
    finding = measured(name, cases)
    if finding.status == "ok":
        assert finding.low - 1e-9 <= finding.value <= finding.high + 1e-9
    else:
        assert finding.status == "undefined"
        assert finding.reason


@pytest.mark.parametrize("name", METRICS)
@given(CASES, st.randoms())
def test_order_of_cases_changes_nothing(name, cases, rng):
    before = measured(name, cases)
    after = measured(name, rng.sample(cases, len(cases)))
    assert (after.value, after.low) == pytest.approx((before.value, before.low))


@pytest.mark.parametrize("tied", [False, True])
def test_several_classes_match_scikit_learn(tied):
    rng = np.random.default_rng(0)
    scores = rng.dirichlet([1, 1, 2], 300)
    if tied:
        scores = (1 + rng.multinomial(5, scores)) / 8
    labels = np.array([rng.choice(3, p=row) for row in scores])
    predicted = scores.argmax(axis=1)
    expected = {
        "auroc": sk.roc_auc_score(labels, scores, multi_class="ovr"),
        "auroc_hand_till": sk.roc_auc_score(labels, scores, multi_class="ovo"),
        "accuracy": sk.accuracy_score(labels, predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(labels, predicted),
        "precision": sk.precision_score(labels, predicted, average="macro"),
        "f1": sk.f1_score(labels, predicted, average="macro"),
        "log_loss": sk.log_loss(labels, scores),
        "brier": 3 * sk.mean_squared_error(np.eye(3)[labels], scores),
    }
    plain = Sample.plain(predictions(labels, scores))
    assert {name: METRICS[name].values(plain)[0] for name in expected} == pytest.approx(expected)
    by_class = [metrics.recall.values(plain, target)[0] for target in range(3)]
    assert by_class == pytest.approx(sk.recall_score(labels, predicted, average=None))


def test_hand_till_counts_the_lowest_ranked_case():
    plain = Sample.plain(predictions([0, 1, 0, 1], [0.2, 0.4, 0.6, 0.8]))
    assert metrics.auroc_hand_till.values(plain).tolist() == [0.75]


def test_f1_has_a_value_from_one_positive_and_none_without():
    one = Sample.plain(predictions([1, 0], [0.9, 0.9]))
    none = Sample.plain(predictions([0, 0], [0.9, 0.9]))
    assert metrics.f1.values(one) == pytest.approx([2 / 3])
    assert np.isnan(metrics.f1.values(none)).all()


def test_a_probability_of_zero_has_a_finite_log_loss():
    plain = Sample.plain(predictions([1, 0], [0.0, 0.0]))
    assert metrics.log_loss.values(plain) == pytest.approx([52 * np.log(2) / 2])


def test_a_reversed_score_is_not_flipped_and_gets_ranking_metrics_only():
    table = risks()
    result = score(table.assign(risk=-table.risk))
    assert result.finding("auroc").value == pytest.approx(1 - sk.roc_auc_score(table.y, table.risk))
    assert {result.finding(name).status for name in ("brier", "accuracy")} == {"undefined"}
