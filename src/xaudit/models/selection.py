"""Which part of what a model returns holds the classes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from xaudit.errors import ModelError


@dataclass(frozen=True)
class Selection:
    """By default all that is returned, or the one part of it that can hold classes."""

    keys: Sequence[int | str] = ()  # the way into a tuple, list or dict of several outputs
    columns: Sequence[Hashable] | None = None  # those of a DataFrame, in a fixed order
    head: int | None = None  # the one column that counts, where each is a label of its own

    def part_of(self, returned: Any) -> Any:
        """The array, tensor or DataFrame that holds the classes, among other columns perhaps."""
        for key in self.keys:
            returned = returned[key]
        if isinstance(returned, Mapping):
            if "logits" in returned:
                return returned["logits"]
            return _only_candidate(list(returned.values()))
        if isinstance(returned, tuple) or is_list_of_outputs(returned):
            return _only_candidate(returned)
        if isinstance(returned, list) and returned and isinstance(returned[0], Mapping):
            return pd.DataFrame(returned)  # each case's probabilities by class
        return returned

    def __call__(self, returned: Any, cases: int) -> Any:
        """The outputs for so many cases, as cases × columns. A tensor stays one."""
        output = in_row_order(self.part_of(returned))
        if self.columns is not None:
            output = output.reindex(columns=self.columns)
        if isinstance(output, pd.Series | pd.DataFrame) or not hasattr(output, "reshape"):
            output = np.asarray(output)
        # A model that squeezes its output drops the axis of a single case.
        if cases > 1 and output.shape[:1] != (cases,):
            raise ModelError(
                f"the model returned shape {tuple(output.shape)} for {cases} cases; "
                "it must return a row for each case"
            )
        output = output.reshape(cases, -1)
        if self.head is None:
            return output
        return output[:, [self.head]]


def in_row_order(output: Any) -> Any:
    """A model gets rows that are numbered from 0, and pandas keeps those numbers through a sort."""
    if not isinstance(output, pd.Series | pd.DataFrame):
        return output
    in_order = output.sort_index() if output.index.dtype.kind in "iu" else output
    if in_order.index.equals(pd.RangeIndex(len(output))):
        return in_order
    return output


def is_list_of_outputs(returned: Any) -> bool:
    """Whether it is a list of matrices with a row for each case, and no list of the cases."""
    if not isinstance(returned, list) or not returned:
        return False
    return all(getattr(part, "ndim", 0) >= 2 for part in returned) and len(returned[0]) > 1


def _only_candidate(outputs: Sequence[Any]) -> Any:
    """Only a vector or a matrix can hold the classes."""
    candidates = [output for output in outputs if getattr(output, "ndim", None) in (1, 2)]
    if len(candidates) != 1:
        raise ModelError(
            f"the model returns {len(outputs)} outputs; say which holds the classes with `output_key`"
        )
    return candidates[0]
