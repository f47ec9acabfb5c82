"""A fitted classifier, with probabilities in the cohort's order of classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaudit.data.cohort import Floats, Ints
from xaudit.errors import InputError, ModelError
from xaudit.models.spec import ImageSpec

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network

_SUM_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class Encoding:
    """A model's first step, where it treats each column on its own.

    Rows can then be mixed after encoding, which spares explanations most of their work.
    """

    encode: Callable[[pd.DataFrame], Floats]
    owners: Ints  # the feature behind each encoded column
    head: Callable[[Floats], Any]
    thread_safe: bool


@dataclass(frozen=True, eq=False)
class Model:
    native: Any  # the user's own object, which their explainer gets back
    call: Callable[[pd.DataFrame], Any]
    features: Sequence[str]
    columns: Ints  # the cohort's class for each column of the native output
    class_count: int
    native_names: Sequence[str]  # the features as the native model spells them
    encoding: Encoding | None = None
    view: ImageSpec | None = None  # where it takes images
    make_network: "Callable[[], Network] | None" = None
    by_position: bool = False  # whether it takes a bare matrix, whose order it cannot check
    floor: float = 1e-7  # the least probability that it can tell from 0

    @cached_property
    def network(self) -> "Network | None":
        """The model as a function of tensors or, where it has no gradients, its stand-in."""
        return self.make_network() if self.make_network else None

    @property
    def size(self) -> tuple[int, ...]:
        assert self.view is not None and self.view.size is not None
        return self.view.size

    def predict(self, table: pd.DataFrame) -> Floats:
        return self._probabilities(self.call, self.native_inputs(table))

    def native_inputs(self, table: pd.DataFrame) -> pd.DataFrame:
        """A frame of the model's own, so that user code cannot alter the cohort."""
        return table[list(self.features)].set_axis(self.native_names, axis=1).reset_index(drop=True)

    def predict_encoded(self, matrix: Floats) -> Floats:
        assert self.encoding is not None
        return self._probabilities(self.encoding.head, matrix)

    def native_targets(self, targets: Ints) -> Ints:
        """Classes as the native model numbers them."""
        return (targets[:, None] == self.columns).argmax(axis=1)

    def _probabilities(self, call: Callable[[Any], Any], inputs: Any) -> Floats:
        try:
            output = np.asarray(call(inputs), dtype=float)
        except InputError:
            raise
        except Exception as error:
            raise ModelError("the model failed to predict", error) from error
        rows, width = len(inputs), len(self.columns)
        if width == 2 and output.shape in ((rows,), (rows, 1)):
            output = np.column_stack([1 - output, output])
        if output.shape != (rows, width):
            raise ModelError(
                f"the model returned shape {output.shape} for {rows} cases of {width} classes; "
                "it must return a probability for each case and class"
            )
        if broken := int((~np.isfinite(output)).any(axis=1).sum()):
            raise ModelError(
                f"the model returned NaN or infinity for {broken} of {rows} cases; "
                "check how it treats missing values"
            )
        if output.min() < -1e-6 or np.abs(output.sum(axis=1) - 1).max() > _SUM_TOLERANCE:
            raise ModelError(
                "the model's outputs are not probabilities that sum to 1; "
                "apply a softmax or sigmoid to them"
            )
        aligned = np.zeros((rows, self.class_count))  # a class unseen in training gets 0
        aligned[:, self.columns] = output.clip(0, 1)
        return aligned
