"""The two kinds of task: fit and predict one fold, and examine one model on one cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from xaudit.data.cohort import Cohort, Floats
from xaudit.engine import manifest as provenance
from xaudit.engine.candidates import Candidate, about_model
from xaudit.engine.explaining import Explaining
from xaudit.engine.recorder import Gathered, Recorder
from xaudit.engine.spec import Spec
from xaudit.evaluation.check import run_check
from xaudit.evaluation.checks.leakage_reruns import reruns
from xaudit.evaluation.protocols.design import Design
from xaudit.evaluation.protocols.trial import Trial, stacked
from xaudit.evaluation.registry import TRIAL_CHECKS
from xaudit.models import runtime
from xaudit.models.model import Model


@dataclass(frozen=True, eq=False)
class Job:
    spec: Spec
    cohort: Cohort
    candidates: Mapping[str, Candidate]
    designs: Sequence[Design]  # those that are reported, then those that only give a comparison


@dataclass(frozen=True, eq=False)
class Fitted:
    scores: Floats
    model: Model | None = None  # None where the job holds it already
    tuned: dict[str, Any] = field(default_factory=dict)


def fit_fold(name: str, design: int, fold: int, job: Job) -> Fitted:
    candidate = job.candidates[name]
    split = candidate.folds(job.designs[design])[fold]
    with about_model(name):
        fit = (
            candidate.trainer(job.cohort, split)
            if candidate.trainer
            else candidate.fit(job.cohort, split)
        )
        scores = fit.model.predict(job.cohort.inputs.iloc[split.test])
    return Fitted(scores, fit.model if candidate.trainer else None, fit.tuned)


def examine(name: str, number: int, reported: bool, fitted: Sequence[Fitted], job: Job) -> Gathered:
    spec, candidate, design = job.spec, job.candidates[name], job.designs[number]
    folds = candidate.folds(design)
    fits = [
        candidate.fit(job.cohort, fold, each.model)
        for fold, each in zip(folds, fitted, strict=True)
    ]
    scores = np.vstack([each.scores for each in fitted])
    trial = Trial(
        job.cohort,
        fits,
        stacked(job.cohort, folds, scores, spec.evaluation.threshold),
        candidate.trainer,
    )

    recorder = Recorder(job.cohort, spec.evaluation, spec.seed, runtime.current.get().progress)
    recorder.gathered.predictions = trial.predictions
    recorder.gathered.tuned = [provenance.describe(each.tuned) for each in fitted if each.tuned]
    if not reported:
        return recorder.gathered
    owner = {"model": name, "cohort": design.cohort}
    recorder.evaluate(trial.predictions, **owner)
    for metric, check in TRIAL_CHECKS.items():
        recorder.add(run_check(metric, check, trial, spec.evaluation, spec.seed), **owner)
    if design.internal is None:
        arguments = trial, design, spec.protocol, spec.leakage, spec.evaluation, spec.seed
        recorder.add(run_check("leakage_rerun", reruns, *arguments), **owner)
    Explaining(spec, recorder, owner).run(candidate, trial)
    return recorder.gathered
