"""Attributions that come from the user: from their own function, or from a file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats, Ints
from xaudit.data.spec import Source
from xaudit.data.tables.table import Table
from xaudit.errors import InputError, ModelError
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.predictions import POSITIVE
from xaudit.models.adapters.objects import users_object
from xaudit.models.selection import in_row_order
from xaudit.models.spec import explainer_in
from xaudit.xai_validation.attribution import Attribution, Batch, Explainer
from xaudit.xai_validation.libraries.method import outputs_to_explain, signed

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


def toward_positive(explainer: Explainer) -> Explainer:
    """One whose values are for the positive class, whichever class a case is called."""
    return replace(
        explainer,
        description=f"{explainer.description}, toward the positive class",
        explain=partial(_from_positive, explainer),
    )


def _from_positive(explainer: Explainer, batch: Batch) -> Attribution:
    """With two classes, what speaks for one speaks against the other."""
    attribution = explainer.explain(replace(batch, targets=np.full_like(batch.targets, POSITIVE)))
    if not explainer.signed:
        return attribution
    signs = np.where(batch.targets == POSITIVE, 1, -1)
    return replace(attribution, values=signed(attribution.values, signs))


def _call(function: UsersExplainer, batch: Batch) -> Attribution:
    targets = batch.native_targets
    signs = np.ones_like(targets)
    if batch.model.head is not None:  # among the model's own outputs, this label is one column
        targets, signs = outputs_to_explain(batch, width=2)
    try:
        network = batch.model.network
        if network is not None and network.module is batch.model.native:
            values = _call_on_tensors(function, batch, network, targets)
        else:
            values = _call_on_frame(function, batch, targets)
    except Exception as error:
        raise ModelError("the explainer failed", error) from error
    return Attribution(signed(validated(values, batch).values, signs))


def _call_on_frame(function: UsersExplainer, batch: Batch, targets: Ints) -> Floats:
    model = batch.model
    output = function(users_object(model.native), model.native_inputs(batch.cases), targets)
    output = in_row_order(output)
    if isinstance(output, pd.DataFrame) and set(output) == set(model.native_names):
        output = output[list(model.native_names)]
    if hasattr(output, "base_values"):  # a shap.Explanation, told without importing shap
        output = output.values
    values = np.asarray(output, float)
    if model.view is None and values.shape == (*batch.cases.shape, len(model.columns)):
        return values[np.arange(len(batch)), :, batch.native_targets]  # it gave every class
    return values


def _call_on_tensors(
    function: UsersExplainer, batch: Batch, network: "Network", targets: Ints
) -> Floats:
    import torch

    from xaudit.models.nn.lending import lent
    from xaudit.models.nn.seeding import seeded
    from xaudit.xai_validation.libraries.networks import as_array, users_arguments

    outputs = []
    with lent(network.module), seeded(batch.explainer_seed):
        for rows in network.chunks(batch.cases):
            tensors = users_arguments(batch, network, rows)
            inputs = tensors[0] if len(tensors) == 1 else tensors
            classes = torch.tensor(targets[rows], device=tensors[0].device)
            outputs.append(as_array(function(users_object(network.module), inputs, classes)))
    return np.concatenate(outputs, dtype=np.float32)


def attribution_file(given: object, folder: Path) -> Path | None:
    """The path that an entry of `explainers` names, or None if the entry is no file."""
    given = explainer_in(given)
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
    return validated(np.asarray(stored[batch.rows - 1], float), batch)


def _open(path: Path) -> Table | np.ndarray:
    if path.suffix.lower() != _ARRAY_SUFFIX:
        return Table(Source(table=path))
    try:
        return np.atleast_1d(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not an array of numbers: {error}") from error


def validated(values: Floats, batch: Batch) -> Attribution:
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
