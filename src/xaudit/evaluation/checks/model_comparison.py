"""Whether one model does better than another on the same cases."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from xaudit.data.cohort import count
from xaudit.evaluation import metrics
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.evaluation.estimates import compare, require
from xaudit.evaluation.intervals import with_holm
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.mcnemar import cochran_q, mcnemar
from xaudit.evaluation.targets import ModelsOnCohort
from xaudit.record.finding import Finding, Flag
from xaudit.record.flags import UNDERPOWERED
from xaudit.record.measures.comparisons import (
    ACCURACY_DIFFERENCE,
    AUROC_DIFFERENCE,
    AVERAGE_PRECISION_DIFFERENCE,
    BRIER_DIFFERENCE,
    COCHRAN_Q,
    F1_DIFFERENCE,
)

COMPARED = (metrics.auroc, metrics.average_precision, metrics.accuracy, metrics.f1, metrics.brier)
_POWER = 0.8


@check(
    of=ModelsOnCohort,
    measures=[
        AUROC_DIFFERENCE,
        AVERAGE_PRECISION_DIFFERENCE,
        ACCURACY_DIFFERENCE,
        F1_DIFFERENCE,
        BRIER_DIFFERENCE,
    ],
    flags=[UNDERPOWERED],
)
def between_models(compared: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Output]:
    models = compared.predictions
    if len(models) < 2:
        raise NotApplicable("it needs two models")
    families: dict[str, list[Finding]] = {}
    for first, second in combinations(models, 2):
        one, other = on_shared_cases([models[first], models[second]])
        sample = Sample.resampled(one, settings.resamples, seed)
        for metric in COMPARED:
            name = f"{metric.name}_difference"
            found = compare(name, metric, sample, Sample(other, sample.weights), {"versus": second})
            if metric is metrics.accuracy and found.status == "ok":
                test = "clustered mcnemar" if one.clustered else "exact mcnemar"
                found = found.replace(p=mcnemar(one, other), method=f"{found.method}, {test}")
            families.setdefault(name, []).append(found.replace(model=first))
    for family in families.values():
        yield from with_holm(family)
    for found in families.get("auroc_difference", []):
        yield from _power(found, settings.meaningful_difference)


def on_shared_cases(models: list[Predictions]) -> list[Predictions]:
    """A fitted model is scored once on every case; a recipe, wherever the protocol held it out."""
    lead = max(models, key=lambda model: (count(model.folds), -len(model)))

    def aligned(model: Predictions) -> Predictions:
        if np.array_equal(model.cases, lead.cases):
            return model
        order = np.argsort(model.cases)
        return model.take(order[np.searchsorted(model.cases, lead.cases, sorter=order)])

    return [aligned(model) for model in models]


@check(of=ModelsOnCohort, measures=[COCHRAN_Q])
def among_models(compared: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Output]:
    models = compared.predictions
    if len(models) < 3:
        return
    shared = on_shared_cases(list(models.values()))
    for predictions in shared:
        require(predictions, "decisions")
    (q, p), (cases, subjects) = cochran_q(shared), shared[0].sizes()
    yield Finding(
        metric="cochran_q", value=q, p=p, control=len(models) - 1, cases=cases, subjects=subjects,
        method="clustered cochran" if shared[0].clustered else "cochran",
    )  # fmt: skip


def _power(found: Finding, meaningful: float) -> Iterator[Flag]:
    if found.low is None or found.high is None or not found.low <= 0 <= found.high:
        return
    error = (found.high - found.low) / (2 * ndtri(0.975))
    detectable = error * (ndtri(0.975) + ndtri(_POWER))
    if detectable > meaningful:
        needed = float(f"{(found.subjects or 0) * (detectable / meaningful) ** 2:.2g}")
        yield Flag(
            kind="underpowered",
            severity="low",
            model=found.model,
            about=str(found.where["versus"]),
            message=f"The test set is too small to tell '{found.model}' from "
            f"'{found.where['versus']}': it would reliably show only an AUROC difference of "
            f"{detectable:.3f}. One of {meaningful:g} needs about {needed:,.0f} subjects.",
        )
