"""A spec's model, resolved before any work starts, so that a mistake in it stops the run early."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from os import PathLike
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
from xaudit.data.trained_on import Overlap
from xaudit.engine.arrays import as_frame
from xaudit.engine.inputs.models import is_built_in, with_backbones_located
from xaudit.engine.models_of_identifiers import naming_left_out, require_all_inputs
from xaudit.engine.spec import Spec
from xaudit.errors import InputError, listing
from xaudit.evaluation.check import function_name
from xaudit.evaluation.protocols.design import Design
from xaudit.evaluation.protocols.trial import Fit, Trainer, reference_rows
from xaudit.models.adapters.load import load_model
from xaudit.models.capabilities import NamesItsExplainers, RunsOnTorch, has
from xaudit.models.model import Model
from xaudit.models.recipes.fit import inputs_of
from xaudit.models.recipes.recipe import describe_recipe, make_recipe, resolve_recipe
from xaudit.models.set_up import SetUp
from xaudit.models.spec import ModelSpec
from xaudit.record.record import ModelInfo, SetUpInfo
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.explainers.registry import resolve_explainer
from xaudit.xai_validation.explainers.supplied import attribution_file, require_rows

# The keys of [data] by which a background table is read too.
_KEYS_FOR_BACKGROUND = ("encoding", "missing", "not_missing", "spellings", "value_labels")


@dataclass(frozen=True, eq=False, kw_only=True)
class Candidate:
    """A recipe, which has a `trainer`, or a fitted `model`."""

    name: str
    description: str
    features: Sequence[str]
    explainers: list[Explainer]
    trainer: Trainer | None = None
    model: Model | None = None
    background: pd.DataFrame | None = None
    overlap: Overlap | None = None  # of the cases with its `trained_on`
    built_in: bool = False  # whether it runs none of the user's code
    on_torch: bool = False

    @property
    def light(self) -> bool:
        """Whether its folds can be fitted side by side in one process."""
        return self.built_in and not self.on_torch

    def columns_of(self, cohort: Cohort) -> list[str]:
        """Its features, without the scans and the earlier visits."""
        return [name for name in self.features if name in cohort.table]

    def folds(self, design: Design) -> list[Fold]:
        """A fitted model is scored once, on every case that is not set aside for training."""
        if self.trainer or not design.generated:
            return design.folds
        cases = design.folds[0].cases
        return [Fold(train=cases[:0], test=cases)]

    def fit(self, cohort: Cohort, fold: Fold) -> Fit:
        """The recipe trained on this fold, or the fitted model as it is."""
        if self.trainer:
            return self.trainer(cohort, fold)
        return self.as_fit(cohort, fold, None)

    def as_fit(self, cohort: Cohort, fold: Fold, trained: Model | None) -> Fit:
        """The fit of a fold for which a recipe has been `trained` already."""
        model = trained or self.model
        assert model is not None

        def reference() -> pd.DataFrame:
            if self.background is not None:
                return self.background
            return reference_rows(cohort, fold)

        return Fit(fold, model, reference)

    def info(self, design: Design) -> ModelInfo:
        """What the record says about it."""
        info = ModelInfo(
            kind="recipe" if self.trainer else "fitted",
            description=self.description,
            protocol=design.description if self.trainer else "scored as it is",
            explainers={explainer.name: explainer.description for explainer in self.explainers},
        )
        if self.model is not None:
            info.set_up = SetUpInfo(**asdict(self.model.set_up))
        if self.background is not None:
            info.background_digest = cache.key(self.background.to_numpy().tolist())
        if self.explainers:
            info.background = self._source_of_background(design)
        return info

    def _source_of_background(self, design: Design) -> str:
        if self.background is not None:
            return "the background table"
        if len(self.folds(design)[0].train):
            return "the training cases"
        return "the audited data"


def resolve(name: str, spec: Spec, cohort: Cohort, folder: Path) -> Candidate:
    """The spec's model of this name. Its paths start from `folder`."""
    if spec.models[name].threshold is not None and len(cohort.classes) > 2:
        raise InputError("`threshold` needs two classes. With more, the likeliest is predicted.")
    for explainer in spec.models[name].explainers or []:
        file = attribution_file(explainer, folder)
        if file and file.is_file():
            require_rows(file, cohort.table_rows)
    if spec.models[name].recipe is not None:
        return _recipe(name, spec, cohort, folder)
    return _fitted(name, spec, cohort, folder)


