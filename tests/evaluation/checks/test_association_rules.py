import numpy as np
import pytest
from check_targets import (
    bounds,
    bounds_from,
    case_weights,
    cohort_with,
    only,
    run,
    select,
    under_test,
    weighted_means,
    why_not,
)

from xaudit.evaluation.checks import association_rules as module
from xaudit.evaluation.checks.association_rules import association_rules

CASES = np.arange(200)


def having(*ranges):
    """A column of 200 cases that is 1 within these ranges."""
    return np.isin(CASES, [case for start, stop in ranges for case in range(start, stop)]).astype(
        int
    )


ILL = having((0, 50))


def rules(labels=ILL, subjects=None, class_count=None, settings=None, **columns):
    cohort = cohort_with(labels, columns, subjects, class_count=class_count)
    return run(association_rules, under_test(cohort), rules=True, **settings or {})


def texts(findings):
    return [finding.where["rule"] for finding in select(findings, "lift")]


def pairs(findings):
    return [text for text in texts(findings) if " and " in text]


def test_support_confidence_and_lift_by_hand():
    support, confidence, lift = rules(smokes=having((20, 60)))
    assert [support.metric, confidence.metric, lift.metric] == ["support", "confidence", "lift"]
    assert [support.value, confidence.value, lift.value] == pytest.approx([30 / 200, 30 / 40, 3])
    assert [support.control, confidence.control, lift.control] == pytest.approx([0.05, 0.25, 1])
    assert (lift.where, lift.note) == ({"rule": "smokes = 1", "class": "b"}, None)


def test_a_trait_that_has_nothing_to_do_with_the_class_scores_its_controls():
    for finding in rules(even=CASES % 2):
        assert finding.value == pytest.approx(finding.control)


@pytest.mark.parametrize(
    ("rule", "rows", "searched"),
    [("x = 1", having((20, 120)), 1), ("x = 1 and y = 1", having((20, 70)), 3)],
)
def test_intervals_are_over_subjects_and_allow_for_the_pairs_searched(rule, rows, searched):
    subjects = CASES // 2
    findings = rules(subjects=subjects, x=having((20, 120)), y=having((0, 70)), z=having((40, 200)))
    support, confidence, lift = (
        only(findings, name, {"rule": rule, "class": "b"})
        for name in ("support", "confidence", "lift")
    )
    weights = case_weights(subjects)
    confidences = weighted_means(ILL[rows == 1], weights[rows == 1])
    lifts = confidences / weighted_means(ILL, weights)
    sizes = (rows.sum(), rows.sum() // 2)
    alpha = 0.05 / searched
    supports = weighted_means(ILL & rows, weights)
    assert bounds(support) == bounds_from(supports, "rate", (200, 100), alpha)
    assert bounds(confidence) == bounds_from(confidences, "rate", sizes, alpha)
    assert bounds(lift) == bounds_from(lifts, "log", sizes, alpha)


def test_pairs_come_first_by_their_confidence():
    # The ill are 30 of 50 with x and y, 10 of 80 with x and z, and 10 of 30 with y and z.
    findings = rules(x=having((20, 120)), y=having((0, 70)), z=having((40, 200)))
    assert texts(findings) == [
        "x = 1 and y = 1",
        "y = 1 and z = 1",
        "x = 1 and z = 1",
        "x = 1",
        "y = 1",
        "z = 1",
    ]


def test_the_note_counts_the_pairs_searched():
    findings = rules(x=having((0, 100)), y=having((0, 40)), z=having((60, 100)))
    assert findings[0].note == "the interval allows for 2 pairs searched"


def test_ten_pairs_are_shown():
    findings = rules(**{f"x{number}": having((0, 60 + number)) for number in range(6)})
    assert len(pairs(findings)) == 10
    assert findings[0].note == "the interval allows for 15 pairs searched"


def test_a_pair_must_cover_one_case_in_twenty():
    lenient = {"smallest_group": 2}
    wide = having((0, 100))
    assert pairs(rules(x=wide, y=having((0, 10)), settings=lenient)) == ["x = 1 and y = 1"]
    assert pairs(rules(x=wide, y=having((91, 150)), settings=lenient)) == []


def test_no_setting_names_a_trait_of_nine_people():
    findings = rules(x=having((45, 54)), y=having((45, 55)), settings={"smallest_group": 2})
    assert texts(findings) == ["y = 1"]


def test_only_the_first_common_traits_are_paired(monkeypatch):
    monkeypatch.setattr(module, "_MOST_TRAITS", 2)
    common = having((0, 100))
    findings = rules(
        rare=having((0, 9)), x=common, y=common, z=common, settings={"smallest_group": 2}
    )
    assert pairs(findings) == ["x = 1 and y = 1"]


@pytest.mark.parametrize(("overlap", "shown"), [(18, False), (20, True)])
def test_no_rule_is_about_nine_subjects(overlap, shown):
    findings = rules(
        subjects=CASES // 2,
        x=having((0, 60)),
        y=having((60 - overlap, 120)),
        z=having((0, overlap)),
    )
    assert ("x = 1 and y = 1" in texts(findings)) == shown
    assert ("z = 1" in texts(findings)) == shown


def test_a_continuous_feature_is_cut_into_bands():
    assert texts(rules(age=CASES)) == [
        "age = under 70",
        "age = 70 to under 130",
        "age = 130 and over",
    ]


def test_each_of_three_classes_that_has_cases_gets_rules():
    findings = rules(1 + ILL, class_count=3, smokes=having((20, 60)))
    lifts = {finding.where["class"]: finding.value for finding in select(findings, "lift")}
    assert lifts == pytest.approx({"b": 1 / 3, "c": 3})
    all_three = rules(CASES % 3, smokes=having((20, 60)))
    assert [finding.where["class"] for finding in select(all_three, "lift")] == ["a", "b", "c"]


def test_it_runs_only_when_asked_and_with_a_trait_to_describe():
    target = under_test(cohort_with(ILL, {"same": 1}))
    assert why_not(association_rules, target) == "`rules` is off"
    assert "no feature" in why_not(association_rules, target, rules=True)
