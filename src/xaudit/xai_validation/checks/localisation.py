"""Does a heatmap lie on the annotated region, more than maps that ignore the image do?

Overlap shows that an explanation is plausible, not that it is faithful.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from scipy import ndimage

from xaudit import seeds
from xaudit.data.cohort import Floats, Mask, count
from xaudit.data.images.scan import fitted
from xaudit.data.regions.region import mask_of
from xaudit.evaluation.check import NotApplicable, Output, check
from xaudit.record.finding import Curve, Finding, Where
from xaudit.record.measures.explanations import LOCALISATION, RELEVANCE_MASS
from xaudit.record.measures.variants import GAIN, OF_CONTROL
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.explained import CaseScores, Explained
from xaudit.xai_validation.settings import Explanations

MEASURES = ("iou", "box_accuracy", "box_iou", "pointing_game", "relevance_mass")
RATES = ("box_accuracy", "pointing_game")
CONTROLS = ("central blob", "mean region", "whole brain")
_SIGMA = 0.17  # of each side
_REGIONS_AVERAGED = 200
_SHOWN_SIZE, _LEAST_SUBJECTS = (28, 28), 10


def measures(heatmap: Floats, region: Mask, threshold: float) -> list[float]:
    """In the order of MEASURES. An empty or constant map points nowhere, and so misses."""
    relevance = heatmap.clip(0)
    if not np.ptp(relevance):
        return [0.0] * len(MEASURES)
    hot = relevance >= threshold * relevance.max()
    iou = _iou(hot, region)
    peak = region[relevance == relevance.max()].mean()  # a plateau hits by its share inside
    return [
        iou,
        iou >= 0.5,
        _iou(_box(hot), _box(region)),
        peak,
        relevance[region].sum() / relevance.sum(),
    ]


def _iou(first: Mask, second: Mask) -> float:
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def _box(mask: Mask) -> Mask:
    box = np.zeros_like(mask)
    box[ndimage.find_objects(mask.view(np.uint8))[0]] = True
    return box


def central_blob(size: tuple[int, ...]) -> Floats:
    axes = (((np.arange(side) + 0.5) / side - 0.5) / _SIGMA for side in size)
    return reduce(np.multiply.outer, (np.exp(-(axis**2) / 2) for axis in axes))


def _brain(pixels: np.ndarray) -> Floats:
    plane = pixels.mean(axis=0)
    low, high = np.quantile(plane, [0.01, 0.99])
    return ndimage.binary_fill_holes(plane > low + 0.1 * (high - low)).astype(float)


def _mean_region(explained: Explained, batch: Batch) -> Floats:
    """Of the training cases or, for a model that came fitted, of the audited ones."""
    cohort, fold, size = explained.trial.cohort, batch.fit.fold, batch.model.size
    assert cohort.regions is not None and cohort.scans is not None
    regions = cohort.regions
    cases = [at for at in fold.train if regions[at]] or [at for at in fold.test if regions[at]]
    drawn = seeds.generator(batch.seed, "regions").permutation(cases)[:_REGIONS_AVERAGED]
    return sum((mask_of(regions[at], cohort.scans[at], size) for at in drawn), np.zeros(size))


@check(
    of=Explained,
    measures=[*LOCALISATION, *map(OF_CONTROL.of, LOCALISATION), *map(GAIN.of, LOCALISATION)],
)
def localisation(
    explained: Explained, settings: Explanations, seed: int
) -> Iterator[Output | CaseScores]:
    if not explained.spatial:
        raise NotApplicable("it is a check of heatmaps")
    cohort, size = explained.trial.cohort, explained.batches[0].model.size
    if cohort.regions is None:
        yield Finding(
            metric="iou", where=explained.where(), status="not_run", reason="no regions were given"
        )
        yield from _pictures(explained, {})
        return
    assert cohort.scans is not None
    blob, usual = central_blob(size), {b: _mean_region(explained, b) for b in explained.batches}
    scores = np.full((len(explained), 1 + len(CONTROLS), len(MEASURES)), np.nan)
    regions = np.zeros(size)
    for row, (batch, at, heatmap) in enumerate(explained.each_case("localisation")):
        case = explained.sample.predictions.cases[row]
        region = mask_of(cohort.regions[case], cohort.scans[case], size)
        if region.any():
            maps = heatmap, blob, usual[batch], _brain(batch.pixels(at))
            scores[row] = [measures(each, region, settings.threshold) for each in maps]
            regions += region

    known = ~np.isnan(scores[:, 0, 0])
    empty = sum(not np.ptp(heatmap.clip(0)) for heatmap in explained.values[known])
    notes = {
        "have no region and are left out": (~known).sum(),
        "have an empty map and count as misses": empty,
    }
    note = (
        "; ".join(f"{n} of {len(known)} cases {words}" for words, n in notes.items() if n) or None
    )
    for name, (own, *controls) in zip(MEASURES, scores.T, strict=True):
        case_scores = explained.scores(name, own, "rate" if name in RATES else "share")
        yield case_scores.finding(
            control=np.mean(controls[0][known]) if known.any() else None, note=note
        )
        yield case_scores
        for versus, control in zip(CONTROLS, controls, strict=True) if known.any() else ():
            narrowed: Where = {"versus": versus}
            yield explained.scores(f"{name}_of_control", control, case_scores.scale).finding(
                narrowed
            )
            yield explained.scores(f"{name}_gain", own - control, "signed").finding(
                narrowed, null=0.0
            )
    enough = count(explained.sample.predictions.subjects[known]) >= _LEAST_SUBJECTS
    yield from _pictures(
        explained, {"mean region": regions, "central blob": blob} if enough else {}
    )


def _pictures(explained: Explained, controls: dict[str, Floats]) -> Iterator[Curve]:
    """Coarse means over many people, so that the record shows nobody's scan."""
    predictions, pictures = explained.sample.predictions, {}
    for target, name in enumerate(predictions.classes):
        among = np.flatnonzero(predictions.predicted == target)
        if count(predictions.subjects[among]) >= _LEAST_SUBJECTS:
            maps = (explained.values[at].clip(0) for at in among)
            pictures[f"called {name}"] = np.asarray(sum(each / (each.max() or 1) for each in maps))
    for name, picture in (pictures | controls).items():
        plane = fitted(picture.mean(axis=0) if picture.ndim == 3 else picture, _SHOWN_SIZE)
        shades = (plane / (plane.max() or 1)).astype(float).round(2).ravel().tolist()
        yield Curve(kind="mean_map", where=explained.where(picture=name), series={"shade": shades})


@check(of=Explained, measures=[RELEVANCE_MASS])
def structures(explained: Explained, settings: Explanations, seed: int) -> Iterator[Output]:
    """The share of relevance in each structure of the atlas, against its share of the brain."""
    if not explained.spatial:
        raise NotApplicable("it is a check of heatmaps")
    cohort, size = explained.trial.cohort, explained.batches[0].model.size
    for name, region in cohort.structures.items():
        shares = []
        for batch, at, heatmap in explained.each_case(name):
            inside = mask_of(region, batch.cases["image"][at], size)
            maps = heatmap.clip(0), _brain(batch.pixels(at))
            shares.append(
                [
                    each[inside].sum() / (each.sum() or 1) if inside.any() else np.nan
                    for each in maps
                ]
            )
        own, area = np.array(shares).T
        control = None if np.isnan(area).all() else np.nanmean(area)
        yield explained.scores("relevance_mass", own, "share").finding(
            {"structure": name}, control=control
        )
