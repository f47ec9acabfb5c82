"""The calibration slope and intercept against statsmodels, and where there are none."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from helpers import predictions, risks
from scipy.optimize import brentq
from scipy.special import expit, logit

from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.stats.recalibration import fit_logistic, recalibrate
from xaudit.record.finding import Finding
from xaudit.record.measures.calibration import CALIBRATION_IN_THE_LARGE, CALIBRATION_SLOPE


def slope(labels, scores):
    return recalibrate(CALIBRATION_SLOPE, predictions(labels, scores), 1, {})


def intercept(labels, scores):
    return recalibrate(CALIBRATION_IN_THE_LARGE, predictions(labels, scores), 1, {})


def test_the_slope_matches_statsmodels_and_is_tested_against_one():
    table = risks()
    fit = sm.Logit(table.y, sm.add_constant(logit(table.risk))).fit(disp=False)
    finding = slope(table.y, table.risk)
    assert [finding.low, finding.high] == pytest.approx(fit.conf_int().loc["risk"].tolist())
    assert (finding.value, finding.p) == pytest.approx(
        (fit.params.risk, float(fit.t_test("risk = 1").pvalue))
    )
    assert (finding.metric, finding.control) == ("calibration_slope", 1)
    assert (finding.method, finding.note) == ("wald", None)


def test_the_intercept_of_one_risk_for_all_is_the_log_odds_ratio():
    # The odds are 3 to 1 where 1 to 4 was predicted, and the information is n p (1 - p).
    finding = intercept([1] * 6 + [0] * 2, [0.2] * 8)
    assert (finding.metric, finding.control) == ("calibration_in_the_large", 0)
    assert finding.value == pytest.approx(np.log(12))
    assert finding.high - finding.value == pytest.approx(1.959964 / (8 * 0.75 * 0.25) ** 0.5)


def test_the_other_class_has_the_opposite_intercept():
    cases = predictions([1] * 6 + [0] * 2, [0.2] * 8, subjects=[0, 0, 1, 1, 2, 2, 3, 4])
    finding = recalibrate("calibration_in_the_large", cases, 0, {"class": "0"})
    assert (finding.value, finding.where) == (pytest.approx(-np.log(12)), {"class": "0"})
    assert (finding.method, finding.cases, finding.subjects) == ("cluster-robust wald", 8, 5)


@pytest.mark.parametrize(("nearest", "move"), [(0.2, 0.001), (0.0004, 0.0002), (1e-20, 1e-15)])
def test_certain_risks_are_moved_inward_and_a_note_says_how_far(nearest, move):
    labels = [0, 1, 1, 0, 0, 1, 0, 1]
    others = [nearest, 0.3, 0.6, 0.7]
    finding = slope(labels, [0, 0, 1, 1, *others])
    moved = slope(labels, [move, move, 1 - move, 1 - move, *others])
    assert finding.note == f"4 probabilities of exactly 0 or 1 were moved inward by {move}"
    assert finding.replace(note=None) == moved


def test_a_risk_near_one_also_limits_the_move():
    assert slope([0, 1, 0, 1], [0, 0.4, 0.6, 0.9996]).note.endswith("by 0.0002")


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        ([0, 1, 0, 1], "every probability is exactly 0 or 1"),
        ([0.3, 0.3 + 1e-12, 0.3, 0.3], "every case has the same probability"),
        ([0.1, 0.2, 0.3, 0.4], "the scores separate the classes perfectly"),
        ([0.1, 0.3, 0.3, 0.4], "the scores separate the classes perfectly"),
        ([0.4, 0.3, 0.3, 0.1], "the scores separate the classes perfectly"),
    ],
)
def test_a_slope_needs_risks_that_vary_and_overlap(scores, reason):
    assert slope([0, 0, 1, 1], scores).reason.startswith(reason)


def test_risks_that_barely_vary_have_a_slope():
    # One case in three is ill at the lower risk, and two in three at the higher.
    finding = slope([0, 0, 1, 0, 1, 1], expit([0, 0, 0, 1e-4, 1e-4, 1e-4]))
    assert finding.value == pytest.approx(np.log(4) / 1e-4)


def test_too_few_subjects_give_a_reason_with_the_sizes():
    cases = predictions([0, 1, 0, 1, 0], [0.1, 0.2, 0.3, 0.4, 0.5], subjects=[0, 1, 2, 3, 0])
    assert recalibrate(CALIBRATION_SLOPE, cases, 1, {"group": "sex"}, least=3) == Finding(
        metric="calibration_slope",
        where={"group": "sex"},
        status="undefined",
        reason="too small to judge: 2 subjects of class '1', where 3 are needed",
        cases=5,
        subjects=4,
    )
    assert "1 subject not of class '1', where 2" in slope([1, 0, 1], [0.2, 0.4, 0.6]).reason


def test_scores_that_are_not_probabilities_have_no_calibration():
    margins = replace(predictions([0, 1, 0, 1], [-3, -1, 2, 4]), probabilities=False)
    assert "not probabilities" in recalibrate(CALIBRATION_SLOPE, margins, 1, {}).reason


def test_the_fit_converges_where_whole_newton_steps_diverge():
    offset = np.array([-14.0, -12, -11, -9, -8, -13])
    event = np.array([True, False, True, False, True, True])
    fit = fit_logistic(np.ones((1, 6)), offset, event)
    root = brentq(lambda shift: expit(offset + shift).sum() - 4, 0, 30)
    assert fit.coefficients == pytest.approx([root], abs=1e-8)


def test_a_fit_without_information_is_undefined():
    with pytest.raises(Undefined, match="too extreme for the logistic fit to converge"):
        fit_logistic(np.ones((1, 2)), np.array([800.0, -800]), np.array([False, True]))
