"""Deliberately broken reruns of a recipe, which show how much of its score is leakage."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from xaudit import seeds
from xaudit.data.cohort import Cohort, Ints, dense, subject_labels
from xaudit.evaluation import metrics
from xaudit.evaluation.check import Output, check
from xaudit.evaluation.estimates import measure
from xaudit.evaluation.intervals import Undefined, from_resamples
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.protocols.design import internal_design
from xaudit.evaluation.protocols.trial import held_out
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.evaluation.targets import Rerunnable
from xaudit.record.finding import Flag, Where
from xaudit.record.flags import LEARNS_SHUFFLED_LABELS
from xaudit.record.measures.discrimination import ACCURACY, AUROC
from xaudit.record.measures.transfer import ACCURACY_INFLATION, AUROC_INFLATION

_CHANCE_MARGIN = 0.55


@check(
    of=Rerunnable,
    measures=[AUROC, ACCURACY, AUROC_INFLATION, ACCURACY_INFLATION],
    flags=[LEARNS_SHUFFLED_LABELS],
    fails_as="leakage_rerun",
)
def reruns(given: Rerunnable, settings: Evaluation, seed: int) -> Iterator[Output]:
    trial, design, protocol, asked = given.trial, given.design, given.protocol, given.asked
    if not (asked.shuffle_labels or asked.ignore_subjects):
        return
    cohort, trainer = trial.cohort, trial.trainer
    if trainer is None:
        raise Undefined("a fitted model cannot be retrained")
    cases = design.folds[0].cases

    def rerun(labels: Ints, by_row: bool) -> Predictions:
        altered, folds = replace(cohort, labels=labels), design.folds
        if by_row:
            altered = replace(altered, subjects=np.arange(len(cohort)))
        if by_row or design.generated:
            folds = internal_design(altered, design.cohort, cases, protocol, seed).folds
        found = held_out(altered, [trainer(altered, fold) for fold in folds], settings.threshold)
        return replace(found, subjects=cohort.subjects[found.cases])

    def report(predictions: Predictions, name: str) -> Iterator[Output]:
        sample = Sample.resampled(predictions, settings.resamples, seed)
        for metric in (metrics.auroc, metrics.accuracy):
            yield measure(metric, sample, None, {"rerun": name})

    if asked.ignore_subjects:
        leaky = rerun(cohort.labels, by_row=True)
        yield from report(leaky, "subjects ignored")
        yield from _inflation(leaky, trial.predictions, settings, seed)
    if asked.shuffle_labels:
        labels = _shuffled_between_subjects(cohort, cases, seed)
        area, accuracy = report(rerun(labels, by_row=False), "labels shuffled")
        yield from (area, accuracy)
        if (getattr(area, "low", None) or 0) > _CHANCE_MARGIN:
            yield Flag(
                kind="learns_shuffled_labels",
                severity="high",
                message="With labels shuffled between subjects there is nothing to learn, yet the "
                "recipe still beats chance. The same people are on both sides of the split.",
            )
        if asked.ignore_subjects:
            yield from report(rerun(labels, by_row=True), "labels shuffled, subjects ignored")


def _shuffled_between_subjects(cohort: Cohort, cases: Ints, seed: int) -> Ints:
    subjects = dense(cohort.subjects[cases])
    drawn = seeds.generator(seed, "shuffle").permutation(
        subject_labels(subjects, cohort.labels[cases])
    )
    labels = cohort.labels.copy()
    labels[cases] = drawn[subjects]
    return labels


def _inflation(
    leaky: Predictions, honest: Predictions, settings: Evaluation, seed: int
) -> Iterator[Output]:
    """Paired by subject, though a hold-out tests different cases on the two sides."""
    weights = bootstrap(np.concatenate([leaky.subjects, honest.subjects]), settings.resamples, seed)
    is_leaky = np.arange(len(weights.units)) < len(leaky)
    samples = Sample(leaky, weights.take(is_leaky)), Sample(honest, weights.take(~is_leaky))
    where: Where = {"rerun": "subjects ignored"}
    for metric in (metrics.auroc, metrics.accuracy):
        name, gain = (
            f"{metric.name}_inflation",
            metric.values(samples[0]) - metric.values(samples[1]),
        )
        if np.isnan(gain[0]):
            yield Undefined("a class is missing from the test cases").finding(name, where=where)
        else:
            found = from_resamples(gain, "signed", honest.sizes())
            yield found.finding(name, where=where, control=0.0, p=found.p())
