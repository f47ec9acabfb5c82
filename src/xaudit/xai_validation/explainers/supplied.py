"""A user's own explainer, and attributions that someone computed earlier."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from xaudit.data.cohort import Floats
from xaudit.data.spec import Source
from xaudit.data.tables.table import Table
from xaudit.errors import InputError, ModelError
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.attribution import Attribution, Batch, Explainer


def call(function: Callable[..., Any], batch: Batch) -> Attribution:
    model = batch.model
    try:
        if model.network and model.network.module is model.native:
            values = _call_on_tensors(function, batch)
        else:
            output = function(model.native, model.native_inputs(batch.cases), batch.native_targets)
            if isinstance(output, pd.DataFrame) and set(output) == set(model.native_names):
                output = output[list(model.native_names)]
            values = np.asarray(output.values if hasattr(output, "base_values") else output, float)
    except Exception as error:
        raise ModelError("the explainer failed", error) from error
    return _checked(values, batch)


def _call_on_tensors(function: Callable[..., Any], batch: Batch) -> Floats:
    import torch

    from xaudit.models.nn.tracing import lent
    from xaudit.models.nn.training import seeded

    network, outputs = batch.model.network, []
    assert network is not None
    weight = next(network.module.parameters(), None) if network.differentiable else None
    with lent(network.module), seeded(batch.explainer_seed):
        for rows in network.chunks(batch.cases):
            tensors = [
                each.cpu() if weight is None else each.to(weight)
                for each in network.tensors(batch.cases[rows])
            ]
            targets = torch.tensor(batch.native_targets[rows], device=tensors[0].device)
            output = function(
                network.module, tensors[0] if len(tensors) == 1 else tuple(tensors), targets
            )
            outputs.append(output.detach().float().cpu() if torch.is_tensor(output) else output)
    return np.concatenate(outputs, dtype=np.float32)


def _checked(values: Floats, batch: Batch) -> Attribution:
    cases, view = len(batch.cases), batch.model.view
    shapes = [batch.cases.shape] if view is None or batch.cases.shape[1] > 1 else []
    if view is not None:
        shapes.append((cases, *batch.model.size))
        values = values.sum(axis=1) if values.shape[2:] == view.size else values  # over channels
    if values.shape not in shapes:
        raise ModelError(
            f"the explainer returned shape {values.shape}, not {' or '.join(map(str, shapes))}"
        )
    if not np.isfinite(values).all():
        raise ModelError("the explainer returned NaN or infinity")
    return Attribution(values)


def attribution_file(given: Any, folder: Path) -> Path | None:
    is_file = isinstance(given, str | Path) and Path(given).suffix.lower() in (
        ".npy",
        ".csv",
        ".parquet",
        ".xlsx",
    )
    return folder / given if is_file else None


def from_file(path: Path) -> Explainer:
    if not path.is_file():
        raise InputError(f"There is no file of attributions {path}.")
    return Explainer(path.name, "read from a file", partial(_read, path), "nothing")


def _read(path: Path, batch: Batch) -> Attribution:
    """The file has a row for each data row of the audited table, in the same order."""
    if not batch.rows.all():
        raise Undefined("a file of attributions covers only the main cohort")
    stored = _open(path)
    if isinstance(stored, Table):
        stored = np.column_stack([stored.numbers(name) for name in batch.cases])
    return _checked(np.asarray(stored[batch.rows - 1], float), batch)


def _open(path: Path) -> Any:
    if path.suffix.lower() != ".npy":
        return Table(Source(table=path))
    try:
        return np.atleast_1d(np.load(path, mmap_mode="r", allow_pickle=False))
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not an array of numbers: {error}") from error


def require_rows(path: Path, rows: int) -> None:
    if (found := len(getattr(stored := _open(path), "frame", stored))) != rows:
        raise InputError(
            f"{path} has {found:,} rows, but the audited table has {rows:,}. It needs one for each, in order."
        )
