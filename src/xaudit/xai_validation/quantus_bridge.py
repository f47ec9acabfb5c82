"""Any Quantus metric, as a score for each case."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaudit.data.images.scan import IMAGE, Scan, column_of
from xaudit.data.regions.region import mask_of
from xaudit.errors import InputError, suggest
from xaudit.evaluation.check import Output
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.training import seeded
from xaudit.record.measures.explanations import from_quantus
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.explained import CaseScores, Explained
from xaudit.xai_validation.settings import Explanations


def make_metric(name: str, options: Mapping[str, Any]) -> Any:
    try:
        import quantus
    except ImportError as error:
        raise InputError(
            f"Quantus cannot be imported: {error}. Its OpenCV needs libGL (libgl1)."
        ) from error
    known = {
        each.__name__: each for kind in quantus.AVAILABLE_METRICS.values() for each in kind.values()
    }
    if name not in known:
        raise InputError(f"Quantus has no metric '{name}'. {suggest(name, known)}")
    try:
        return known[name](**{**options, "disable_warnings": True, "return_aggregate": False})
    except Exception as error:
        raise InputError(f"Quantus refuses the options of '{name}': {error}") from error


class _Classifier(nn.Module):
    """The model as Quantus takes one. Quantus copies it to scramble the weights."""

    def __init__(self, batch: Batch) -> None:
        super().__init__()
        network = batch.model.network
        self.original = lambda: batch  # a function is not copied
        self.module = network.ready(batch.cases) if network and not network.stand_in else None
        self.eval()

    def batch(self, inputs: np.ndarray) -> Batch:
        batch = self.original()
        model, network = batch.model, batch.model.network
        if network and isinstance(self.module, nn.Module):
            own = replace(network, module=self.module, fast=self.module)
            model = replace(model, native=self.module, call=own.predict, make_network=lambda: own)
        if model.view:
            return batch.on(pd.DataFrame({IMAGE: column_of(map(Scan, inputs))}), model)
        return batch.on(pd.DataFrame(inputs[:, 0], columns=batch.cases.columns), model)

    def forward(self, inputs: Tensor) -> Tensor:
        batch = self.batch(inputs.detach().cpu().numpy())
        return torch.tensor(batch.model.predict(batch.cases)).clamp(min=batch.model.floor).log()


def _evaluate(
    metric: Any, few: Explained, batch: Batch, values: np.ndarray, masks: Any
) -> list[float]:
    def explain(
        model: _Classifier, inputs: np.ndarray, targets: np.ndarray, **_: Any
    ) -> np.ndarray:
        again = replace(model.batch(np.asarray(inputs, np.float32)), targets=np.asarray(targets))
        return few.explainer.explain(again).values[:, None]

    if few.spatial:
        inputs = np.stack([batch.pixels(at) for at in range(len(values))])
    else:
        inputs = batch.cases.to_numpy(np.float32)[:, None]
    with seeded(batch.seed), warnings.catch_warnings(action="ignore"):
        scores = metric(
            model=_Classifier(batch), x_batch=inputs, y_batch=batch.targets, a_batch=values[:, None].copy(),
            s_batch=masks, channel_first=True, explain_func=explain, device="cpu",
        )  # fmt: skip
    if isinstance(scores, dict):  # by layer or by step
        scores = np.reshape(list(scores.values()), (len(scores), -1)).T
    if len(scores) != len(values):  # one figure for all, so ask for each case's own
        return [
            _evaluate(
                metric,
                few,
                batch.take(slice(at, at + 1)),
                values[[at]],
                None if masks is None else masks[[at]],
            )[0]
            for at in range(len(values))
        ]
    return [
        float(np.mean(list(each.values()) if isinstance(each, dict) else each)) for each in scores
    ]


def check(
    name: str, explained: Explained, settings: Explanations, seed: int
) -> Iterator[Output | CaseScores]:
    few, metric = explained.few(settings.costly, seed), make_metric(name, settings.quantus[name])
    cohort, dtypes = few.trial.cohort, few.inputs.dtypes
    if len(dtypes) > 1 if few.spatial else not all(map(pd.api.types.is_numeric_dtype, dtypes)):
        raise Undefined("Quantus takes one image or one table of numbers, and no other input")
    located = metric.evaluation_category.name == "LOCALISATION"
    if located and (cohort.regions is None or not few.spatial):
        raise Undefined("it needs a heatmap and regions")
    values, start = np.full(len(few), np.nan), 0
    for batch, attribution in few.track(name, few.folds):
        maps, masks = attribution.values, None
        usable = np.ptp(maps.reshape(len(maps), -1), axis=1) > 0
        if located and cohort.regions is not None:
            regions = cohort.regions[few.sample.predictions.cases[start : start + len(maps)]]
            masks = np.array(
                [
                    mask_of(*pair, batch.model.size)
                    for pair in zip(regions, batch.cases[IMAGE], strict=True)
                ]
            )
            present = masks.reshape(len(maps), -1).any(axis=1)
            values[start + np.flatnonzero(present & ~usable)] = 0  # Quantus would score a hit
            usable &= present
            masks = masks[usable, None].astype(np.float32)
        if usable.any():
            values[start + np.flatnonzero(usable)] = _evaluate(
                metric, few, batch.take(usable), maps[usable], masks
            )
        start += len(maps)
    scores = few.scores(from_quantus(name), np.where(np.isfinite(values), values, np.nan))
    lacking = int(np.isnan(scores.values).sum())
    note = f"{metric.score_direction.name.lower()} is better"
    note += f"; {lacking} of {len(few)} cases have no score" if lacking else ""
    yield scores.finding(method="quantus, subject bootstrap", note=note)
    yield scores
