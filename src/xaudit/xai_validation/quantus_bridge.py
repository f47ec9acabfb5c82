"""Any Quantus metric, as a score for each case of a batch."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from math import prod
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from scipy.integrate import trapezoid
from torch import Tensor, nn

from xaudit.data.arrays import Floats, Ints, Mask, column_of
from xaudit.data.images.scan import IMAGE, prepared
from xaudit.errors import InputError, suggest
from xaudit.evaluation.intervals import Undefined
from xaudit.models.model import Model
from xaudit.models.nn.fast_copy import plain_copy
from xaudit.models.nn.seeding import seeded
from xaudit.xai_validation.attribution import Batch, Explainer

QuantusMetric = Any  # Quantus ships no types

# The metrics that cannot score a case of an audit, and why.
_UNSUITED = {
    "Focus": "it takes mosaics of four images of different classes, and no single scan",
    "InputInvariance": "it rebuilds the model's first layer, and so does not test the model given",
    "SensitivityN": "it correlates across the cases, and gives no score for any one of them",
}
_OF_FLAT_IMAGES = ("IROF", "ROAD")
_OF_IMAGES = ("Continuity", "Infidelity")
_OF_LAYERS = ("MPRT", "SmoothMPRT", "EfficientMPRT", "RelativeRepresentationStability")
_COUNTS_OF_INPUTS = ("subset_size", "k")  # options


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
    if name in _UNSUITED:
        raise InputError(f"Quantus's {name} cannot be used: {_UNSUITED[name]}. Remove it.")
    if name == "NonSensitivity" and options.get("features_in_step", 1) != 1:
        raise InputError("Quantus's NonSensitivity works only with `features_in_step = 1`.")
    options = {**options, "disable_warnings": True, "return_aggregate": False}
    try:
        metric: QuantusMetric = classes[name](**options)
    except Exception as error:
        raise InputError(f"Quantus refuses the options of '{name}': {error}") from error

    if name == "IROF":
        metric.perturb_func = partial(_mask_every_channel, metric.perturb_func)
    elif name == "ROAD":
        metric.perturb_func = partial(_impute_whole_pixels, metric.perturb_func)
    elif name == "SmoothMPRT":
        metric.explain_smooth_batch_numpy = partial(_smoothed, metric)
    return metric


def require_fitting_input(metric: QuantusMetric, model: Model) -> None:
    """Raises `Undefined` if the metric is made for another kind of input."""
    name = type(metric).__name__
    shape = (len(model.features),) if model.view is None else model.size
    if name in _OF_FLAT_IMAGES and len(shape) != 2:
        raise Undefined("this metric of Quantus takes only flat images")
    if name in _OF_IMAGES and model.view is None:
        raise Undefined("this metric of Quantus takes only images")
    network = model.network
    if name in _OF_LAYERS and (network is None or network.stand_in or not network.differentiable):
        raise Undefined("this metric of Quantus needs the layers of a network")
    for option in _COUNTS_OF_INPUTS:
        if getattr(metric, option, 0) >= prod(shape):
            raise Undefined(f"its `{option}` must be below the number of inputs, {prod(shape):,}")


def _mask_every_channel(perturb: Callable[..., Floats], arr: Floats, mask: Mask) -> Floats:
    """IROF's mask has one channel, whatever the image has."""
    return perturb(arr=arr, mask=np.broadcast_to(mask, arr.shape))


