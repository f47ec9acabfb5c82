"""A fitted classifier, with probabilities in the cohort's order of classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats, Ints
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError, ModelError
from xaudit.models.selection import in_row_order
from xaudit.models.set_up import SetUp
from xaudit.models.view.image_spec import ImageSpec

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network

_FIRST_COLUMN_OF_ARRAY = "x0"  # as it is named when the data come without names

# What rounding may do to true probabilities.
SUM_TOLERANCE = 0.01
_NEGATIVE_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Encoding:
    """A model's first step, where it treats each column on its own.

    Rows can then be mixed after encoding, which spares explanations most of their work.
    """

    encode: Callable[[pd.DataFrame], Floats]  # takes the model's features, in their order
    owners: Ints  # the feature behind each encoded column
    head: Callable[[Floats], Any]  # the rest of the model: encoded rows to its native output
    thread_safe: bool  # whether several threads may call `head` at once


@dataclass(frozen=True, eq=False)
class Model:
    """Any fitted classifier behind one interface, which checks every output that it gives.

    "Native" is how the user's own object spells features and orders classes. All else is in the
    cohort's terms.
    """

    native: Any  # the user's own object, which their explainer gets back
    call: Callable[[pd.DataFrame], Any]  # from native inputs to the native output
    features: Sequence[str]
    columns: Ints  # the cohort's class for each column of the native output
    class_count: int
    native_names: Sequence[str]  # the features as the native model spells them
    encoding: Encoding | None = None
    view: ImageSpec | None = None  # where it takes images
    make_network: "Callable[[], Network] | None" = None
    by_position: bool = False  # whether it takes a bare matrix, whose order it cannot check
    floor: float = 1e-7  # the least probability that it can tell from 0
    set_up: SetUp = field(default_factory=SetUp)
    threshold: float | None = None  # its own, on the probability of the cohort's positive class
    from_logits: bool = False  # whether the softmax is ours, so that tiny probabilities are exact
    margins: bool = False  # whether those logits only rank the cases, as an SVM's do
    convert: Callable[[pd.DataFrame], pd.DataFrame] | None = None  # to the types of its training
    one_vs_rest: bool = False  # whether each output is a probability on its own, of any sum
    head: int | None = None  # its place among the outputs, if it is one label of several

    @cached_property
    def network(self) -> "Network | None":
        """The model as a function of tensors or, where it has no gradients, its stand-in."""
        if self.make_network is None:
            return None
        return self.make_network()

    @property
    def size(self) -> tuple[int, ...]:
        """That of the images which it takes."""
        assert self.image.size is not None
        return self.image.size

    @property
    def image(self) -> ImageSpec:
        """The `view` of a model that is known to take images."""
        assert self.view is not None
        return self.view

    @property
    def could_mistake_columns(self) -> bool:
        """Whether it takes by position several columns that came with names."""
        columns = [name for name in self.features if name != IMAGE]
        return self.by_position and len(columns) > 1 and columns[0] != _FIRST_COLUMN_OF_ARRAY

    def predict(self, table: pd.DataFrame) -> Floats:
        """Probabilities, as cases × the cohort's classes."""
        return self._probabilities(self.call, self.native_inputs(table))

    def predict_encoded(self, matrix: Floats) -> Floats:
        """As `predict`, for rows that have been through `encoding.encode`."""
        assert self.encoding is not None
        return self._probabilities(self.encoding.head, matrix)

    def native_inputs(self, table: pd.DataFrame) -> pd.DataFrame:
        """A frame of the model's own, so that user code cannot alter the cohort."""
        inputs = table[list(self.features)]
        inputs = inputs.set_axis(self.native_names, axis=1).reset_index(drop=True)
        return inputs if self.convert is None else self.convert(inputs)

    def native_targets(self, targets: Ints) -> Ints:
        """Classes as the native model numbers them."""
        return (targets[:, None] == self.columns).argmax(axis=1)

    def _probabilities(self, call: Callable[[Any], Any], inputs: pd.DataFrame | Floats) -> Floats:
        try:
            output = np.asarray(in_row_order(call(inputs)), dtype=float)
        except InputError:
            raise
        except Exception as error:
            raise ModelError("the model failed to predict", error) from error

        cases = len(inputs)
        native_classes = len(self.columns)
        is_single = output.shape in ((cases,), (cases, 1))
        if is_single and native_classes == 2:
            output = np.column_stack([1 - output, output])
        elif self.one_vs_rest:
            output = self._summing_to_one(output)
        _check_probabilities(output, cases, native_classes)

        aligned = np.zeros((cases, self.class_count))  # a class unseen in training gets 0
        aligned[:, self.columns] = output.clip(0, 1)
        return aligned

    def _summing_to_one(self, output: Floats) -> Floats:
        if self.class_count > 2:
            above_zero = output + self.floor
            return above_zero / above_zero.sum(axis=1, keepdims=True)
        is_positive = self.columns == 1
        risk = output[:, is_positive]
        return np.where(is_positive, risk, 1 - risk)


def _check_probabilities(output: Floats, cases: int, classes: int) -> None:
    if output.shape != (cases, classes):
        raise ModelError(
            f"the model returned shape {output.shape} for {cases} cases of {classes} classes; "
            "it must return a probability for each case and class"
        )
    not_finite = np.count_nonzero(~np.isfinite(output).all(axis=1))
    if not_finite:
        raise ModelError(
            f"the model returned NaN or infinity for {not_finite} of {cases} cases; "
            "check how it treats missing values"
        )
    sum_error = np.abs(output.sum(axis=1) - 1).max()
    if output.min() < -_NEGATIVE_TOLERANCE or sum_error > SUM_TOLERANCE:
        raise ModelError(
            "the model's outputs are not probabilities that sum to 1; "
            'if they are logits, set `output = "logits"`'
        )
