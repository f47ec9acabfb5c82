"""A small trained network whose state is plain arrays, so that it can be saved without pickle."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from xaudit.data.cohort import Floats, Ints

Examples = tuple[Floats, Ints]
_TRAINING = ("learning_rate", "epochs", "patience", "batch_size", "weight_decay", "balanced")
_ROWS_AT_ONCE = 512  # so that the activations stay in the processor's cache


class Learner:
    """`settings` holds the arguments of the architecture and of `training.train`."""

    def __init__(
        self,
        architecture: str,
        settings: Mapping[str, Any],
        training: Examples,
        validation: Examples,
        seed: int,
    ) -> None:
        from xaudit.models.nn.training import seeded, train

        self.architecture, self.settings = architecture, dict(settings)
        self.shape = training[0].shape[1], int(max(training[1].max(), validation[1].max())) + 1
        with seeded(seed):
            module = self._build()
            sides = (([matrix], classes) for matrix, classes in (training, validation))
            self.history = train(
                module, *sides, **{k: v for k, v in settings.items() if k in _TRAINING}
            )
        self.state = {name: each.numpy() for name, each in module.state_dict().items()}

    def _build(self) -> Any:
        from xaudit.models.nn import architectures

        own = {name: value for name, value in self.settings.items() if name not in _TRAINING}
        return getattr(architectures, self.architecture)(*self.shape, **own)

    @cached_property
    def module(self) -> Any:
        import torch

        from xaudit.models.nn.training import seeded

        with seeded(0):
            module = self._build()
        module.load_state_dict({name: torch.tensor(each) for name, each in self.state.items()})
        return module.eval().requires_grad_(False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "module"}

    def apply(self, method: str, matrix: Floats) -> Floats:
        import torch

        with torch.inference_mode():
            parts = torch.tensor(matrix, dtype=torch.float32).split(_ROWS_AT_ONCE)
            return (
                torch.cat([getattr(self.module, method)(part) for part in parts]).double().numpy()
            )

    def predict_proba(self, matrix: Floats) -> Floats:
        from scipy.special import softmax

        return softmax(self.apply("forward", matrix), axis=1)


def searched(
    architecture: str, grid: Mapping[str, Any], training: Examples, validation: Examples, seed: int
) -> Learner:
    """The best on validation loss. A list in `grid` holds the values to try."""
    choices: dict[str, Sequence[Any]] = {
        k: v if isinstance(v, list) else [v] for k, v in grid.items()
    }
    learners = (
        Learner(architecture, settings, training, validation, seed)
        for settings in ParameterGrid(choices)
    )
    return min(learners, key=lambda each: np.min(each.history["validation_loss"]))
