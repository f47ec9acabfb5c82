"""A `[models.*]` table of a spec."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat, model_validator

from xaudit.data.spec import NamesFiles, Section, Text
from xaudit.models.view.image_spec import ImageSpec

# The keys that mean something only beside `recipe`, and those only beside `load`.
ONLY_WITH = {
    "recipe": {"params", "tune", "prepare", "seed"},
    "load": {
        "classes",
        "allow_pickle",
        "background",
        "weights",
        "image",
        "preprocess",
        "reference",
        "reference_tolerance",
        "output",
        "output_key",
        "layer",
        "missing_value",
    },
}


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
    weights: Path | None = None
    image: ImageSpec | None = None
    preprocess: Any = None
    reference: str | Annotated[dict[Text, str], Field(min_length=1)] | None = None
    reference_tolerance: float | None = Field(None, gt=0, le=0.05)
    output: Literal["logits", "probabilities"] | None = None
    output_key: int | str | list[int | str] | None = None
    layer: str | list[str] | None = None
    missing_value: FiniteFloat | Literal["nan"] | None = None

    threshold: float | None = Field(None, ge=0, le=1)
    inputs: list[Literal["image", "table", "earlier_visits"]] | None = Field(None, min_length=1)
    explainers: Annotated[list[Any] | None, NamesFiles] = None
    explainer_seed: int | None = None

    @model_validator(mode="after")
    def _recipe_or_load(self) -> "ModelSpec":
        if (self.recipe is None) == (self.load is None):
            raise ValueError("give either `recipe`, to train a model, or `load`, for a fitted one")
        absent = "recipe" if self.recipe is None else "load"
        stray = ONLY_WITH[absent] & self.model_fields_set
        if stray:
            raise ValueError(f"`{min(stray)}` applies only with `{absent}`")
        return self
