"""A spec's model, resolved before any work starts, so that a mistake in it stops the run early."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from xaudit import cache, seeds
from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.data.spec import Source
from xaudit.data.splits import Fold
from xaudit.data.tables.table import Table
from xaudit.data.tables.visits import HISTORY
from xaudit.engine.arrays import as_frame
from xaudit.engine.spec import Spec
from xaudit.errors import InputError, listing
from xaudit.evaluation.protocols.design import Design
from xaudit.evaluation.protocols.trial import Fit, Trainer
from xaudit.models.adapters.load import load_model, model_file
from xaudit.models.importing import source_file
from xaudit.models.model import Model
from xaudit.models.nn.backbones import located
from xaudit.models.recipes.fit import inputs_of
from xaudit.models.recipes.recipe import describe_recipe, make_recipe, resolve_recipe
from xaudit.models.spec import ModelSpec
from xaudit.record.finding import Flag
from xaudit.record.record import ModelInfo
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.explainers.registry import resolve_explainer
from xaudit.xai_validation.explainers.supplied import attribution_file, require_rows

_BACKBONES = ("backbone", "backbones")  # the parameters that name them


@contextmanager
def about_model(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Model '{name}': {error}") from error


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    description: str
    explainers: list[Explainer]
    inputs: dict[str, Path | None]  # the files that it came from
    trainer: Trainer | None = None
    model: Model | None = None
    background: pd.DataFrame | None = None
    built_in: bool = False
    on_torch: bool = False
    features: Sequence[str] = ()

    @property
    def light(self) -> bool:
        """Whether its folds can be fitted side by side in one process."""
        return self.built_in and not self.on_torch

    def flags(self) -> Iterator[Flag]:
        columns = [name for name in self.features if name != IMAGE]
        if self.model and self.model.by_position and len(columns) > 1 and columns[0] != "x0":
            yield Flag(
                kind="features_by_position",
                severity="medium",
                model=self.name,
                message="The model does not name its inputs, and got them in this order: "
                f"{listing(columns)}. "
                "If it was trained on another, every figure is wrong; set the order with `features`.",
            )

    def folds(self, design: Design) -> list[Fold]:
        """A fitted model is scored once, on every case that is not set aside for training."""
        if self.trainer or not design.generated:
            return design.folds
        cases = design.folds[0].cases
        return [Fold(cases[:0], cases)]

    def fit(self, cohort: Cohort, fold: Fold, trained: Model | None = None) -> Fit:
        model, background = trained or self.model, self.background
        assert model is not None
        if background is not None:
            return Fit(fold, model, lambda: background)
        return Fit(
            fold, model, lambda: cohort.inputs.iloc[fold.train if len(fold.train) else fold.test]
        )

    def info(self, design: Design) -> ModelInfo:
        source = "the training cases" if len(self.folds(design)[0].train) else "the audited data"
        source = source if self.background is None else "the background table"
        return ModelInfo(
            kind="recipe" if self.trainer else "fitted",
            description=self.description,
            protocol=design.description if self.trainer else "scored as it is",
            explainers={each.name: each.description for each in self.explainers},
            background_digest=None
            if self.background is None
            else cache.key(self.background.to_numpy().tolist()),
            background=source if self.explainers else None,
        )


def resolve(name: str, spec: Spec, cohort: Cohort, folder: Path) -> Candidate:
    given = spec.models[name]
    inputs: dict[str, Path | None] = {}
    for file in filter(None, (attribution_file(each, folder) for each in given.explainers or [])):
        inputs[f"models.{name}.{file.name}"] = file
        if file.is_file():
            require_rows(file, cohort.table_rows)
    if given.recipe is not None:
        if hasattr(resolve_recipe(given.recipe), "weight_files"):
            given, files = _with_backbones(given, folder)
            inputs |= {f"models.{name}.backbone {at}": file for at, file in enumerate(files, 1)}
        recipe = make_recipe(given)
        features = cohort.columns_for(inputs_of(recipe, given.inputs))
        explainers = _explainers(given.explainers, recipe, features, False, folder)
        seed = seeds.derive(spec.seed if given.seed is None else given.seed, "fit")
        built_in = isinstance(given.recipe, str) and ":" not in given.recipe
        # The object, not its import path, so that it can travel to a worker.
        resolved = given.model_copy(update={"recipe": resolve_recipe(given.recipe)})
        description = describe_recipe(recipe, given)
        if HISTORY in inputs_of(recipe, given.inputs) and HISTORY not in features:
            description += "; each visit stands alone, since [data] gives no `visit`"
        return Candidate(
            name, description, explainers, inputs | _code_files(name, spec),
            Trainer(resolved, spec.protocol.tuning_folds, seed), built_in=built_in,
            on_torch=getattr(recipe, "on_torch", False), features=features,
        )  # fmt: skip

    model = load_model(given, cohort, folder)
    gradients = model.network is not None and model.network.differentiable
    explainers = _explainers(given.explainers, model.native, model.features, gradients, folder)
    inputs |= _code_files(name, spec) | {f"models.{name}.file": model_file(given.load, folder)}
    inputs[f"models.{name}.weights"] = given.weights and folder / given.weights
    background = None
    if given.background is not None:
        if model.view:
            raise InputError("`background` is a table, so it cannot serve a model of images.")
        source = (
            given.background
            if isinstance(given.background, str | Path)
            else as_frame(given.background)
        )
        table = Table(Source(table=source, missing=spec.data.missing), folder)
        background = _read_background(table, cohort.table[list(model.features)])
        inputs[f"models.{name}.background"] = table.path
    kind = getattr(model.native, "__name__", type(model.native).__name__)
    return Candidate(
        name,
        f"a fitted model ({kind})",
        explainers,
        inputs,
        None,
        model,
        background,
        on_torch=gradients,
        features=model.features,
    )


def _with_backbones(given: ModelSpec, folder: Path) -> tuple[ModelSpec, list[Path | None]]:
    """With weights found from the spec's folder; and every such file that tuning could choose."""
    params, tune = (
        {key: located(value, folder) if key in _BACKBONES else value for key, value in part.items()}
        for part in (given.params, given.tune)
    )
    given = given.model_copy(update={"params": params, "tune": tune})
    choices = [{key: value} for key in _BACKBONES for value in tune.get(key, ())] or [{}]
    return given, [file for each in choices for file in make_recipe(given, each).weight_files()]


