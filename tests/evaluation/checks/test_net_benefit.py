import numpy as np
import pytest
from check_targets import (
    bounds,
    bounds_from,
    case_weights,
    margins_of,
    only,
    run,
    sample_of,
    select,
    sizes,
    true_risks,
    true_risks_of_three,
    weighted_means,
)
from scipy import stats

from xaudit.evaluation.checks.net_benefit import net_benefit
from xaudit.evaluation.intervals import Undefined

LABELS = [0, 0, 0, 0, 0, 0, 1, 1, 1, 1]
RISKS = [0.1, 0.1, 0.2, 0.3, 0.5, 0.8, 0.1, 0.5, 0.8, 0.9]


def thresholds(findings, metric):
    return [finding.where["threshold"] for finding in select(findings, metric)]


def test_net_benefit_and_its_control_by_hand():
    findings = run(net_benefit, sample_of(LABELS, RISKS), decision_thresholds=[0.8, 0.2])
    curve = select(findings, "net_benefit")
    assert thresholds(findings, "net_benefit") == [0.2, 0.5, 0.8]
    # The odds are 1/4, 1 and 4. A risk that equals a threshold is treated.
    assert [point.value for point in curve] == pytest.approx([0.3 - 0.4 / 4, 0.3 - 0.2, 0.2 - 0.4])
    assert [point.control for point in curve] == pytest.approx([0.4 - 0.6 / 4, 0, 0])


@pytest.mark.parametrize(("threshold", "treats_all"), [(0.2, True), (0.8, False)])
def test_the_gain_at_the_models_threshold_is_paired_with_the_better_default(threshold, treats_all):
    labels, risks = true_risks(120)
    subjects = np.arange(120) // 2
    findings = run(net_benefit, sample_of(labels, risks, subjects, threshold=threshold))
    worth = np.where(labels == 1, 1, -threshold / (1 - threshold))  # of treating each case
    benefits = weighted_means(worth * (risks >= threshold), case_weights(subjects))
    gains = benefits - treats_all * weighted_means(worth, case_weights(subjects))

    where = {"threshold": threshold}
    assert bounds(only(findings, "net_benefit", where)) == bounds_from(
        benefits, "linear", (120, 60)
    )
    (gain,) = select(findings, "net_benefit_gain")
    assert bounds(gain) == bounds_from(gains, "linear", (120, 60))
    assert (gain.where, gain.control, sizes(gain)) == (where, 0, (120, 60))
    assert gain.p == pytest.approx(2 * stats.t.sf(abs(gains[0]) / gains[1:].std(ddof=1), 59))


def test_where_treating_everyone_just_breaks_even_the_default_is_to_treat_no_one():
    findings = run(net_benefit, sample_of([0, 1] * 5, RISKS), decision_thresholds=[])
    benefit, gain = findings
    assert bounds(gain) == bounds(benefit)


def test_true_risks_gain_and_backward_ones_lose():
    labels, risks = true_risks(400)
    (sound,) = select(run(net_benefit, sample_of(labels, risks)), "net_benefit_gain")
    (backward,) = select(run(net_benefit, sample_of(labels, 1 - risks)), "net_benefit_gain")
    assert backward.high < 0 < sound.low


@pytest.mark.parametrize("threshold", [0, 1])
def test_a_threshold_without_odds_is_left_out(threshold):
    sample = sample_of(LABELS, RISKS, threshold=threshold)
    (finding,) = run(net_benefit, sample, decision_thresholds=[0.3])
    assert finding.where == {"threshold": 0.3}


def test_each_of_three_classes_has_a_curve_and_no_threshold_in_use():
    labels, scores = true_risks_of_three(60)
    findings = run(net_benefit, sample_of(labels, scores), decision_thresholds=[0.25])
    assert [finding.where for finding in findings] == [
        {"class": name, "threshold": 0.25} for name in "abc"
    ]
    for target, finding in enumerate(findings):
        worth = np.where(labels == target, 1, -1 / 3)
        assert finding.value == pytest.approx(np.mean(worth * (scores[:, target] >= 0.25)))


def test_it_needs_two_subjects_with_the_event():
    (finding,) = run(net_benefit, sample_of([0, 0, 0, 1], RISKS[:4]))
    assert (finding.metric, finding.status, sizes(finding)) == ("net_benefit", "undefined", (4, 4))
    assert run(net_benefit, sample_of([0, 0, 1, 1], RISKS[:4]))[0].status == "ok"


def test_it_needs_probabilities():
    with pytest.raises(Undefined, match="not probabilities"):
        run(net_benefit, margins_of([0, 0, 1, 1], [-2, -1, 1, 3]))
