"""audit.toml, checked."""

import tomllib
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, get_args

from pydantic import BaseModel, Field, ValidationError, model_validator

from xaudit.data.cohort import MAIN
from xaudit.data.spec import DataSpec, OtherCohort, Section
from xaudit.errors import InputError, suggest
from xaudit.evaluation.settings import Evaluation, Leakage, Protocol
from xaudit.models.spec import ModelSpec
from xaudit.record.flags import flag_kinds
from xaudit.reports import glossary
from xaudit.verdicts.gate.rules import GateSettings
from xaudit.xai_validation.settings import Explanations

S = TypeVar("S", bound=BaseModel)


class ScoreSpec(Section):
    """What a predictions file needs, and what every audit has."""

    seed: int = 0
    title: str | None = None
    description: str | None = None
    data: DataSpec
    evaluation: Evaluation = Evaluation()
    gate: GateSettings = GateSettings()

    @model_validator(mode="after")
    def _gate_names_exist(self) -> "ScoreSpec":
        """A mistyped name would switch a guard off. A user's own checks may add any name."""
        if self.evaluation.checks:
            return self
        for kind in self.gate.block:
            if kind not in flag_kinds():
                raise ValueError(
                    f"`gate.block`: there is no flag '{kind}'. {suggest(kind, flag_kinds())}"
                )
        known = glossary.entries()
        for metric in (rule.metric for rule in self.gate.rule):
            if glossary.stem(metric) not in known and not metric.startswith("quantus_"):
                raise ValueError(
                    f"`gate.rule`: there is no metric '{metric}'. {suggest(metric, known)}"
                )
        return self


class Spec(ScoreSpec):
    cohorts: dict[str, OtherCohort] = {}
    models: dict[str, ModelSpec] = Field(min_length=1)
    protocol: Protocol = Protocol()
    explanations: Explanations = Explanations()
    leakage: Leakage = Leakage()
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    precision: Literal["float32", "bfloat16"] = "float32"

    @model_validator(mode="after")
    def _tables_agree(self) -> "Spec":
        if MAIN in self.cohorts:
            raise ValueError(f"'{MAIN}' is the name of the cohort in [data]; choose another")
        if self.data.split and self.protocol.model_fields_set & {
            "kind",
            "folds",
            "repeats",
            "shares",
        }:
            raise ValueError("`data.split` gives the split, so [protocol] cannot set another")
        return self


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from error


def validated(schema: type[S], content: Mapping[str, Any], origin: str = "") -> S:
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        problems = "\n".join(origin + _describe(schema, content, each) for each in error.errors())
        raise InputError(problems) from error


def _describe(schema: type[BaseModel], content: Any, problem: Mapping[str, Any]) -> str:
    path = problem["loc"]
    key = ".".join(map(str, path))
    if problem["type"] == "extra_forbidden":
        given = reduce(getitem, path[:-1], content)
        unused = [name for name in _keys_at(schema, path[:-1]) if name not in given]
        return f"`{key}` is not a known key. {suggest(path[-1], unused)}"
    if problem["type"] == "missing":
        return f"`{key}` is required."
    message = problem["msg"].removeprefix("Value error, ")
    message += "" if message.endswith((".", "?")) else "."
    return f"`{key}`: {message}" if key else message


def _keys_at(schema: Any, path: tuple[str, ...]) -> list[str]:
    for key in path:
        fields = getattr(schema, "model_fields", None)
        schema = fields[key].annotation if fields else get_args(schema)[-1]
        if isinstance(schema, UnionType):  # an optional table
            schema = get_args(schema)[0]
    return [field.alias or name for name, field in schema.model_fields.items()]
