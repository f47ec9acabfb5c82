"""Any Quantus metric, as a score for each case of a batch."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaudit.data.arrays import Floats, Mask, column_of
from xaudit.data.images.scan import IMAGE, prepared
from xaudit.errors import InputError, suggest
from xaudit.models.model import Model
from xaudit.models.nn.seeding import seeded
from xaudit.xai_validation.attribution import Batch, Explainer

QuantusMetric = Any  # Quantus ships no types


def make_metric(name: str, options: Mapping[str, Any]) -> QuantusMetric:
    """The metric whose class has this name, set to give a score for each case."""
    try:
        import quantus
    except ImportError as error:
        raise InputError(
            f"Quantus cannot be imported: {error}. Its OpenCV needs libGL (libgl1)."
        ) from error
    classes = {
        metric.__name__: metric
        for category in quantus.AVAILABLE_METRICS.values()
        for metric in category.values()
    }
    if name not in classes:
        raise InputError(f"Quantus has no metric '{name}'. {suggest(name, classes)}")
    options = {**options, "disable_warnings": True, "return_aggregate": False}
    try:
        return classes[name](**options)
    except Exception as error:
        raise InputError(f"Quantus refuses the options of '{name}': {error}") from error


def evaluate(
    metric: QuantusMetric, explainer: Explainer, batch: Batch, values: Floats, regions: Mask | None
) -> list[float]:
    """A score for each case, from its attributions and, for localisation, its region.

    Quantus wants an axis of channels in every array, also in those of a table.
    """

    def explain(model: _Classifier, inputs: np.ndarray, targets: np.ndarray, **_: Any) -> Floats:
        altered = model.as_batch(np.asarray(inputs, np.float32))
        return explainer.explain(replace(altered, targets=np.asarray(targets))).values[:, None]

    if batch.model.view is None:
        inputs = batch.cases.to_numpy(np.float32)[:, None]
    else:
        inputs = np.stack([batch.pixels(position) for position in range(len(batch))])
    with seeded(batch.seed), warnings.catch_warnings(action="ignore"):
        scores = metric(
            model=_Classifier(batch),
            x_batch=inputs,
            y_batch=batch.targets,
            a_batch=values[:, None].copy(),
            s_batch=None if regions is None else regions[:, None].astype(np.float32),
            channel_first=True,
            explain_func=explain,
            device="cpu",
        )
    if isinstance(scores, dict):  # by layer or by step, each with a score for every case
        scores = np.reshape(list(scores.values()), (len(scores), -1)).T
    if len(scores) == len(batch):
        return [_mean(score) for score in scores]

    # The metric gave one figure for all, so each case is put to it alone.
    alone = []
    for position in range(len(batch)):
        case = slice(position, position + 1)
        region = None if regions is None else regions[case]
        alone += evaluate(metric, explainer, batch.take(case), values[case], region)
    return alone


def _mean(score: Any) -> float:
    """A case's score can be a number, a curve, or a dict of the points on a curve."""
    if isinstance(score, dict):
        score = list(score.values())
    return float(np.mean(score))


class _Classifier(nn.Module):
    """The model as Quantus takes one. Quantus makes a deep copy, to scramble its weights."""

    def __init__(self, batch: Batch) -> None:
        super().__init__()
        self.original = lambda: batch  # behind a function, which a deep copy leaves alone
        self.module = None
        network = batch.model.network
        if network is not None and not network.stand_in:
            self.module = network.ready(batch.cases)
        self.eval()

    def forward(self, inputs: Tensor) -> Tensor:
        """Log-probabilities, which Quantus's softmax turns back into the model's own."""
        batch = self.as_batch(inputs.detach().cpu().numpy())
        probabilities = torch.tensor(batch.model.predict(batch.cases))
        return probabilities.clamp(min=batch.model.floor).log()

    def as_batch(self, inputs: np.ndarray) -> Batch:
        """Inputs that Quantus has altered, for the weights that this copy has."""
        batch = self.original()
        if batch.model.view is None:
            cases = pd.DataFrame(inputs[:, 0], columns=batch.cases.columns)
        else:
            cases = pd.DataFrame({IMAGE: column_of(map(prepared, inputs))})
        return batch.with_cases(cases).with_model(self._with_these_weights(batch.model))

    def _with_these_weights(self, model: Model) -> Model:
        if model.network is None or not isinstance(self.module, nn.Module):
            return model
        network = replace(model.network, module=self.module, fast=self.module)
        return replace(
            model, native=self.module, call=network.predict, make_network=lambda: network
        )
