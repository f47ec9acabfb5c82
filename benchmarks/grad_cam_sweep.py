"""Whether default Grad-CAM finds a planted signal, on each of many architectures.

Names given as arguments choose the architectures whose own names contain them.
"""

import sys
import warnings
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import torch
from architectures import ARCHITECTURES, Architecture
from sklearn.linear_model import LogisticRegression
from timing import Row, show
from torch import nn

import xaudit
from xaudit.evaluation.intervals import Undefined
from xaudit.models.adapters.objects import runnable
from xaudit.models.nn.seeding import seeded
from xaudit.models.nn.tracing import CONVOLUTIONS
from xaudit.xai_validation.attribution import Attribution, Batch, Explainer
from xaudit.xai_validation.explainers.grad_cam import grad_cam
from xaudit.xai_validation.explainers.registry import EXPLAINERS

TRAINING_SCANS = 24
TRAINING_STEPS = 30
TEST_SCANS = 16  # half of them hold the signal
LEAST_HITS = 0.75
SIDE_OF_BOX = {2: 32, 3: 16}  # by the number of axes
MARGIN = (
    0.75  # of that side; a strided convolution's cells lie half a cell from where they are drawn
)
BATCH_NORMS = (nn.BatchNorm2d, nn.BatchNorm3d)
MEAN = 0.5
STD = 0.25


class Scans(NamedTuple):
    images: np.ndarray
    labels: np.ndarray
    near_signal: np.ndarray  # the signal's box with its margin


class Outcome(NamedTuple):
    layers: str
    accuracy: float
    hits: float = 0.0
    chance: float = 0.0  # the share of the image that counts as a hit
    refusal: str | None = None

    @property
    def verdict(self) -> str:
        if self.refusal:
            return f"refused: {self.refusal}"
        return "found" if self.hits >= LEAST_HITS else "missed"