def _impute_whole_pixels(perturb: Callable[..., Floats], arr: Floats, indices: Ints) -> Floats:
    """ROAD ranks each channel of a pixel on its own, but its imputation takes pixels."""
    pixels = pd.unique(indices % arr[0].size)
    return perturb(arr=arr, indices=pixels[: len(indices) // len(arr)])


def _smoothed(
    metric: QuantusMetric, model: nn.Module, x_batch: Floats, y_batch: Ints, std: Floats, **_: Any
) -> Floats:
    """SmoothMPRT's mean over noisy inputs. Left alone, it would call an explainer of its own."""
    total = metric.explain_func(model, x_batch, y_batch)
    for _draw in range(metric.nr_samples - 1):
        noisy = np.random.normal(x_batch, std)
        total = total + metric.explain_func(model, noisy, y_batch)
    return total / metric.nr_samples


def evaluate(
    metric: QuantusMetric, explainer: Explainer, batch: Batch, values: Floats, regions: Mask | None
) -> list[float]:
    """A score for each case, from its attributions and, for localisation, its region.

    Quantus wants an axis of channels in every array, also in those of a table.
    """

    def explain(model: _Classifier, inputs: np.ndarray, targets: np.ndarray, **_: Any) -> Floats:
        altered = replace(
            model.as_batch(np.asarray(inputs, np.float32)), targets=np.asarray(targets)
        )
        if explainer.reads != "native":
            return explainer.explain(altered).values[:, None]
        # It may be built around the user's own module, and so would never see another.
        with model.weights_lent():
            return explainer.explain(altered.with_model(batch.model)).values[:, None]

    if batch.model.view is None:
        inputs = batch.cases.to_numpy(np.float32)[:, None]
    else:
        inputs = np.stack([batch.pixels(position) for position in range(len(batch))])
    if type(metric).__name__ == "ROAD":
        metric.a_size = inputs[0].size  # its percentages are of all channels
    elif type(metric).__name__ == "RandomLogit":
        metric.num_classes = batch.model.class_count  # it assumes those of ImageNet
    with seeded(batch.seed), _calling_quantus():
        scores = metric(
            model=_Classifier(batch, as_built=explainer.reads == "native"),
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

    if len(batch) == 1:
        raise Undefined("this metric of Quantus gives no score for a single case")

    # The metric gave one figure for all, so each case is put to it alone.
    alone = []
    for position in range(len(batch)):
        case = slice(position, position + 1)
        region = None if regions is None else regions[case]
        alone += evaluate(metric, explainer, batch.take(case), values[case], region)
    return alone


@contextmanager
def _calling_quantus() -> Iterator[None]:
    """Without its warnings, and with the `trapz` that it calls and that NumPy 2.4 has dropped."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            patch.object(np, "trapz", trapezoid, create=True),
        ):
            yield
    except AssertionError as refusal:  # their messages hold shapes and options, but no data
        raise Undefined(f"Quantus refuses: {refusal}".rstrip(". ")) from refusal


def _mean(score: Any) -> float:
    """A case's score can be a number, a curve, or a dict of the points on a curve."""
    if isinstance(score, dict):
        score = list(score.values())
    return float(np.mean(score))


class _Classifier(nn.Module):
    """The model as Quantus takes one. Quantus makes a deep copy, to scramble its weights."""

    def __init__(self, batch: Batch, *, as_built: bool) -> None:
        """`as_built` keeps every layer of the user's, so that the weights can be lent to theirs."""
        super().__init__()
        self.original = lambda: batch  # behind a function, which a deep copy leaves alone
        self.module = None
        network = batch.model.network
        if network is not None and not network.stand_in:
            self.module = network.ready(batch.cases)
            if as_built and network.differentiable:
                example = network.as_taken(network.tensors(batch.cases[:1]))
                self.module = plain_copy(network.module, example)
        # If its last module were a softmax, Quantus would take the output for probabilities.
        self.last = nn.Identity().eval()
        self.training = False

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

    @contextmanager
    def weights_lent(self) -> Iterator[None]:
        """The user's own module has the weights of this copy inside, and its own afterwards."""
        network = self.original().model.network
        if network is None or not isinstance(self.module, nn.Module):
            yield
            return
        ours = dict(chain(self.module.named_parameters(), self.module.named_buffers()))
        theirs = dict(chain(network.module.named_parameters(), network.module.named_buffers()))
        originals = {name: tensor.data for name, tensor in theirs.items()}
        try:
            for name, tensor in theirs.items():
                tensor.data = ours[name].data.to(tensor)
            yield
        finally:
            for name, tensor in theirs.items():
                tensor.data = originals[name]

    def _with_these_weights(self, model: Model) -> Model:
        if model.network is None or not isinstance(self.module, nn.Module):
            return model
        network = replace(model.network, module=self.module, fast=self.module)
        return replace(
            model, native=self.module, call=network.predict, make_network=lambda: network
        )
