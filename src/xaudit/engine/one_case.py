"""`xaudit.explain`: a page about one case."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from xaudit import seeds
from xaudit.api import opened
from xaudit.data.cohort import Cohort
from xaudit.data.images.ventricles import find_ventricles
from xaudit.data.regions.region import mask_of
from xaudit.data.spec import as_text
from xaudit.data.splits import Fold
from xaudit.engine.candidates import Candidate, about_model
from xaudit.engine.prepare import Places, prepare
from xaudit.engine.result import PathLike
from xaudit.engine.tasks import Job
from xaudit.errors import InputError, suggest
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.protocols.trial import stacked
from xaudit.models import runtime
from xaudit.reports.case import Case, page
from xaudit.reports.render import html
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.explained import background_of
from xaudit.xai_validation.perturbation.table_masking import Masker


def explain(
    spec: PathLike | Mapping[str, Any],
    case: int,
    *,
    model: str | None = None,
    data_folder: PathLike | None = None,
) -> str:
    """The HTML page for the main table's data row `case`, counted from 1. It is patient data."""
    with (
        opened(spec) as (checked, folder, own_modules),
        runtime.using(runtime.Runtime(checked.device, checked.precision)),
    ):
        name = model or next(iter(checked.models))
        if name not in checked.models:
            raise InputError(f"The spec has no model '{name}'. {suggest(name, checked.models)}")
        job, _ = prepare(checked, Places(folder, Path(data_folder or folder), own_modules))
        own = ~job.cohort.sources.isin(list(checked.cohorts))
        if not len(found := np.flatnonzero(own & (job.cohort.rows == case))):
            raise InputError(
                f"Data row {case} is not a case of this audit. Rows count from 1, under the header."
            )
        with about_model(name):
            try:
                return html.render(
                    page(_explained(job, job.candidates[name], found[len(found) // 2]))
                )
            except Undefined as why:
                raise InputError(f"the case cannot be explained: {why}.") from why


def _fold(job: Job, candidate: Candidate, at: int) -> tuple[int, Fold]:
    """The fold that holds the case out or, where none does, everyone but its subject."""
    for design in job.designs:
        for number, fold in enumerate(candidate.folds(design)):
            if at in fold.test:
                return number, fold
    first, others = job.designs[0].folds[0], job.cohort.subjects != job.cohort.subjects[at]
    return 0, Fold(first.train[others[first.train]], np.array([at]), first.tune[others[first.tune]])


def _explained(job: Job, candidate: Candidate, at: int) -> Case:
    cohort, spec, (number, fold) = job.cohort, job.spec, _fold(job, candidate, at)
    fit = candidate.trainer(cohort, fold) if candidate.trainer else candidate.fit(cohort, fold)
    inputs, model = cohort.inputs.iloc[[at]], fit.model
    scores = model.predict(inputs)
    target = stacked(
        cohort, [Fold(fold.train, np.array([at]))], scores, spec.evaluation.threshold
    ).predicted
    masker = Masker(model, inputs, background_of(fit, spec.explanations, spec.seed, number))
    seed = seeds.derive(spec.seed, "explain", number)
    batch = Batch(fit, masker, target, cohort.rows[[at]], seed, seed, spec.explanations)
    found = {each.name: each.explain(batch) for each in candidate.explainers if each.per_case}
    shapley = found["shap"].values[0] if "shap" in found else None
    if shapley is None and model.view is None:
        from xaudit.xai_validation.explainers.shapley import explain as shapley_values

        shapley = shapley_values(batch).values[0]
    case = Case(
        row=int(cohort.rows[at]),
        model=candidate.name,
        origin="The model was trained without this person."
        if candidate.trainer
        else "The model was taken as given.",
        probabilities=dict(zip(cohort.classes, scores[0].tolist(), strict=True)),
        predicted=cohort.classes[target[0]],
        values={name: _shown(column.iloc[at]) for name, column in cohort.table.items()},
        shapley={} if shapley is None else dict(zip(model.features, shapley.tolist(), strict=True)),
    )
    return (
        _with_scan(case, cohort, at, batch, {n: a.values[0] for n, a in found.items() if a.spatial})
        if model.view
        else case
    )


def _shown(value: Any) -> str:
    return (
        "missing"
        if value != value
        else f"{value:.4g}"
        if isinstance(value, float)
        else as_text(value)
    )


def _with_scan(
    case: Case, cohort: Cohort, at: int, batch: Batch, heatmaps: dict[str, np.ndarray]
) -> Case:
    """Of a volume, the slice where the first heatmap is strongest."""
    assert cohort.scans is not None
    scan, model = batch.pixels(0).mean(axis=0), batch.model
    plane: Any = (
        ...
        if scan.ndim == 2
        else next(iter(heatmaps.values()), scan).clip(0).sum(axis=(1, 2)).argmax()
    )
    annotated = cohort.regions is not None and cohort.regions[at]
    return replace(
        case,
        scan=scan[plane],
        heatmaps={name: heatmap[plane] for name, heatmap in heatmaps.items()},
        region=mask_of(annotated, cohort.scans[at], model.size)[plane] if annotated else None,
        ventricles=find_ventricles(scan[plane])
        if getattr(model.native, "shows_ventricles", False)
        else None,
        stand_in=hasattr(model.native, "imitate"),
    )
