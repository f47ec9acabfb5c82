"""Attributions that come from the user: from their own function, or from a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats
from xaudit.data.spec import Source
from xaudit.data.tables.table import Table
from xaudit.errors import InputError, ModelError
from xaudit.evaluation.intervals import Undefined
from xaudit.models.adapters.objects import users_object
from xaudit.xai_validation.attribution import Attribution, Batch, Explainer

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network

_ARRAY_SUFFIX = ".npy"
_SUFFIXES = (_ARRAY_SUFFIX, ".csv", ".parquet", ".xlsx")

# function(model, inputs, targets), each as the user's model has them
UsersExplainer = Callable[[Any, Any, Any], Any]


def from_function(function: object, name: str) -> Explainer:
    """The explainer that calls a user's `function(model, inputs, targets)`."""
    if not callable(function):
        raise InputError(f"The explainer '{name}' must be a function (model, inputs, targets).")
    return Explainer(name, "supplied with the model", partial(_call, function), reads="native")


def _call(function: UsersExplainer, batch: Batch) -> Attribution:
    try:
        network = batch.model.network
        if network is not None and network.module is batch.model.native:
            values = _call_on_tensors(function, batch, network)
        else:
            values = _call_on_frame(function, batch)
    except Exception as error:
        raise ModelError("the explainer failed", error) from error
    return _validated(values, batch)


def _call_on_frame(function: UsersExplainer, batch: Batch) -> Floats:
    model = batch.model
    output = function(
        users_object(model.native), model.native_inputs(batch.cases), batch.native_targets
    )
    if isinstance(output, pd.DataFrame) and set(output) == set(model.native_names):
        output = output[list(model.native_names)]
    if hasattr(output, "base_values"):  # a shap.Explanation, told without importing shap
        output = output.values
    return np.asarray(output, float)


def _call_on_tensors(function: UsersExplainer, batch: Batch, network: "Network") -> Floats:
    import torch

    from xaudit.models.nn.lending import lent
    from xaudit.models.nn.seeding import seeded

    # The user's own module may be on another device, and of another type, than our copy.
    weight = next(network.module.parameters(), None) if network.differentiable else None
    like: Any = "cpu" if weight is None else weight
    outputs = []
    with lent(network.module), seeded(batch.explainer_seed):
        for rows in network.chunks(batch.cases):
            tensors = network.as_taken(
                [each.to(like) for each in network.tensors(batch.cases[rows])]
            )
            inputs = tensors[0] if len(tensors) == 1 else tensors
            targets = torch.tensor(batch.native_targets[rows], device=tensors[0].device)
            output = function(users_object(network.module), inputs, targets)
            if torch.is_tensor(output):
                output = output.detach().float().cpu()
            outputs.append(output)
    return np.concatenate(outputs, dtype=np.float32)


def attribution_file(given: object, folder: Path) -> Path | None:
    """The path that an entry of `explainers` names, or None if the entry is no file."""
    if isinstance(given, str | Path) and Path(given).suffix.lower() in _SUFFIXES:
        return folder / given
    return None


def from_file(path: Path) -> Explainer:
    """The explainer that reads a file with a row for each data row of the audited table."""
    if not path.is_file():
        raise InputError(f"There is no file of attributions {path}.")
    return Explainer(path.name, "read from a file", partial(_read, path), reads="nothing")


def require_rows(path: Path, rows: int) -> None:
    """Refuse a file of attributions that does not have so many rows."""
    stored = _open(path)
    stored_rows = len(stored.frame if isinstance(stored, Table) else stored)
    if stored_rows != rows:
        raise InputError(
            f"{path} has {stored_rows:,} rows, but the audited table has {rows:,}. "
            "It needs one for each, in order."
        )


def _read(path: Path, batch: Batch) -> Attribution:
    if (batch.rows == 0).any():
        raise Undefined("a file of attributions covers only the main cohort")
    stored = _open(path)
    if isinstance(stored, Table):
        stored = np.column_stack([stored.numbers(name) for name in batch.cases])
    return _validated(np.asarray(stored[batch.rows - 1], float), batch)


def _open(path: Path) -> Table | np.ndarray:
    if path.suffix.lower() != _ARRAY_SUFFIX:
        return Table(Source(table=path))
    try:
        return np.atleast_1d(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not an array of numbers: {error}") from error


def _validated(values: Floats, batch: Batch) -> Attribution:
    """Finite values for each feature or for each pixel. Channels are summed."""
    takes_images = batch.model.view is not None
    shapes = []
    if not takes_images or batch.cases.shape[1] > 1:
        shapes.append(batch.cases.shape)
    if takes_images:
        shapes.append((len(batch), *batch.model.size))
        values = batch.model.image.channels_first(values)
        if values.shape[2:] == batch.model.size:
            values = values.sum(axis=1)
    if values.shape not in shapes:
        expected = " or ".join(map(str, shapes))
        raise ModelError(f"the explainer returned shape {values.shape}, not {expected}")
    if not np.isfinite(values).all():
        raise ModelError("the explainer returned NaN or infinity")
    return Attribution(values)
