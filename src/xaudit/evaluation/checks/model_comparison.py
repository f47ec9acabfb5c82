"""Whether one model does better than another on the same cases."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from xaudit.data.arrays import count
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.shared_work import once_per_target
from xaudit.evaluation.estimates import compare, require
from xaudit.evaluation.intervals import with_holm
from xaudit.evaluation.metrics import Metric
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.mcnemar import cochran_q, mcnemar
from xaudit.evaluation.targets import ModelsOnCohort
from xaudit.record.finding import Finding, Flag
from xaudit.record.flags import UNDERPOWERED
from xaudit.record.measures.comparisons import COCHRAN_Q
from xaudit.record.measures.variants import DIFFERENCE

COMPARED = (metrics.auroc, metrics.average_precision, metrics.accuracy, metrics.f1, metrics.brier)

_Z_OF_LEVEL = ndtri(0.975)  # a two-sided test at 5%
_Z_OF_POWER = ndtri(0.8)


@check(of=ModelsOnCohort, measures=[DIFFERENCE.of(metric.measure) for metric in COMPARED])
def model_differences(models: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """How much better one model does than another on the same cases, for each pair."""
    for family in _differences(models, settings, seed).values():
        yield from with_holm(family)


@check(of=ModelsOnCohort, measures=[COCHRAN_Q])
def equal_accuracy(models: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """Whether any of three or more models differs from the others in accuracy."""
    if len(models.predictions) < 3:
        raise NotApplicable("it needs three models")
    shared = on_shared_cases(list(models.predictions.values()))
    for predictions in shared:
        require(predictions, "decisions")
    q, p = cochran_q(shared)
    cases, subjects = shared[0].sizes()
    yield Finding(
        metric=COCHRAN_Q.name,
        value=q,
        p=p,
        control=len(shared) - 1,  # the mean of a chi-square is its degrees of freedom
        method="clustered cochran" if shared[0].clustered else "cochran",
        cases=cases,
        subjects=subjects,
    )


@check(of=ModelsOnCohort, flags=[UNDERPOWERED])
def power_to_compare(models: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether the test set is large enough to show a meaningful difference between two models."""
    differences = _differences(models, settings, seed)[metrics.auroc.name]
    flags = []
    for difference in differences:
        flag = _lack_of_power(difference, settings.meaningful_difference)
        if flag is not None:
            flags.append(flag)
    if not flags and any(difference.status != "ok" for difference in differences):
        raise NotApplicable("an AUROC difference could not be computed")
    yield from flags


def on_shared_cases(models: Sequence[Predictions]) -> list[Predictions]:
    """The models' predictions, row for row on the same cases.

    A fitted model is scored once on every case; a recipe, wherever the protocol held it out. So
    the rows are those of the model with the most folds or, among equals, the fewest rows.
    """
    lead = max(models, key=lambda model: (count(model.folds), -len(model)))

    def aligned(model: Predictions) -> Predictions:
        if np.array_equal(model.cases, lead.cases):
            return model
        order = np.argsort(model.cases)
        return model.take(order[np.searchsorted(model.cases, lead.cases, sorter=order)])

    return [aligned(model) for model in models]


@once_per_target
def _differences(
    models: ModelsOnCohort, settings: Evaluation, seed: int
) -> dict[str, list[Finding]]:
    """Under the name of each metric, its difference for each pair of models."""
    if len(models.predictions) < 2:
        raise NotApplicable("it needs two models")
    families: dict[str, list[Finding]] = {metric.name: [] for metric in COMPARED}
    for name, versus in combinations(models.predictions, 2):
        first, second = on_shared_cases([models.predictions[name], models.predictions[versus]])
        first_sample = Sample.resampled(first, settings.resamples, seed)
        second_sample = Sample(second, first_sample.weights)
        for metric in COMPARED:
            difference = _difference(metric, first_sample, second_sample, versus)
            families[metric.name].append(difference.replace(model=name))
    return families


def _difference(metric: Metric, first: Sample, second: Sample, versus: str) -> Finding:
    difference = compare(DIFFERENCE.of(metric.measure), metric, first, second, {"versus": versus})
    if metric is not metrics.accuracy or difference.status != "ok":
        return difference
    test = "clustered mcnemar" if first.predictions.clustered else "exact mcnemar"
    return difference.replace(
        p=mcnemar(first.predictions, second.predictions), method=f"{difference.method}, {test}"
    )


def _lack_of_power(difference: Finding, meaningful: float) -> Flag | None:
    """A flag, if the interval holds 0 and a meaningful difference could well have been missed."""
    if difference.low is None or difference.high is None or difference.subjects is None:
        return None
    if not difference.low <= 0 <= difference.high:
        return None
    # A test shows a difference with the wanted power if that lies z(level) + z(power) standard
    # errors from 0. The standard error falls with the root of the number of subjects.
    standard_error = (difference.high - difference.low) / (2 * _Z_OF_LEVEL)
    detectable = standard_error * (_Z_OF_LEVEL + _Z_OF_POWER)
    if detectable <= meaningful:
        return None
    needed = difference.subjects * (detectable / meaningful) ** 2
    to_two_digits = float(f"{needed:.2g}")
    versus = str(difference.where["versus"])
    return UNDERPOWERED.flag(
        "low",
        f"The test set is too small to tell '{difference.model}' from '{versus}': it would "
        f"reliably show only an AUROC difference of {detectable:.3f}. One of {meaningful:g} needs "
        f"about {to_two_digits:,.0f} subjects.",
        about=versus,
        model=difference.model,
    )
