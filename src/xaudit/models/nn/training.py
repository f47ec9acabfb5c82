"""Adam with early stopping, shared by every network that a recipe trains."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from xaudit.data.arrays import Floats, Ints

History = dict[str, list[float]]  # each series has a value for each epoch


class Examples(NamedTuple):
    inputs: Sequence[np.ndarray]  # an array for each argument of the module
    labels: Ints


class _Performance(NamedTuple):
    loss: float
    accuracy: float


def train(
    module: nn.Module,
    training: Examples,
    validation: Examples,
    *,
    learning_rate: float,
    epochs: int,
    patience: int,
    batch_size: int,
    weight_decay: float = 0.0,
    balanced: bool = False,
    set_mode: Callable[[bool], object] | None = None,
) -> History:
    """Train in place, and leave the weights with the least validation loss, the first included.

    Args:
        module: Gives logits. If it has a `penalty` after a call, that is added to the loss.
        training: The cases to learn from.
        validation: The cases that decide when to stop.
        learning_rate: Adam's.
        epochs: The most passes over the training cases.
        patience: How many epochs in a row may bring no improvement.
        batch_size: The most cases in one step.
        weight_decay: Adam's.
        balanced: Whether each class gets the same total weight in the loss.
        set_mode: Switches training mode on or off, in place of `module.train`.
    """
    trainable = [weight for weight in module.parameters() if weight.requires_grad]
    optimiser = torch.optim.Adam(trainable, learning_rate, weight_decay=weight_decay)
    if set_mode is None:
        set_mode = module.train
    counts = np.bincount(training.labels, minlength=validation.labels.max() + 1)
    class_weights = counts.mean() / counts.clip(1) if balanced else np.ones(len(counts))

    def learn() -> _Performance:
        set_mode(True)
        return _run_epoch(module, training, class_weights, batch_size, optimiser)

    def validate() -> _Performance:
        set_mode(False)
        return _run_epoch(module, validation, class_weights, batch_size, optimiser=None)

    history: History = {
        "loss": [],
        "accuracy": [],
        "validation_loss": [],
        "validation_accuracy": [],
    }
    with torch.inference_mode(False):
        least_loss = validate().loss
        best_state = copy.deepcopy(module.state_dict())
        epochs_since_best = 0
        while len(history["loss"]) < epochs and epochs_since_best < patience:
            learned = learn()
            validated = validate()
            history["loss"].append(learned.loss)
            history["accuracy"].append(learned.accuracy)
            history["validation_loss"].append(validated.loss)
            history["validation_accuracy"].append(validated.accuracy)
            epochs_since_best += 1
            if validated.loss < least_loss:
                least_loss = validated.loss
                best_state = copy.deepcopy(module.state_dict())
                epochs_since_best = 0
        module.load_state_dict(best_state)
    return history


def _run_epoch(
    module: nn.Module,
    examples: Examples,
    class_weights: Floats,
    batch_size: int,
    optimiser: torch.optim.Optimizer | None,
) -> _Performance:
    """One pass over the cases. With an optimiser, they are shuffled and learned from."""
    device = next(module.parameters()).device
    cases = len(examples.labels)
    order = np.arange(cases) if optimiser is None else torch.randperm(cases).numpy()

    def floats(array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=device)

    total_loss = 0.0
    correct = 0
    # Batches of nearly equal size leave no lone case at the end, which a batch norm cannot take.
    for rows in np.array_split(order, math.ceil(cases / batch_size)):
        labels = examples.labels[rows]
        targets = torch.tensor(labels, device=device)
        with torch.set_grad_enabled(optimiser is not None):
            logits = module(*(floats(array[rows]) for array in examples.inputs))
            losses = functional.cross_entropy(logits, targets, reduction="none")
            loss = (losses * floats(class_weights[labels])).mean()
        if optimiser is not None:
            optimiser.zero_grad()
            (loss + getattr(module, "penalty", 0)).backward()
            optimiser.step()
        total_loss += loss.item() * len(rows)
        correct += int(torch.count_nonzero(logits.argmax(dim=1) == targets))
    return _Performance(loss=total_loss / cases, accuracy=correct / cases)
