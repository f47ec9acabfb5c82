"""A small trained network whose state is plain arrays, so that it can be saved without pickle."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.model_selection import ParameterGrid

from xaudit.data.arrays import Floats, Ints

if TYPE_CHECKING:
    from torch import nn

# The settings that go to `training.train`. All others go to the architecture.
_SCHEDULE = ("learning_rate", "epochs", "patience", "batch_size", "weight_decay", "balanced")
_ROWS_AT_ONCE = 512  # so that the activations stay in the processor's cache


class Encoded(NamedTuple):
    """Cases as rows of numbers, with their classes as running numbers."""

    matrix: Floats
    labels: Ints


class Learner:
    """A network that is trained as it is made.

    Args:
        architecture: A name in `nn.architectures.ARCHITECTURES`.
        settings: The arguments of that architecture, and those of `nn.training.train`.
        training: The cases to learn from.
        validation: The cases on which it stops early.
        seed: For the first weights, the order of cases and dropout.
    """

    def __init__(
        self,
        architecture: str,
        settings: Mapping[str, Any],
        training: Encoded,
        validation: Encoded,
        seed: int,
    ) -> None:
        from xaudit.models.nn.seeding import seeded
        from xaudit.models.nn.training import Examples, train

        self.architecture = architecture
        self.settings = dict(settings)
        class_count = int(max(training.labels.max(), validation.labels.max())) + 1
        self.shape = (training.matrix.shape[1], class_count)

        schedule = {name: value for name, value in settings.items() if name in _SCHEDULE}
        with seeded(seed):
            module = self._build()
            self.history = train(
                module,
                Examples([training.matrix], training.labels),
                Examples([validation.matrix], validation.labels),
                **schedule,
            )
        self.state = {name: tensor.numpy() for name, tensor in module.state_dict().items()}

    def _build(self) -> "nn.Module":
        from xaudit.models.nn.architectures import ARCHITECTURES

        inputs, classes = self.shape
        design = {name: value for name, value in self.settings.items() if name not in _SCHEDULE}
        return ARCHITECTURES[self.architecture](inputs, classes, **design)

    @cached_property
    def module(self) -> "nn.Module":
        """The trained network, frozen and in eval mode."""
        import torch

        from xaudit.models.nn.seeding import seeded

        with seeded(0):  # the weights that it draws are replaced, and must cost no one a draw
            module = self._build()
        module.load_state_dict({name: torch.tensor(array) for name, array in self.state.items()})
        return module.eval().requires_grad_(False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "module"}

    def apply(self, method: str, matrix: Floats) -> Floats:
        """What a method of the network, such as "attention", gives for these rows."""
        import torch

        with torch.inference_mode():
            call = getattr(self.module, method)
            batches = torch.tensor(matrix, dtype=torch.float32).split(_ROWS_AT_ONCE)
            return torch.cat([call(batch) for batch in batches]).double().numpy()

    def predict_proba(self, matrix: Floats) -> Floats:
        return softmax(self.apply("forward", matrix), axis=1)


def best_learner(
    architecture: str, grid: Mapping[str, Any], training: Encoded, validation: Encoded, seed: int
) -> Learner:
    """The Learner with the least validation loss. A list in `grid` holds the values to try."""
    choices = {name: value if isinstance(value, list) else [value] for name, value in grid.items()}
    learners = (
        Learner(architecture, settings, training, validation, seed)
        for settings in ParameterGrid(choices)
    )
    return min(learners, key=lambda learner: np.min(learner.history["validation_loss"]))


def chosen_settings(learner: Learner, grid: Mapping[str, Any]) -> dict[str, Any]:
    """What `best_learner` chose, for each setting that had values to try."""
    return {name: learner.settings[name] for name, value in grid.items() if isinstance(value, list)}
