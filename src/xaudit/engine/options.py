"""Keyword arguments of `xaudit.score` and `xaudit.audit`, sorted into the tables of a spec."""

from collections.abc import Callable, Collection, Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from xaudit.errors import InputError, suggest
from xaudit.evaluation.settings import Evaluation
from xaudit.models.spec import ModelSpec


class DataOptions(TypedDict, total=False):
    """The keys of [data] that apply with or without a model."""

    labels: Mapping[Any, Any]
    missing: Sequence[Any] | Mapping[str, Any]
    not_missing: Sequence[Any] | Mapping[str, Any]
    spellings: str | None
    value_labels: bool
    padded_ids: str | None
    subject_pattern: str
    categorical: Sequence[str]
    bands: Mapping[str, Sequence[float]]
    intersections: Sequence[Sequence[str]]
    sheet: str | None
    decimal: str | None
    encoding: str | None


class Options(DataOptions, total=False):
    """The rarer keywords that `score` and `audit` share."""

    description: str
    evaluation: Mapping[str, Any]
    decision_thresholds: Sequence[float]
    smallest_group: int
    meaningful_difference: float
    noise: Sequence[float]
    noisy_scans: int
    missing_inputs: Sequence[float]
    rules: bool


class ScanOptions(TypedDict, total=False):
    """The keys of [data] that say how to read scans and regions."""

    slices: int
    axes: str
    rotate: int
    flip: Literal["horizontal", "vertical"]
    intensity: Literal["min-max"] | Sequence[float]
    regions_in: Literal["file", "view"]


class AuditOptions(Options, ScanOptions, total=False):
    """With those that only `audit` has: the other tables of a spec, and the keys of a model."""

    data: Mapping[str, Any]
    cohorts: Mapping[str, Mapping[str, Any]]
    protocol: Mapping[str, Any]
    explanations: Mapping[str, Any]
    leakage: Mapping[str, Any]
    device: str
    precision: Literal["float32", "bfloat16"]

    params: Mapping[str, Any]
    tune: Mapping[str, Sequence[Any]]
    prepare: bool
    allow_pickle: bool
    python: str | PathLike[str]
    token_env: str
    timeout: float
    batch_size: int
    weights: str | PathLike[str]
    image: Mapping[str, Any]
    preprocess: str | Callable[[Any], Any]
    trained_on: str | PathLike[str] | ArrayLike | None
    reference: str | ArrayLike | Mapping[Any, str | ArrayLike]
    reference_tolerance: float
    output: Literal["logits", "probabilities"]
    output_key: int | str | Sequence[int | str]
    layer: str | Sequence[str]
    missing_value: float | Literal["nan"]
    inputs: Sequence[str]
    explainer_seed: int


def keywords(
    named: Mapping[str, Any], further: Mapping[str, Any], allowed: Collection[str]
) -> dict[str, Any]:
    """The keywords that were given: the `named` ones that are not None, and the `further` ones."""
    for key in further:
        if key not in allowed:
            raise InputError(f"`{key}` is not a known key. {suggest(key, [*named, *allowed])}")
    return {key: value for key, value in named.items() if value is not None} | dict(further)


def as_tables(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A spec without its models, and the keys that belong to each model.

    A key of [evaluation] or [data] may come on its own or within its table, but not both ways.
    """
    tables = {name: _table(options, name) for name in ("data", "evaluation")}
    spec: dict[str, Any] = dict(tables)
    model = {}
    for key, value in options.items():
        if key in tables:
            continue
        if key in Evaluation.model_fields:
            _put(tables, "evaluation", key, value)
        elif key in DataOptions.__annotations__ or key in ScanOptions.__annotations__:
            _put(tables, "data", key, value)
        elif key in ModelSpec.model_fields and key != "seed":  # the seed is the audit's
            model[key] = value
        else:
            spec[key] = value
    return spec, model


def _table(options: Mapping[str, Any], name: str) -> dict[str, Any]:
    table = options.get(name, {})
    if isinstance(table, Evaluation):
        return {key: getattr(table, key) for key in table.model_fields_set}
    if not isinstance(table, Mapping):
        raise InputError(f"`{name}` must be a dict with the keys of [{name}].")
    return dict(table)


def _put(tables: Mapping[str, dict[str, Any]], name: str, key: str, value: Any) -> None:
    if key in tables[name]:
        raise InputError(f"`{key}` is given twice: on its own, and in `{name}`. Remove one.")
    tables[name][key] = value