def planted_scans(count: int, architecture: Architecture, seed: int) -> Scans:
    """Grey noise. Every other scan has a box of bright stripes, so far out that the centre is no hit.

    Boxes lie on a grid of their own size, since an untrained network that cuts an image into
    patches does not know a shifted box again.
    """
    rng = np.random.default_rng(seed)
    size = np.array(architecture.size)
    side = SIDE_OF_BOX[len(size)]
    margin = int(side * MARGIN)
    corners = side * np.array(list(np.ndindex(*size // side)))
    is_central = (np.abs(corners + side / 2 - size / 2) <= side / 2 + margin).all(axis=1)

    images = rng.uniform(0.35, 0.45, (count, 1, *size)).astype(np.float32)
    labels = np.arange(count) % 2
    near_signal = np.zeros((count, *size), bool)
    for case in np.flatnonzero(labels):
        corner = rng.choice(corners[~is_central])
        box = [slice(start, start + side) for start in corner]
        widened = [slice(max(start - margin, 0), start + side + margin) for start in corner]
        images[case, 0, *box] += 0.5 * (np.arange(side) % 2)
        near_signal[case, *widened] = True
    return Scans(images.repeat(architecture.channels, axis=1), labels, near_signal)


def is_keras(model: Any) -> bool:
    return hasattr(model, "compile_from_config")


def as_taken(model: Any, images: np.ndarray) -> torch.Tensor:
    batch = (torch.tensor(images) - MEAN) / STD
    return batch.movedim(1, -1) if is_keras(model) else batch


def needs_training(model: Any) -> bool:
    """In untrained depthwise convolutions with batch norms, the signal fades."""
    if is_keras(model):
        return any(type(layer).__name__ == "DepthwiseConv2D" for layer in model.layers)
    has_batch_norms = any(isinstance(layer, BATCH_NORMS) for layer in model.modules())
    return has_batch_norms and any(
        isinstance(layer, CONVOLUTIONS) and layer.groups == layer.in_channels > 1
        for layer in model.modules()
    )


def train(model: Any, scans: Scans) -> None:
    """A few steps of Adam. The batch norms then take the statistics of one larger batch."""

    def log_probabilities(images: torch.Tensor) -> torch.Tensor:
        if is_keras(model):
            return model(images, training=True).clamp(min=1e-7).log()
        output = model.train()(images)
        return getattr(output, "logits", output).log_softmax(1)

    images = as_taken(model, scans.images)
    labels = torch.tensor(scans.labels)
    optimiser = torch.optim.Adam(model.parameters(), 1e-3)
    for step in range(TRAINING_STEPS):
        rows = (torch.arange(4) + 4 * step) % len(images)
        optimiser.zero_grad()
        nn.functional.nll_loss(log_probabilities(images[rows]), labels[rows]).backward()
        optimiser.step()

    for layer in model.layers if is_keras(model) else model.modules():
        if hasattr(layer, "momentum"):
            layer.momentum = 0.0 if is_keras(model) else 1.0  # each counts it the other way
    with torch.no_grad():
        log_probabilities(images[:8])


@torch.no_grad()
def fit_heads(model: Any, scans: Scans) -> None:
    """Fit each layer of two outputs by logistic regression. The other layers stay as they are."""
    module = runnable(model).eval()
    features: dict[nn.Module, list[torch.Tensor]] = {}

    def keep_input(layer: nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        features.setdefault(layer, []).append(inputs[0].flatten(1))

    heads = [layer for layer in module.modules() if is_head(layer)]
    hooks = [head.register_forward_pre_hook(keep_input) for head in heads]
    for batch in as_taken(model, scans.images).split(4):
        module(batch)
    for hook in hooks:
        hook.remove()

    for head, batches in features.items():
        values = torch.cat(batches).double().numpy()
        # Grad-CAM cannot see evidence that lies in a bias. Weights that are at right angles to
        # the mean features need none.
        centre = values.mean(axis=0)
        values -= np.outer(values @ centre, centre) / (centre @ centre)
        scale = values.std(axis=0).mean()
        regression = LogisticRegression(C=0.1, fit_intercept=False)
        weights = regression.fit(values / scale, scans.labels).coef_[0] / scale
        by_class = torch.tensor(np.stack([-weights, weights]) / 2)
        if is_keras(model):
            head.kernel.copy_(by_class.T.reshape(head.kernel.shape))
        else:
            head.weight.copy_(by_class.reshape(head.weight.shape))
        head.bias.zero_()


def is_head(layer: nn.Module) -> bool:
    bias = getattr(layer, "bias", None)
    return isinstance(bias, torch.Tensor) and bias.shape == (2,)


def responsive_model(architecture: Architecture) -> Any:
    with seeded(0):
        model = architecture.build()
        scans = planted_scans(TRAINING_SCANS, architecture, seed=1)
        if needs_training(model):
            train(model, scans)
    fit_heads(model, scans)
    return model


def audited_batch(model: Any, scans: Scans) -> Batch:
    """What an audit hands to its explainers. The checks of explanations are left out."""
    batches = []

    def keep(batch: Batch) -> Attribution:
        batches.append(batch)
        raise Undefined("only the batch is wanted")

    with patch.dict(EXPLAINERS, keep=Explainer("keep", "", keep)):
        xaudit.audit(
            model,
            scans.images,
            scans.labels,
            image={"size": scans.images.shape[2:], "mean": MEAN, "std": STD},
            output=None if is_keras(model) else "logits",
            explainers=["keep"],
            evaluation={"resamples": 200, "noise": []},
            cache=False,
        )
    return batches[0]


def try_grad_cam(model: Any, architecture: Architecture) -> Outcome:
    """Every scan with the signal is explained toward that class, whatever the network calls it."""
    scans = planted_scans(TEST_SCANS, architecture, seed=2)
    batch = audited_batch(model, scans)
    rows = batch.rows - 1
    accuracy = float(np.mean(batch.targets == scans.labels[rows]))
    with_signal = batch.take(scans.labels[rows] == 1)
    with_signal.targets[:] = 1
    try:
        attribution = grad_cam.explain(with_signal)
    except Undefined as refusal:
        return Outcome("", accuracy, refusal=str(refusal))

    near_signal = scans.near_signal[with_signal.rows - 1]
    hits = [
        heatmap.max() > 0 and near[heatmap == heatmap.max()].all()
        for heatmap, near in zip(attribution.values, near_signal, strict=True)
    ]
    return Outcome(", ".join(attribution.layers), accuracy, np.mean(hits), near_signal.mean())


def row_of(architecture: Architecture, outcome: Outcome) -> Row:
    return {
        "input": " × ".join(map(str, architecture.size)),
        "layer": outcome.layers,
        "accuracy": f"{outcome.accuracy:.2f}",
        "hits": f"{outcome.hits:.2f}",
        "chance": f"{outcome.chance:.2f}",
        "verdict": outcome.verdict,
    }


def main(parts: list[str]) -> None:
    warnings.simplefilter("ignore")
    rows = {}
    for name, architecture in ARCHITECTURES.items():
        if parts and not any(part in name for part in parts):
            continue
        outcome = try_grad_cam(responsive_model(architecture), architecture)
        rows[name] = row_of(architecture, outcome)
        print(name, *rows[name].values(), sep=", ", file=sys.stderr, flush=True)
    found = sum(row["verdict"] == "found" for row in rows.values())
    show(f"Default Grad-CAM found the signal on {found} of {len(rows)} architectures", rows)


if __name__ == "__main__":
    main(sys.argv[1:])
