"""The defaults and bounds that docs/spec.md gives."""

from math import inf, nan

import pytest
from pydantic import ValidationError

from xaudit.evaluation.settings import Evaluation, Leakage, Protocol


def test_defaults_of_the_protocol():
    assert dict(Protocol()) == {
        "kind": "k-fold",
        "folds": 5,
        "repeats": 1,
        "shares": [80, 10, 10],
        "per_class": None,
        "tuning_folds": 3,
        "cohorts": "train-on-main",
    }


def test_defaults_of_the_evaluation():
    assert dict(Evaluation()) == {
        "threshold": None,
        "prevalence": None,
        "pool": False,
        "resamples": 2000,
        "decision_thresholds": [percent / 100 for percent in range(5, 100, 5)],
        "smallest_group": 10,
        "meaningful_difference": 0.03,
        "noise": [0.05, 0.1],
        "noisy_scans": 200,
        "missing_inputs": [0.1],
        "rules": False,
        "checks": [],
    }


def test_nothing_is_rerun_or_acknowledged_by_default():
    assert dict(Leakage()) == {"shuffle_labels": False, "ignore_subjects": False, "acknowledge": {}}


@pytest.mark.parametrize(
    ("section", "key", "allowed", "refused"),
    [
        (Protocol, "folds", 2, 1),
        (Protocol, "folds", 1000, 1001),
        (Protocol, "repeats", 1, 0),
        (Protocol, "repeats", 100, 101),
        (Protocol, "per_class", 2, 1),
        (Protocol, "tuning_folds", 2, 1),
        (Protocol, "tuning_folds", 20, 21),
        (Protocol, "kind", "hold-out", "bootstrap"),
        (Protocol, "cohorts", "leave-one-out", "pooled"),
        (Evaluation, "threshold", -3.5, nan),
        (Evaluation, "prevalence", 1e-9, 0),
        (Evaluation, "prevalence", 1 - 1e-9, 1),
        (Evaluation, "resamples", 200, 199),
        (Evaluation, "resamples", 20_000, 20_001),
        (Evaluation, "decision_thresholds", [0.99], [1]),
        (Evaluation, "smallest_group", 2, 1),
        (Evaluation, "meaningful_difference", 0.001, 0),
        (Evaluation, "noise", [1e-9], [0]),
        (Evaluation, "noise", [5], [inf]),
        (Evaluation, "noisy_scans", 4, 3),
        (Evaluation, "missing_inputs", [0.99], [1]),
        (Leakage, "acknowledge", {"label_leak": "x"}, {"label_leak": ""}),
    ],
)
def test_each_bound_lies_between_an_allowed_and_a_refused_value(section, key, allowed, refused):
    assert getattr(section(**{key: allowed}), key) == allowed
    with pytest.raises(ValidationError, match=key):
        section(**{key: refused})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"shares": [80, 10, 10]}, '`shares` does not apply when `kind` is "k-fold"'),
        ({"kind": "hold-out", "folds": 5}, '`folds` does not apply when `kind` is "hold-out"'),
    ],
)
def test_a_key_of_the_other_kind_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        Protocol(**keys)


@pytest.mark.parametrize(
    "shares", [[70, 0, 30], [1, 98, 1], [0.7, 0.2, 0.1], [0.5, 0.25, 0.2500004]]
)
def test_shares_are_percentages_or_fractions(shares):
    assert Protocol(kind="hold-out", shares=shares).shares == shares


@pytest.mark.parametrize(
    ("shares", "message"),
    [
        ([0, 50, 50], "are percentages"),
        ([50, 50, 0], "are percentages"),
        ([80, 10, 11], "are percentages"),
        ([0.5, 0.25, 0.250001], "are percentages"),
        ([80, -0.5, 20.5], "greater than or equal to 0"),
        ([80, 20], "at least 3"),
        ([70, 10, 10, 10], "at most 3"),
    ],
)
def test_other_shares_are_refused(shares, message):
    with pytest.raises(ValidationError, match=message):
        Protocol(kind="hold-out", shares=shares)
