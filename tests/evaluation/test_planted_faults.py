"""Each check of predictions catches a fault, and spares a sound model."""

import numpy as np
import pandas as pd
import pytest
from helpers import audit, flagged, outcome, risks, score
from scipy import stats
from scipy.special import expit, logit
from sklearn.neighbors import KNeighborsClassifier

import xaudit
from xaudit.evaluation.stats.corrected_t import corrected_t
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort


@pytest.mark.parametrize(
    ("slope", "shift", "verdict"), [(1, 0, "holds"), (2, 0, "fails"), (1, 1, "fails")]
)
def test_miscalibration(slope, shift, verdict):
    table = risks(4000)
    result = score(table.assign(risk=expit(slope * logit(table.risk) + shift)))
    assert outcome(result, "Calibration") == verdict
    assert result.finding("calibration_slope").value == pytest.approx(1 / slope, abs=0.08)
    assert (result.finding("ece").p < 0.01) == (verdict == "fails")


def test_unequal_error_rates():
    table = risks(8000)
    unfair = table.assign(risk=expit(logit(table.risk) - 1.5 * (table.sex == "f")))
    assert outcome(score(table, groups="sex"), "Fairness") == "holds"
    assert outcome(score(unfair, groups="sex"), "Fairness") == "fails"


def test_a_group_without_positives_has_no_recall():
    table = risks()
    table.loc[table.y[table.y == 0].index[:50], "sex"] = "x"
    result = score(table, groups="sex")
    assert result.finding("recall", group="sex", level="x").status == "undefined"
    assert outcome(result, "Fairness") == "unknown"


def test_a_worse_model_and_too_small_a_test_set():
    table = risks(2000)
    table["noisy"] = expit(logit(table.risk) + np.random.default_rng(1).normal(0, 1, 2000))
    assert score(table, ["risk", "noisy"]).finding("auroc_difference", versus="noisy").low > 0
    assert flagged(score(table[100:140], ["risk", "noisy"]), "underpowered")


def test_corrected_t_matches_its_formula():
    gaps = np.array([0.02, 0.01, 0.03, -0.01, 0.02])
    t = gaps.mean() / np.sqrt((1 / 5 + 1 / 4) * gaps.var(ddof=1))
    assert corrected_t(gaps, 1 / 4, (100, 100)).p() == pytest.approx(2 * stats.t.sf(t, 4))


def test_predictive_values_follow_bayes_rule():
    result = score(risks(), prevalence=0.02)
    hit, false = (result.finding(name).value for name in ("recall", "false_positive_rate"))
    expected = 0.02 * hit / (0.02 * hit + 0.98 * false)
    assert result.finding("precision", prevalence=0.02).value == pytest.approx(expected)


def test_pooling_scores_the_mean_of_each_subject():
    table = pd.DataFrame({"id": list("aabbccdd"), "y": [0, 0, 0, 0, 1, 1, 1, 1]})
    table["risk"] = [0.1, 0.7, 0.2, 0.2, 0.9, 0.3, 0.8, 0.8]
    assert score(table, subject="id").finding("accuracy").value == 0.75
    assert score(table, subject="id", pool=True).finding("accuracy").value == 1


def test_a_leaking_feature_and_its_acknowledgement():
    table = dementia_cohort(400)
    assert not flagged(audit("logistic", table, explainers=[]), "label_leak")
    leakage = {"acknowledge": {"label_leak:stage": "kept to match the paper"}}
    result = audit(
        "logistic", table.assign(stage=table.diagnosis * 2), explainers=[], leakage=leakage
    )
    (flag,) = flagged(result, "label_leak")
    assert (flag.about, flag.acknowledged) == ("stage", "kept to match the paper")


def test_subjects_and_copies_on_both_sides_of_a_given_split():
    visits = dementia_cohort(100, visits=2).assign(part=["train", "test"] * 100)
    once = dementia_cohort(100).assign(part="train")
    copies = pd.concat(
        [once, once.assign(part="test", subject="c" + once.subject)], ignore_index=True
    )
    for table, kind in ((visits, "subject_overlap"), (copies, "duplicate_rows")):
        assert flagged(audit("logistic", table, explainers=[], data={"split": "part"}), kind)


def test_ignoring_subjects_inflates_a_model_that_memorises():
    result = audit(
        KNeighborsClassifier(1), dementia_cohort(150, visits=4), explainers=[],
        leakage={"ignore_subjects": True, "shuffle_labels": True},
    )  # fmt: skip
    assert result.finding("auroc_inflation", rerun="subjects ignored").low > 0.1
    assert result.finding("auroc", rerun="labels shuffled").low < 0.5
    assert result.finding("auroc", rerun="labels shuffled, subjects ignored").low > 0.7


def test_a_cohort_in_other_units():
    away = dementia_cohort(400, seed=1)
    away = away.assign(subject="x" + away.subject, memory_score=away.memory_score / 30)
    result = audit("logistic", explainers=[], cohorts={"away": {"table": away}})
    assert [flag.about for flag in flagged(result, "cohort_shift")] == ["memory_score"]
    assert result.finding("balanced_accuracy_drop").low > 0


def test_a_model_that_noise_breaks():
    def brittle(table):
        return np.where(table.age % 1 == 0, faults.sound_model(table), 0.5)

    result = audit({"sound": faults.sound_model, "brittle": brittle}, explainers=[])
    assert [outcome(result, "Robustness", m) for m in ("sound", "brittle")] == ["holds", "fails"]


def test_error_analysis_finds_where_a_model_is_wrong():
    def flipped(table):
        risk = faults.sound_model(table)
        return np.where(table.smoking == "current", 1 - risk, risk)

    worst = audit(flipped, explainers=[]).select("error_rate", feature=..., level=...)[0]
    assert worst.where == {"feature": "smoking", "level": "current"}


def test_nested_tuning_picks_the_useful_setting():
    spec = {"table": dementia_cohort(300), "label": "diagnosis", "subject": "subject"}
    model = {"recipe": KNeighborsClassifier(), "tune": {"n_neighbors": [1, 25]}, "explainers": []}
    result = xaudit.run({"data": spec, "models": {"m": model}})
    assert result.results.models["m"].tuned["main"] == [{"n_neighbors": 25}] * 5
