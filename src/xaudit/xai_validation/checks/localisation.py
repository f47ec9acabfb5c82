"""Does a heatmap lie on the annotated region, more than maps that ignore the image do?

Overlap shows that an explanation is plausible, not that it is faithful.
"""

from dataclasses import dataclass

import numpy as np

from xaudit.data.arrays import Floats, Mask
from xaudit.errors import UnknownGeometry
from xaudit.evaluation.check import check
from xaudit.evaluation.intervals import Scale
from xaudit.record.finding import Where
from xaudit.record.measures.explanations import BOX_ACCURACY, IOU, LOCALISATION, POINTING_GAME
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import GAIN, OF_CONTROL
from xaudit.xai_validation.control_maps import central_blob, usual_region, whole_brain
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.mean_maps import can_be_shown, mean_heatmaps, picture
from xaudit.xai_validation.overlap import is_empty, overlaps
from xaudit.xai_validation.settings import Explanations

_HEATMAP = "heatmap"
_CENTRAL_BLOB = "central blob"
_MEAN_REGION = "mean region"
_WHOLE_BRAIN = "whole brain"
_CONTROLS = (_CENTRAL_BLOB, _MEAN_REGION, _WHOLE_BRAIN)
_RATES = (BOX_ACCURACY, POINTING_GAME)


@dataclass(frozen=True, eq=False)
class _Compared:
    """Each case's region, compared with its heatmap and with each control.

    Attributes:
        scores: By the kind of map and the measure, each case's score. NaN if it has no region.
        annotated: The cases that have a region.
        regions: The sum of those regions.
    """

    scores: dict[tuple[str, Measure], Floats]
    annotated: Mask
    regions: Floats


@check(
    of=Explained,
    measures=[*LOCALISATION, *map(OF_CONTROL.of, LOCALISATION), *map(GAIN.of, LOCALISATION)],
)
def localisation(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Measures how well heatmaps cover the annotated regions, beside maps that ignore the model."""
    explained.require_heatmaps()
    yield from mean_heatmaps(explained)
    if explained.trial.cohort.regions is None:
        yield explained.not_run(IOU, "no regions were given")
        return
    try:
        compared = _compare(explained, settings.threshold)
    except UnknownGeometry as reason:
        yield explained.not_run(IOU, str(reason))
        return
    note = _note(explained, compared.annotated)
    for measure in LOCALISATION:
        yield from _findings(explained, compared, measure, note)
    if can_be_shown(explained, compared.annotated):
        yield picture(explained, _MEAN_REGION, compared.regions)
        yield picture(explained, _CENTRAL_BLOB, central_blob(explained.first_model.size))


def _compare(explained: Explained, threshold: float) -> _Compared:
    cohort = explained.trial.cohort
    assert cohort.regions is not None and cohort.scans is not None
    size = explained.first_model.size
    blob = central_blob(size)
    usual_regions = {batch: usual_region(cohort, batch) for batch in explained.batches}

    scores: dict[tuple[str, Measure], Floats] = {
        (kind, measure): np.full(len(explained), np.nan)
        for kind in (_HEATMAP, *_CONTROLS)
        for measure in LOCALISATION
    }
    annotated = np.zeros(len(explained), bool)
    regions = np.zeros(size)
    for row, (batch, position, heatmap) in enumerate(explained.each_case("localisation")):
        case = explained.sample.predictions.cases[row]
        region = batch.model.image.mask(cohort.regions[case], cohort.scans[case])
        if not region.any():
            continue
        annotated[row] = True
        regions += region
        maps = {
            _HEATMAP: heatmap,
            _CENTRAL_BLOB: blob,
            _MEAN_REGION: usual_regions[batch],
            _WHOLE_BRAIN: whole_brain(batch.pixels(position)),
        }
        for kind, relevance in maps.items():
            for measure, score in overlaps(relevance, region, threshold).items():
                scores[kind, measure][row] = score
    return _Compared(scores, annotated, regions)


def _note(explained: Explained, annotated: Mask) -> str | None:
    cases = len(explained)
    left_out = np.count_nonzero(~annotated)
    empty = np.count_nonzero([is_empty(heatmap) for heatmap in explained.values[annotated]])
    remarks = []
    if left_out:
        remarks.append(f"{left_out} of {cases} cases have no region and are left out")
    if empty:
        remarks.append(f"{empty} of {cases} cases have an empty map and count as misses")
    return "; ".join(remarks) if remarks else None


def _findings(
    explained: Explained, compared: _Compared, measure: Measure, note: str | None
) -> Outputs:
    """The heatmaps' score, then each control's and the paired gain over it."""
    scale: Scale = "rate" if measure in _RATES else "share"
    scores = explained.scores(measure, compared.scores[_HEATMAP, measure], scale)
    yield scores
    if not compared.annotated.any():
        yield scores.finding()  # which says that it applies to no case
        return
    of_blob = compared.scores[_CENTRAL_BLOB, measure][compared.annotated]
    yield scores.finding(control=of_blob.mean(), note=note)
    for control in _CONTROLS:
        of_control = compared.scores[control, measure]
        gains = scores.values - of_control
        versus: Where = {"versus": control}
        yield explained.scores(OF_CONTROL.of(measure), of_control, scale).finding(versus)
        yield explained.scores(GAIN.of(measure), gains, "signed").finding(versus, null=0.0)
