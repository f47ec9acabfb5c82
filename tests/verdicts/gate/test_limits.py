import pytest
from made_up_records import finding

from xaudit.verdicts.gate.limits import (
    against_ceiling,
    against_control,
    against_floor,
    against_margin,
)
from xaudit.verdicts.gate.pairing import Change


@pytest.mark.parametrize(
    ("low", "control", "p", "expected"),
    [
        (0.21, 0.2, 0.049, ("pass", "It beats its control, 0.200.")),
        (0.21, 0.2, None, ("pass", "It beats its control, 0.200.")),
        (0.2, 0.2, 0.001, ("fail", "It does not beat its control, 0.200.")),
        (0.21, 0.2, 0.05, ("fail", "It does not beat its control, 0.200.")),
        (0.01, None, 0.001, ("pass", "It beats its control, –.")),
        (0, None, 0.001, ("fail", "It does not beat its control, –.")),
    ],
)
def test_the_control(low, control, p, expected):
    assert against_control(finding("m", 0.5, low, 0.9, control=control, p=p)) == expected


@pytest.mark.parametrize(
    ("floor", "expected"),
    [
        (0.4, ("pass", "It keeps the floor of 0.4.")),
        (0.41, ("inconclusive", "It may break the floor of 0.41.")),
        (0.6, ("inconclusive", "It may break the floor of 0.6.")),
        (0.61, ("fail", "It breaks the floor of 0.61.")),
    ],
)
def test_a_floor(floor, expected):
    assert against_floor(finding("m", 0.5, 0.4, 0.6), floor) == expected


@pytest.mark.parametrize(
    ("ceiling", "expected"),
    [
        (0.6, ("pass", "It keeps the ceiling of 0.6.")),
        (0.59, ("inconclusive", "It may break the ceiling of 0.59.")),
        (0.4, ("inconclusive", "It may break the ceiling of 0.4.")),
        (0.39, ("fail", "It breaks the ceiling of 0.39.")),
    ],
)
def test_a_ceiling(ceiling, expected):
    assert against_ceiling(finding("m", 0.5, 0.4, 0.6), ceiling) == expected


@pytest.mark.parametrize("better", ["higher", "lower"])
@pytest.mark.parametrize(
    ("loss", "outcome", "ending"),
    [
        ((0.25, 0.125, 0.5), "pass", "within the margin of 0.5."),
        ((0.625, 0.125, 1), "fail", "beyond the margin of 0.5."),
        # 100 × (0.375 / 0.25)² = 225, which is given to two digits.
        ((0.25, 0, 0.75), "inconclusive", "About 220 cases would decide."),
        # To fail, the interval must clear 0: 100 × (1.5 / 0.75)² = 400.
        ((0.75, 0, 3), "inconclusive", "About 400 cases would decide."),
        ((0.5, 0.25, 0.75), "inconclusive", "No feasible number of cases would decide."),
    ],
)
def test_a_margin(better, loss, outcome, ending):
    value, low, high = loss
    change = Change(*loss) if better == "lower" else Change(-value, -high, -low)
    if outcome == "inconclusive":
        ending = f"which may pass the margin of 0.5. {ending}"
    sentence = f"The baseline had 0.900: a loss of {value:.3f} ({low:.3f} to {high:.3f}), {ending}"
    assert against_margin(change, 0.5, better, before=0.9, cases=100) == (outcome, sentence)


@pytest.mark.parametrize(
    ("cases", "advice"),
    [
        (2_400_000, "About 9,600,000 cases would decide."),
        (2_500_000, "No feasible number of cases would decide."),
        (None, "It is not known how many cases would decide."),
    ],
)
def test_ten_million_cases_are_too_many(cases, advice):
    # The half-width is twice the room, so four times the cases are needed.
    _, sentence = against_margin(Change(0.25, -0.25, 0.75), 0.5, "lower", before=0, cases=cases)
    assert sentence.endswith(f"margin of 0.5. {advice}")
