import pytest
from made_up_records import failed, finding, judged

from xaudit.verdicts.criteria.predictions import (
    calibration,
    discrimination,
    fairness,
    net_benefit,
    robustness,
    transfer,
)

SEX = {"group": "sex"}
CRASHED = ("unknown", "Crashed (ValueError).")


@pytest.mark.parametrize(
    ("figure", "outcome", "text"),
    [
        (
            (0.55, 0.501, 0.59),
            "holds",
            "Separates the classes better than chance: AUROC 0.550 (0.501 to 0.590).",
        ),
        (
            (0.55, 0.5, 0.601),
            "unknown",
            "Cannot be told from chance: AUROC 0.550 (0.500 to 0.601).",
        ),
        ((0.55, 0.5, 0.6), "fails", "Does no better than chance: AUROC 0.550 (0.500 to 0.600)."),
        ((0.45, 0.4, 0.501), "fails", "Does no better than chance: AUROC 0.450 (0.400 to 0.501)."),
        (
            (0.45, 0.4, 0.5),
            "fails",
            "Ranks the classes backwards: AUROC 0.450 (0.400 to 0.500). "
            "Is the score that of the other class?",
        ),
    ],
)
def test_discrimination(figure, outcome, text):
    assert judged(discrimination, finding("auroc", *figure)) == [(outcome, text)]


@pytest.mark.parametrize(
    ("criterion", "metric", "where"),
    [
        (discrimination, "auroc", {}),
        (calibration, "calibration_slope", {}),
        (net_benefit, "net_benefit_gain", {"threshold": 0.5}),
        (fairness, "equalised_odds", {}),
        (robustness, "auroc_loss", {}),
        (robustness, "auroc_loss", {"noise": 0.5}),
        (transfer, "auroc_drop", {}),
    ],
)
def test_each_finding_without_a_figure_gives_its_reason(criterion, metric, where):
    assert judged(criterion, failed(metric, where=where)) == [CRASHED]


@pytest.mark.parametrize(
    ("slope", "outcome", "opening"),
    [
        ((1, 0.75, 1.33), "holds", "Predicted risks match observed rates"),
        ((1, 0.74, 1.33), "unknown", "Too few cases to rule out miscalibration"),
        ((1, 0.75, 1.34), "unknown", "Too few cases to rule out miscalibration"),
        ((0.5, 0.4, 1), "unknown", "Too few cases to rule out miscalibration"),
        ((0.74, 0.4, 0.99), "fails", "Predicted risks are too extreme"),
        ((0.01, 0, 0.5), "fails", "Predicted risks are too extreme"),
        ((0, 0, 0.5), "fails", "Predicted risks are unrelated or opposed to the outcome"),
        ((1.34, 1.01, 2), "fails", "Predicted risks are too cautious"),
    ],
)
def test_the_calibration_slope(slope, outcome, opening):
    findings = [finding("calibration_slope", *slope), finding("calibration_in_the_large", 0)]
    evidence = "slope {:.2f} ({:.2f} to {:.2f}), ideally 1".format(*slope)
    assert judged(calibration, *findings) == [(outcome, f"{opening}: {evidence}.")]


@pytest.mark.parametrize(
    ("intercept", "outcome", "text"),
    [
        ((0, -0.3, 0.3), "holds", "match observed rates: slope 1.00 (1.00 to 1.00), ideally 1."),
        ((0, -0.31, 0.3), "unknown", "miscalibration: intercept 0.00 (−0.31 to 0.30), ideally 0."),
        ((0.5, 0, 0.9), "unknown", "miscalibration: intercept 0.50 (0.00 to 0.90), ideally 0."),
        ((0.31, 0.01, 0.9), "fails", "are too low: intercept 0.31 (0.01 to 0.90), ideally 0."),
        ((-0.31, -1, -0.1), "fails", "are too high: intercept −0.31 (−1.00 to −0.10), ideally 0."),
    ],
)
def test_the_calibration_intercept(intercept, outcome, text):
    findings = [finding("calibration_slope", 1), finding("calibration_in_the_large", *intercept)]
    (judgement,) = judged(calibration, *findings)
    assert (judgement[0], judgement[1][-len(text) :]) == (outcome, text)


def test_the_worst_calibrated_class_decides():
    slopes = [
        finding("calibration_slope", value, where={"class": name})
        for name, value in {"AD": 1, "MCI": 0.5}.items()
    ]
    text = "Predicted risks are too extreme: slope 0.50 (0.50 to 0.50), ideally 1, for class 'MCI'."
    assert judged(calibration, *slopes) == [("fails", text)]