def _explainers(
    named: list[Any] | None, native: Any, features: Sequence[str], gradients: bool, folder: Path
) -> list[Explainer]:
    if named is None:
        usual = "shap" if IMAGE not in features else "grad-cam" if gradients else "occlusion"
        named = getattr(native, "default_explainers", [usual])
    explainers = [resolve_explainer(each, folder) for each in named]
    if len({each.name for each in explainers}) < len(explainers):
        raise InputError(
            f"its explainers need different names: {listing(e.name for e in explainers)}."
        )
    return explainers


def _code_files(name: str, spec: Spec) -> dict[str, Path | None]:
    given = spec.models[name]
    paths = [
        each
        for each in (given.recipe, given.load, *(given.explainers or []))
        if isinstance(each, str)
    ]
    return {f"module {path.partition(':')[0]}": source_file(path) for path in paths if ":" in path}


def _read_background(table: Table, like: pd.DataFrame) -> pd.DataFrame:
    """Indexed by data row, and sorted by content so that the file's order changes nothing."""
    background = pd.DataFrame({name: table.values(name) for name in like})
    for name, column in like.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            background[name] = background[name].astype(column.dtype)
        elif is_numeric_dtype(column) != is_numeric_dtype(background[name]):
            raise InputError(f"'{name}' is text in only one of {table.name} and the audited table.")
    return background.set_axis(np.arange(len(background)) + 1).sort_values(list(like))
