"""A `[models.*]` table of a spec."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, FiniteFloat, field_validator, model_validator

from xaudit.data.spec import NamesFiles, Section, Text
from xaudit.errors import suggest
from xaudit.models.view.image_spec import ImageSpec

MOST_TOLERANCE = 0.05  # of `reference_tolerance`

_OF_A_FITTED_MODEL = {
    "classes",
    "background",
    "image",
    "preprocess",
    "trained_on",
    "reference",
    "reference_tolerance",
    "output",
    "output_key",
}
# The keys that mean something only beside some of `recipe`, `load` and `url`.
ONLY_WITH = {
    "recipe": {"params", "tune", "prepare", "seed"},
    "load": _OF_A_FITTED_MODEL | {"allow_pickle", "weights", "python", "layer", "missing_value"},
    "url": _OF_A_FITTED_MODEL | {"token_env", "timeout", "batch_size"},
}


def _without_text(value: object) -> object:
    """A list of IDs becomes an array, of which a run folder records only that it is one."""
    if isinstance(value, list | tuple | set):
        return np.array(list(value))  # a ragged one is refused, as a ValueError
    return value


class ExplainerSpec(Section):
    """An entry of `explainers` that says more than which explainer it is."""

    use: Annotated[Any, NamesFiles]
    name: str | None = Field(None, min_length=1)
    options: dict[str, Any] = {}
    layer: str | list[str] | None = None
    toward: Literal["predicted", "positive"] = "predicted"


def explainer_in(entry: object) -> Any:
    """The name, path or object that an entry of `explainers` gives."""
    return entry.use if isinstance(entry, ExplainerSpec) else entry


class ModelSpec(Section):
    """One model of an audit: a recipe to train, or a fitted model to load."""

    # Each of `recipe`, `load` and `explainers` takes a name, an import path or the object itself.
    recipe: Any = None
    params: dict[str, Any] = {}
    tune: dict[str, list[Any]] = {}
    prepare: bool | None = None
    seed: int | None = None

    load: Annotated[Any, NamesFiles] = None
    classes: list[Text] | None = None
    allow_pickle: bool = False
    background: Annotated[Any, NamesFiles] = None
    python: Path | None = None
    url: str | None = None
    token_env: str | None = None
    timeout: float = Field(60, gt=0, le=3600)
    batch_size: int | None = Field(None, ge=1)
    weights: Path | None = None
    image: ImageSpec | None = None
    preprocess: Any = None
    trained_on: Annotated[Any, BeforeValidator(_without_text), NamesFiles] = None
    reference: str | Annotated[dict[Text, str], Field(min_length=1)] | None = None
    reference_tolerance: float | None = Field(None, gt=0, le=MOST_TOLERANCE)
    output: Literal["logits", "probabilities"] | None = None
    output_key: int | str | list[int | str] | None = None
    layer: str | list[str] | None = None
    missing_value: FiniteFloat | Literal["nan"] | None = None

    threshold: float | None = Field(None, ge=0, le=1)
    inputs: list[Literal["image", "table", "earlier_visits"]] | None = Field(None, min_length=1)
    explainers: Annotated[list[Any] | None, NamesFiles] = None
    explainer_seed: int | None = None

    @field_validator("explainers")
    @classmethod
    def _read_tables(cls, entries: list[Any] | None) -> list[Any] | None:
        if entries is None:
            return None
        return [_explainer_table(each) if isinstance(each, Mapping) else each for each in entries]

    @model_validator(mode="after")
    def _recipe_or_load(self) -> "ModelSpec":
        kinds = [kind for kind in ONLY_WITH if getattr(self, kind) is not None]
        if len(kinds) != 1:
            raise ValueError(
                "give either `recipe`, to train a model, or `load` or `url`, for a fitted one"
            )
        for kind, keys in ONLY_WITH.items():
            stray = (keys & self.model_fields_set) - ONLY_WITH[kinds[0]]
            if stray:
                raise ValueError(f"`{min(stray)}` applies only with `{kind}`")
        return self


def _explainer_table(table: Mapping[str, Any]) -> ExplainerSpec:
    known = ExplainerSpec.model_fields
    for key in table:
        if key not in known:
            raise ValueError(
                f"`{key}` is not a known key. {suggest(key, known)} "
                "The explainer's own keywords go under `options`"
            )
    return ExplainerSpec(**table)
