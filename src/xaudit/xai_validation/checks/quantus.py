"""Each Quantus metric that a spec names is a check."""

from typing import TYPE_CHECKING

import numpy as np
from pandas.api.types import is_numeric_dtype

from xaudit.data.arrays import Floats, Ints
from xaudit.evaluation.check import Check, check
from xaudit.evaluation.intervals import BOOTSTRAP, Undefined
from xaudit.record.measures.explanations import from_quantus
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.settings import Explanations

if TYPE_CHECKING:
    from xaudit.xai_validation.quantus_bridge import QuantusMetric


def quantus_check(name: str) -> Check:
    """The check for a metric named by its class, such as "MaxSensitivity"."""
    measure = from_quantus(name)

    @check(of=Explained, name=measure.name, measures=[measure])
    def quantus_metric(explained: Explained, settings: Explanations, seed: int) -> Outputs:
        """Scores each explanation by a metric of the Quantus library."""
        from xaudit.xai_validation.quantus_bridge import make_metric, require_fitting_input

        explained.require_per_case()
        metric = make_metric(name, settings.quantus[name])
        few = explained.few(settings.costly, seed)
        _require_suitable(metric, few)
        require_fitting_input(metric, few.first_model)
        cases_by_fold = few.by_fold(few.sample.predictions.cases)
        folds = list(zip(few.folds, cases_by_fold, strict=True))
        by_fold = [
            _scores(metric, few, batch, attribution.values, cases)
            for (batch, attribution), cases in few.track(name, folds)
        ]
        values = np.concatenate(by_fold)
        unscored = ~np.isfinite(values)
        values[unscored] = np.nan

        note = f"{metric.score_direction.name.lower()} is better"
        if unscored.any():
            note += f"; {np.count_nonzero(unscored)} of {len(few)} cases have no score"
        scores = few.scores(measure, values)
        yield scores.finding(method=f"quantus, {BOOTSTRAP}", note=note)
        yield scores

    return quantus_metric


def _needs_regions(metric: "QuantusMetric") -> bool:
    return metric.evaluation_category.name == "LOCALISATION"


def _require_suitable(metric: "QuantusMetric", explained: Explained) -> None:
    if explained.spatial:
        is_one_array = explained.inputs.shape[1] == 1
    else:
        is_one_array = all(map(is_numeric_dtype, explained.inputs.dtypes))
    if not is_one_array:
        raise Undefined("Quantus takes one image or one table of numbers, and no other input")
    can_locate = explained.spatial and explained.trial.cohort.regions is not None
    if _needs_regions(metric) and not can_locate:
        raise Undefined("it needs a heatmap and regions")


def _scores(
    metric: "QuantusMetric", explained: Explained, batch: Batch, values: Floats, cases: Ints
) -> Floats:
    """Those of one fold, whose `cases` are positions in the cohort. NaN where there is none."""
    from xaudit.xai_validation.quantus_bridge import evaluate

    scores = np.full(len(batch), np.nan)
    usable = np.ptp(values.reshape(len(batch), -1), axis=1) > 0  # a constant map ranks nothing
    regions = None
    if _needs_regions(metric):
        cohort = explained.trial.cohort
        assert cohort.regions is not None and cohort.scans is not None
        view = batch.model.image
        masks = np.array([view.mask(cohort.regions[case], cohort.scans[case]) for case in cases])
        annotated = masks.reshape(len(batch), -1).any(axis=1)
        scores[annotated & ~usable] = 0  # a miss, which Quantus would score as a hit
        usable &= annotated
        regions = masks[usable]
    if usable.any():
        usable_cases = batch.take(usable)
        scores[usable] = evaluate(
            metric, explained.explainer, usable_cases, values[usable], regions
        )
    return scores
