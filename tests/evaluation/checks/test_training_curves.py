from dataclasses import replace
from types import SimpleNamespace

import pytest
from check_targets import cohort_with, model_of, run, trial_of, why_not

from xaudit.evaluation.checks.training_curves import training_curves


def trial_with(*estimators):
    model = model_of(lambda inputs: inputs.risk, ["risk"])
    trial = trial_of(cohort_with([0, 1], {"risk": [0.2, 0.8]}), model)
    fits = [replace(trial.fits[0], model=replace(model, native=native)) for native in estimators]
    return replace(trial, fits=fits)


def test_each_stage_of_the_first_fold_gives_a_curve():
    first = SimpleNamespace(histories_={"head": {"loss": [0.7, 0.4]}, "all": {"loss": [0.3]}})
    second = SimpleNamespace(histories_={"head": {"loss": [9.0]}})
    curves = run(training_curves, trial_with(first, second))
    assert [(curve.kind, curve.where, curve.series) for curve in curves] == [
        ("training", {"stage": "head"}, {"loss": [0.7, 0.4]}),
        ("training", {"stage": "all"}, {"loss": [0.3]}),
    ]


@pytest.mark.parametrize("estimator", [object(), SimpleNamespace(histories_={})])
def test_it_does_not_apply_to_a_model_that_kept_none(estimator):
    assert "no training curves" in why_not(training_curves, trial_with(estimator))