@pytest.mark.parametrize(
    ("gain", "outcome", "verb"),
    [
        ((0.1, 0.001, 0.2), "holds", "Beats"),
        ((0.1, 0, 0.2), "unknown", "Not shown to beat"),
        ((0, 0, 0), "fails", "Does not beat"),
    ],
)
def test_net_benefit(gain, outcome, verb):
    evidence = "gain {:.3f} ({:.3f} to {:.3f})".format(*gain)
    text = f"{verb} treating everyone or no one at threshold 0.2: {evidence}."
    findings = [
        failed("net_benefit_gain", where={"threshold": 0.1}),
        finding("net_benefit_gain", *gain, where={"threshold": 0.2}),
    ]
    assert judged(net_benefit, *findings) == [CRASHED, (outcome, text)]


@pytest.mark.parametrize(
    ("gap", "p", "outcome"),
    [
        ((0.11, 0.05, 0.2), 0.049, "fails"),
        ((0.11, 0.05, 0.2), 0.0, "fails"),
        ((0.11, 0.05, 0.2), 0.05, "unknown"),
        ((0.11, 0.05, 0.2), None, "unknown"),
        ((0.1, 0.05, 0.2), 0.001, "unknown"),
        ((0.05, 0.01, 0.11), 0.5, "unknown"),
        ((0.05, 0.01, 0.1), 0.001, "holds"),
    ],
)
def test_fairness(gap, p, outcome):
    opening = {
        "fails": "Error rates differ by 'sex'",
        "holds": "Error rates are similar by 'sex'",
        "unknown": "Unequal error rates by 'sex' are not ruled out",
    }[outcome]
    evidence = "gap {:.2f} ({:.2f} to {:.2f}), where chance gives 0.04".format(*gap)
    odds = finding("equalised_odds", *gap, where=SEX, p_adjusted=p, control=0.04)
    assert judged(fairness, odds) == [(outcome, f"{opening}: {evidence}.")]


def test_fairness_does_not_hold_while_a_level_is_unjudged():
    odds = finding("equalised_odds", 0.01, where=SEX, control=0.04, note="'x' is too small")
    assert judged(
        fairness, odds, failed("equalised_odds", "one level", where={"group": "age"})
    ) == [
        (
            "unknown",
            "Unequal error rates by 'sex' are not ruled out: gap 0.01 (0.01 to 0.01), where "
            "chance gives 0.04; 'x' is too small.",
        ),
        ("unknown", "By 'age', one level."),
    ]


@pytest.mark.parametrize(
    ("loss", "outcome", "verb"),
    [
        ((0.01, 0, 0.02), "holds", "Withstands"),
        ((0.01, 0, 0.021), "unknown", "Too few cases to rule out harm from"),
        ((0.5, 0, 0.9), "unknown", "Too few cases to rule out harm from"),
        ((0.021, 0.001, 0.1), "fails", "Is harmed by"),
    ],
)
def test_only_the_strongest_noise_is_judged(loss, outcome, verb):
    findings = [
        finding("auroc_loss", 0.9, where={"noise": 0.1}),
        finding("auroc_loss", *loss, where={"noise": 0.5}),
        finding("auroc_loss", 0.9, where={"missing": 0.8}),
    ]
    evidence = "AUROC lost {:.3f} ({:.3f} to {:.3f})".format(*loss)
    assert judged(robustness, *findings) == [(outcome, f"{verb} noise of 0.5 SD: {evidence}.")]


def test_image_noise_is_judged_whatever_became_of_the_tables():
    loss = finding("auroc_loss", -0.1, where={"image_noise": 0.5})
    holds = ("holds", "Withstands image noise of 0.5 SD: AUROC lost −0.100 (−0.100 to −0.100).")
    assert judged(robustness, loss) == [holds]
    assert judged(robustness, loss, failed("auroc_loss", where={"noise": 1})) == [CRASHED, holds]


@pytest.mark.parametrize(
    ("drop", "outcome", "verb"),
    [
        ((0.01, 0, 0.05), "holds", "Does as well"),
        ((0.01, 0, 0.051), "unknown", "May do worse"),
        ((0.051, 0.001, 0.1), "fails", "Does worse"),
    ],
)
def test_transfer(drop, outcome, verb):
    evidence = "AUROC lost {:.3f} ({:.3f} to {:.3f})".format(*drop)
    assert judged(transfer, failed("auroc_drop"), finding("auroc_drop", *drop)) == [
        CRASHED,
        (outcome, f"{verb} on this cohort: {evidence}."),
    ]
