"""The two kinds of task: fit and predict one fold, and examine one model on one cohort.

A task names its design and fold by number, so that it is small when it is sent to a worker.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xaudit.data.arrays import Floats
from xaudit.engine.check_explanations import check_explanations
from xaudit.engine.check_predictions import check_predictions
from xaudit.engine.gathered import Gathered
from xaudit.engine.job import Job
from xaudit.engine.manifest import describe_parameters
from xaudit.engine.run_checks import Runner
from xaudit.errors import about_model
from xaudit.evaluation.predictions import Predictions
from xaudit.evaluation.protocols.design import Design
from xaudit.evaluation.protocols.trial import Trial, predictions_of
from xaudit.evaluation.targets import Rerunnable
from xaudit.models import runtime
from xaudit.models.model import Model
from xaudit.xai_validation.targets import Profile

Pair = tuple[str, Design]  # a model's name, and a design


@dataclass(frozen=True, eq=False)
class Fitted:
    scores: Floats  # of the fold's test cases
    model: Model | None = None  # None where the job holds it already
    tuned: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Examined:
    predictions: Predictions
    tuned: list[dict[str, Any]]  # what tuning chose in each fold
    has_own_threshold: bool
    gathered: Gathered = field(default_factory=Gathered)
    profiles: dict[str, Profile] = field(default_factory=dict)  # by explainer
    layers: dict[str, list[str]] = field(default_factory=dict)  # likewise


def fit_fold(job: Job, *, name: str, design_number: int, fold_number: int) -> Fitted:
    candidate = job.candidates[name]
    fold = candidate.folds(job.designs[design_number])[fold_number]
    with about_model(name):
        fit = candidate.fit(job.cohort, fold)
        scores = fit.model.predict(job.cohort.inputs.iloc[fold.test])
    if candidate.trainer is None:
        return Fitted(scores)
    return Fitted(scores, fit.model, fit.tuned)


def examine(job: Job, *, name: str, design_number: int, fitted: Sequence[Fitted]) -> Examined:
    spec = job.spec
    design = job.designs[design_number]
    trial = _trial(job, name, design, fitted)
    tuned = [describe_parameters(fold.tuned) for fold in fitted if fold.tuned]
    has_own_threshold = any(fit.model.threshold is not None for fit in trial.fits)
    if design not in job.reported:
        return Examined(trial.predictions, tuned, has_own_threshold)

    progress = runtime.current.get().progress
    runner = Runner(job.registry(), spec.seed, progress, model=name, cohort=design.cohort)
    settings = spec.evaluation_of(name)
    check_predictions(runner, job.cohort, trial.predictions, settings)
    runner.run(trial, settings)
    if design.internal is None:
        runner.run(Rerunnable(trial, design, spec.protocol, spec.leakage), settings)

    explainer_seed = spec.models[name].explainer_seed
    if explainer_seed is None:
        explainer_seed = spec.seed
    explainers = job.candidates[name].explainers
    examined = Examined(trial.predictions, tuned, has_own_threshold, runner.gathered)
    for explained in check_explanations(runner, trial, explainers, spec, explainer_seed):
        examined.profiles[explained.explainer.name] = Profile.of(explained)
        if layers := explained.attributions[0].layers:
            examined.layers[explained.explainer.name] = list(layers)
    return examined


def _trial(job: Job, name: str, design: Design, fitted: Sequence[Fitted]) -> Trial:
    candidate = job.candidates[name]
    folds = candidate.folds(design)
    fits = [
        candidate.as_fit(job.cohort, fold, result.model)
        for fold, result in zip(folds, fitted, strict=True)
    ]
    scores = np.vstack([result.scores for result in fitted])
    predictions = predictions_of(job.cohort, fits, scores, job.spec.evaluation_of(name).threshold)
    return Trial(job.cohort, fits, predictions, candidate.trainer)
