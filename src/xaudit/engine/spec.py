"""audit.toml, checked."""

import tomllib
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError, model_validator

from xaudit.data.cohort import MAIN
from xaudit.data.spec import DataSpec, OtherCohort, Section
from xaudit.errors import InputError, suggest
from xaudit.evaluation.settings import Evaluation, Leakage, Protocol
from xaudit.models.spec import ModelSpec
from xaudit.verdicts.gate.rules import GateSettings
from xaudit.xai_validation.settings import Explanations

S = TypeVar("S", bound=BaseModel)

_KEYS_OF_A_SPLIT = {"kind", "folds", "repeats", "shares"}


class ScoreSpec(Section):
    """What a predictions file needs, and what every audit has."""

    seed: int = 0
    title: str | None = None
    description: str | None = None
    data: DataSpec
    evaluation: Evaluation = Evaluation()
    gate: GateSettings = GateSettings()


class Spec(ScoreSpec):
    cohorts: dict[str, OtherCohort] = {}
    models: dict[str, ModelSpec] = Field(min_length=1)
    protocol: Protocol = Protocol()
    explanations: Explanations = Explanations()
    leakage: Leakage = Leakage()
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    precision: Literal["float32", "bfloat16"] = "float32"

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        if MAIN in self.cohorts:
            raise ValueError(f"'{MAIN}' is the name of the cohort in [data]; choose another")
        if self.data.split and self.protocol.model_fields_set & _KEYS_OF_A_SPLIT:
            raise ValueError("`data.split` gives the split, so [protocol] cannot set another")
        return self

    def evaluation_of(self, model: str) -> Evaluation:
        """[evaluation], in which the threshold that is stated for this model comes first."""
        threshold = self.models[model].threshold
        if threshold is None:
            return self.evaluation
        return self.evaluation.model_copy(update={"threshold": threshold})


def read_spec(path: Path) -> Spec:
    return validated(Spec, read_toml(path), origin=path)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from error


def validated(schema: type[S], content: Mapping[str, Any], origin: Path | None = None) -> S:
    """The content as a `schema`, or an error with a line for each wrong key of the file `origin`."""
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        prefix = f"{origin}: " if origin else ""
        lines = [prefix + _describe(schema, content, problem) for problem in error.errors()]
        raise InputError("\n".join(lines)) from error


def _describe(schema: type[BaseModel], content: Any, problem: Mapping[str, Any]) -> str:
    location = problem["loc"]
    key = ".".join(map(str, location))
    if problem["type"] == "extra_forbidden":
        *table, unknown = location
        given = reduce(getitem, table, content)
        unused = [name for name in _keys_of(schema, table) if name not in given]
        return f"`{key}` is not a known key. {suggest(unknown, unused)}"
    if problem["type"] == "missing":
        return f"`{key}` is required."
    message = problem["msg"].removeprefix("Value error, ")
    if not message.endswith((".", "?")):
        message += "."
    return f"`{key}`: {message}" if key else message


def _keys_of(schema: Any, table: list[str]) -> list[str]:
    """The keys that a nested table of the schema allows, such as ["models", "vendor"]."""
    for key in table:
        if hasattr(schema, "model_fields"):
            schema = schema.model_fields[key].annotation
        else:  # a list or dict of tables
            schema = get_args(schema)[-1]
        if isinstance(schema, UnionType):  # an optional table
            schema = get_args(schema)[0]
    return [field.alias or name for name, field in schema.model_fields.items()]
