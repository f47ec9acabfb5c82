"""Adam with early stopping, shared by every network that a recipe trains."""

import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from xaudit.data.cohort import Ints

History = dict[str, list[float]]
Examples = tuple[Sequence[Any], Ints]  # an array for each argument of the module, and the classes
_GENERATOR = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For code that draws from the global generators, which are left as they were."""
    with _GENERATOR, torch.random.fork_rng():
        state = np.random.get_state()
        try:
            np.random.seed(seed)
            torch.manual_seed(seed)
            yield
        finally:
            np.random.set_state(state)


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
    """Leaves the module with the weights that had the lowest validation loss, its first included."""
    trainable = [weight for weight in module.parameters() if weight.requires_grad]
    device, set_mode = trainable[0].device, set_mode or module.train
    optimiser = torch.optim.Adam(trainable, learning_rate, weight_decay=weight_decay)
    counts = np.bincount(training[1], minlength=validation[1].max() + 1)
    weights = counts.mean() / counts.clip(1) if balanced else np.ones(len(counts))

    def epoch(examples: Examples, learning: bool) -> tuple[float, float]:
        inputs, classes = examples
        order = torch.randperm(len(classes)).numpy() if learning else np.arange(len(classes))
        set_mode(learning)
        total, right = 0.0, 0
        for rows in np.array_split(order, -(-len(order) // batch_size)):
            with torch.set_grad_enabled(learning):
                logits = module(*(_tensor(each[rows], device) for each in inputs))
                truth = torch.tensor(classes[rows], device=device)
                losses = functional.cross_entropy(logits, truth, reduction="none")
                loss = (losses * _tensor(weights[classes[rows]], device)).mean()
            if learning:
                optimiser.zero_grad()
                (loss + getattr(module, "penalty", 0)).backward()
                optimiser.step()
            total, right = (
                total + loss.item() * len(rows),
                right + int((logits.argmax(1) == truth).sum()),
            )
        return total / len(order), right / len(order)

    history: History = {
        name: [] for name in ("loss", "accuracy", "validation_loss", "validation_accuracy")
    }
    with torch.inference_mode(False):
        least, best, waited = epoch(validation, False)[0], copy.deepcopy(module.state_dict()), 0
        while len(history["loss"]) < epochs and waited < patience:
            for series, value in zip(
                history.values(), epoch(training, True) + epoch(validation, False), strict=True
            ):
                series.append(value)
            waited += 1
            if history["validation_loss"][-1] < least:
                least, best, waited = (
                    history["validation_loss"][-1],
                    copy.deepcopy(module.state_dict()),
                    0,
                )
        module.load_state_dict(best)
    return history


def _tensor(array: Any, device: torch.device) -> Tensor:
    return torch.tensor(array, dtype=torch.float32, device=device)
