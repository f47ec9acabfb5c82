"""Deliberately broken reruns of a recipe, which show how much of its score is leakage."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from xaudit import seeds
from xaudit.data.arrays import Ints, dense, subject_labels
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, check, failure
from xaudit.evaluation.checks.shared_work import once_per_target
from xaudit.evaluation.estimates import estimate, measure
from xaudit.evaluation.intervals import Undefined, from_resamples
from xaudit.evaluation.metrics import Metric
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.protocols.design import internal_design
from xaudit.evaluation.protocols.trial import held_out
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.evaluation.targets import Rerunnable
from xaudit.record.finding import Finding, Flag, Where
from xaudit.record.flags import LEARNS_SHUFFLED_LABELS
from xaudit.record.measures.variants import INFLATION

RERUN_METRICS = (metrics.auroc, metrics.accuracy)

_BEYOND_CHANCE = 0.55  # the AUROC that an interval must clear: 0.5, and room for the folds' luck


@check(
    of=Rerunnable,
    measures=[
        *(metric.measure for metric in RERUN_METRICS),
        *(INFLATION.of(metric.measure) for metric in RERUN_METRICS),
    ],
    fails_as="leakage_rerun",
)
def leakage_reruns(original: Rerunnable, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """What a recipe scores when it is split by row, or trained on shuffled labels."""
    asked = original.asked
    if not (asked.ignore_subjects or asked.shuffle_labels):
        raise NotApplicable("neither `ignore_subjects` nor `shuffle_labels` is on")

    if asked.ignore_subjects:
        where: Where = {"rerun": "subjects ignored"}
        leaky = _rerun(original, original.trial.cohort.labels, settings, seed, by_row=True)
        yield from _figures(leaky, where, settings, seed)
        yield from _inflations(leaky, original.trial.predictions, where, settings, seed)
    if asked.shuffle_labels:
        shuffled = _shuffled_rerun(original, settings, seed)
        yield from _figures(shuffled, {"rerun": "labels shuffled"}, settings, seed)
    if asked.ignore_subjects and asked.shuffle_labels:
        both = _rerun(original, _shuffled_labels(original, seed), settings, seed, by_row=True)
        yield from _figures(both, {"rerun": "labels shuffled, subjects ignored"}, settings, seed)


@check(of=Rerunnable, flags=[LEARNS_SHUFFLED_LABELS])
def learns_shuffled_labels(original: Rerunnable, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a recipe still beats chance once the labels are shuffled between subjects."""
    if not original.asked.shuffle_labels:
        raise NotApplicable("`shuffle_labels` is off")
    try:
        shuffled = _shuffled_rerun(original, settings, seed)
        auroc = estimate(metrics.auroc, Sample.resampled(shuffled, settings.resamples, seed))
    except Undefined as why:  # the findings of the reruns say so already
        raise NotApplicable(str(why)) from why
    low, _ = auroc.interval()
    if low > _BEYOND_CHANCE:
        yield LEARNS_SHUFFLED_LABELS.flag(
            "high",
            "With labels shuffled between subjects there is nothing to learn, yet the recipe "
            "still beats chance. The same people are on both sides of the split.",
        )


@once_per_target
def _shuffled_rerun(original: Rerunnable, settings: Evaluation, seed: int) -> Predictions:
    return _rerun(original, _shuffled_labels(original, seed), settings, seed, by_row=False)


def _shuffled_labels(original: Rerunnable, seed: int) -> Ints:
    """The cohort's labels, where each subject of the design has drawn another's."""
    cohort = original.trial.cohort
    cases = original.design.folds[0].cases
    subjects = dense(cohort.subjects[cases])
    rng = seeds.generator(seed, "shuffle")
    drawn = rng.permutation(subject_labels(subjects, cohort.labels[cases]))
    labels = cohort.labels.copy()
    labels[cases] = drawn[subjects]
    return labels


def _rerun(
    original: Rerunnable, labels: Ints, settings: Evaluation, seed: int, *, by_row: bool
) -> Predictions:
    """Train and test again with these labels and, if `by_row`, as if no one had two cases."""
    trainer = original.trial.trainer
    if trainer is None:
        raise Undefined("a fitted model cannot be retrained")
    cohort = original.trial.cohort
    altered = replace(cohort, labels=labels)
    if by_row:
        altered = replace(altered, subjects=np.arange(len(cohort)))

    # A given split stays, since it is what is in doubt. Drawn folds are stratified afresh.
    design = original.design
    if by_row or design.generated:
        cases = design.folds[0].cases
        design = internal_design(altered, design.cohort, cases, original.protocol, seed)

    fits = [trainer(altered, fold) for fold in design.folds]
    predictions = held_out(altered, fits, settings.threshold)
    # However the cases were split, intervals are over the real subjects.
    return replace(predictions, subjects=cohort.subjects[predictions.cases])


def _figures(
    predictions: Predictions, where: Where, settings: Evaluation, seed: int
) -> Iterator[Finding]:
    sample = Sample.resampled(predictions, settings.resamples, seed)
    for metric in RERUN_METRICS:
        yield measure(metric, sample, where=where)


def _inflations(
    leaky: Predictions, honest: Predictions, where: Where, settings: Evaluation, seed: int
) -> Iterator[Finding]:
    """Paired by subject, though a hold-out tests different cases on the two sides."""
    weights = bootstrap(np.concatenate([leaky.subjects, honest.subjects]), settings.resamples, seed)
    is_leaky = np.arange(len(weights.units)) < len(leaky)
    leaky_sample = Sample(leaky, weights.take(is_leaky))
    honest_sample = Sample(honest, weights.take(~is_leaky))
    for metric in RERUN_METRICS:
        yield _inflation(metric, leaky_sample, honest_sample, where)


def _inflation(metric: Metric, leaky: Sample, honest: Sample, where: Where) -> Finding:
    name = INFLATION.of(metric.measure).name
    try:
        gains = metric.values(leaky) - metric.values(honest)
        if np.isnan(gains[0]):
            raise Undefined("a class is missing from the test cases")
        gain = from_resamples(gains, "signed", honest.predictions.sizes())
        return gain.finding(name, where=where, control=0.0, p=gain.p())
    except Exception as error:
        return failure(name, error, where)