def _recipe(name: str, spec: Spec, cohort: Cohort, folder: Path) -> Candidate:
    given = with_backbones_located(spec.models[name], folder)
    estimator = make_recipe(given)
    inputs = inputs_of(estimator, given.inputs)
    features = cohort.columns_for(inputs)
    description = describe_recipe(estimator, given)
    if HISTORY in inputs and HISTORY not in features:
        description += "; each visit stands alone, since [data] gives no `visit`"

    # The object, not its import path, so that it can travel to a worker.
    resolved = given.model_copy(update={"recipe": resolve_recipe(given.recipe)})
    seed = spec.seed if given.seed is None else given.seed
    named = given.explainers
    if named is None:
        named = _default_explainers(estimator, features, has_gradients=False)
    return Candidate(
        name=name,
        description=description,
        features=features,
        explainers=_explainers(named, folder, cohort, of_recipe=True),
        trainer=Trainer(resolved, spec.protocol.tuning_folds, seeds.derive(seed, "fit")),
        built_in=is_built_in(given.recipe),
        on_torch=has(estimator, RunsOnTorch) and estimator.on_torch,
    )


def _fitted(name: str, spec: Spec, cohort: Cohort, folder: Path) -> Candidate:
    given = spec.models[name]
    with naming_left_out(cohort):
        model = load_model(given, cohort, folder)
        require_all_inputs(model, cohort)
    if spec.data.features is None and model.could_mistake_columns:
        in_order = SetUp(assumed=("It takes its features in the order of the table's columns.",))
        model = replace(model, set_up=model.set_up + in_order)
    has_gradients = model.network is not None and model.network.differentiable
    named = given.explainers
    if named is None:
        for_grad_cam = has_gradients or given.layer is not None
        named = _default_explainers(model.native, model.features, has_gradients=for_grad_cam)

    background = None
    if given.background is not None:
        if model.view:
            raise InputError("`background` is a table, so it cannot serve a model of images.")
        source = given.background
        if not isinstance(source, str | PathLike):
            source = as_frame(source)
        how_to_read = {key: getattr(spec.data, key) for key in _KEYS_FOR_BACKGROUND}
        table = Table(Source(table=source, **how_to_read), folder)
        background = _read_background(table, like=cohort.table[list(model.features)])
    return Candidate(
        name=name,
        description=f"a fitted model ({_whereabouts(given, model)})",
        features=model.features,
        explainers=_explainers(named, folder, cohort, of_recipe=False),
        model=model,
        background=background,
        on_torch=has_gradients,
    )


def _whereabouts(given: ModelSpec, model: Model) -> str:
    if given.url is not None:
        return "on a server"
    if given.python is not None:
        return "in another environment"
    return function_name(model.native)


def _default_explainers(
    native: object, features: Sequence[str], *, has_gradients: bool
) -> list[str]:
    if has(native, NamesItsExplainers):
        return list(native.default_explainers)
    if IMAGE not in features:
        return ["shap"]
    if has_gradients:
        return ["grad-cam"]
    return ["occlusion"]


def _explainers(
    named: Sequence[Any], folder: Path, cohort: Cohort, *, of_recipe: bool
) -> list[Explainer]:
    explainers = [
        resolve_explainer(entry, folder, class_count=len(cohort.classes), of_recipe=of_recipe)
        for entry in named
    ]
    names = [explainer.name for explainer in explainers]
    if len(set(names)) < len(names):
        raise InputError(f"its explainers need different names: {listing(names)}. Set `name`.")
    return explainers


def _read_background(table: Table, like: pd.DataFrame) -> pd.DataFrame:
    """Indexed by data row, and sorted by content so that the file's order changes nothing."""
    background = pd.DataFrame({name: table.values(name) for name in like})
    for name, column in like.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            background[name] = background[name].astype(column.dtype)
        elif is_numeric_dtype(column) != is_numeric_dtype(background[name]):
            raise InputError(f"'{name}' is text in only one of {table.name} and the audited table.")
    data_rows = np.arange(len(background)) + 1
    return background.set_axis(data_rows).sort_values(list(like))
