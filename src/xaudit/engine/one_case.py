"""A page about one case, for a clinician."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.cohort import Cohort
from xaudit.data.images.ventricles import find_ventricles
from xaudit.data.splits import Fold
from xaudit.engine.candidates import Candidate
from xaudit.engine.inputs.input_file import Places
from xaudit.engine.job import Job
from xaudit.engine.prepare import prepare
from xaudit.engine.spec import Spec
from xaudit.errors import InputError, UnknownGeometry, about_model, suggest
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.protocols.trial import predictions_of
from xaudit.models import runtime
from xaudit.models.capabilities import HasStandIn, ShowsVentricles
from xaudit.record.finding import as_text
from xaudit.reports.case import Case, page
from xaudit.reports.render import html
from xaudit.xai_validation.attribution import Attribution, Batch
from xaudit.xai_validation.explained import background_of
from xaudit.xai_validation.explainers.registry import EXPLAINERS
from xaudit.xai_validation.perturbation.table_masking import Masker


def case_page(spec: Spec, places: Places, row: int, model: str | None) -> str:
    """The HTML page for a data row of the main table, under the named or the first model."""
    name = model or next(iter(spec.models))
    if name not in spec.models:
        raise InputError(f"The spec has no model '{name}'. {suggest(name, spec.models)}")
    with runtime.using(runtime.Runtime(spec.device, spec.precision)):
        job = prepare(spec, places)
        position = _position_of(job, row)
        with about_model(name):
            try:
                case = _explained(job, job.candidates[name], position)
            except Undefined as why:
                raise InputError(f"the case cannot be explained: {why}.") from why
    return html.render(page(case))


def _position_of(job: Job, row: int) -> int:
    """Where the row is in the cohort. Of a volume that gives several slices, the middle one."""
    in_main_table = ~job.cohort.sources.isin(list(job.spec.cohorts))
    positions = np.flatnonzero(in_main_table & (job.cohort.rows == row))
    if not len(positions):
        raise InputError(
            f"Data row {row} is not a case of this audit. Rows count from 1, under the header."
        )
    return int(positions[len(positions) // 2])


def _fold_without(job: Job, candidate: Candidate, position: int) -> tuple[int, Fold]:
    """The fold that holds the case out or, where none does, everyone but its subject."""
    for design in job.designs:
        for number, fold in enumerate(candidate.folds(design)):
            if position in fold.test:
                return number, fold
    first = job.designs[0].folds[0]
    is_other_subject = job.cohort.subjects != job.cohort.subjects[position]
    fold = Fold(
        train=first.train[is_other_subject[first.train]],
        test=np.array([position]),
        tune=first.tune[is_other_subject[first.tune]],
    )
    return 0, fold


def _explained(job: Job, candidate: Candidate, position: int) -> Case:
    cohort = job.cohort
    spec = job.spec
    fold_number, fold = _fold_without(job, candidate, position)
    fit = candidate.fit(cohort, fold)
    inputs = cohort.inputs.iloc[[position]]
    scores = fit.model.predict(inputs)
    alone = replace(fit, fold=Fold(train=fold.train, test=np.array([position])))
    stated_threshold = spec.evaluation_of(candidate.name).threshold
    prediction = predictions_of(cohort, [alone], scores, stated_threshold)
    predicted = prediction.predicted

    background = background_of(fit, spec.explanations, spec.seed, fold_number)
    seed = seeds.derive(spec.seed, "explain", fold_number)
    batch = Batch(
        fit=fit,
        masker=Masker(fit.model, inputs, background),
        targets=predicted,
        rows=cohort.rows[[position]],
        seed=seed,
        explainer_seed=seed,
        settings=spec.explanations,
    )
    explainers = {each.name: each for each in candidate.explainers if each.per_case}
    if fit.model.view is None:  # the page of a table always shows Shapley values
        explainers.setdefault("shap", EXPLAINERS["shap"])
    attributions = {name: explainer.explain(batch) for name, explainer in explainers.items()}

    shapley = {}
    if "shap" in attributions:
        values = attributions["shap"].values[0].tolist()
        shapley = dict(zip(fit.model.features, values, strict=True))
    origin = "The model was taken as given."
    if candidate.trainer:
        origin = "The model was trained without this person."
    case = Case(
        row=int(cohort.rows[position]),
        model=candidate.name,
        origin=origin,
        probabilities=dict(zip(cohort.classes, scores[0].tolist(), strict=True)),
        predicted=cohort.classes[predicted[0]],
        values={name: _shown(column.iloc[position]) for name, column in cohort.table.items()},
        shapley=shapley,
        threshold=prediction.threshold if prediction.binary else None,
        margins=fit.model.margins,
    )
    if fit.model.view is None:
        return case
    return _with_scan(case, cohort, position, batch, attributions)


def _shown(value: Any) -> str:
    if pd.isna(value):
        return "missing"
    if isinstance(value, float):
        return f"{value:.4g}"
    return as_text(value)


def _with_scan(
    case: Case, cohort: Cohort, position: int, batch: Batch, attributions: dict[str, Attribution]
) -> Case:
    assert cohort.scans is not None
    model = batch.model
    scan = batch.pixels(0).mean(axis=0)
    heatmaps = {name: each.values[0] for name, each in attributions.items() if each.spatial}
    plane = _plane_to_show(next(iter(heatmaps.values()), scan))

    region = None
    if cohort.regions is not None and cohort.regions[position]:
        with suppress(UnknownGeometry):  # no outline is better than one in the wrong place
            region = model.image.mask(cohort.regions[position], cohort.scans[position])[plane]
    ventricles = None
    if isinstance(model.native, ShowsVentricles) and model.native.shows_ventricles:
        ventricles = find_ventricles(scan[plane])
    return replace(
        case,
        scan=scan[plane],
        heatmaps={name: heatmap[plane] for name, heatmap in heatmaps.items()},
        region=region,
        ventricles=ventricles,
        stand_in=isinstance(model.native, HasStandIn),
    )


def _plane_to_show(heatmap: np.ndarray) -> int | slice:
    """All of a picture or, of a volume, the slice where the heatmap is strongest."""
    if heatmap.ndim == 2:
        return slice(None)
    return int(heatmap.clip(0).sum(axis=(1, 2)).argmax())
