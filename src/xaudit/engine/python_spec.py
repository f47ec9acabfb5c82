"""The arguments of `xaudit.audit` become a spec."""

from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Any

from pandas.api.types import is_list_like
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from xaudit.engine.arrays import Columns, refuse_subjects_as_groups, split_inputs
from xaudit.engine.options import as_tables
from xaudit.errors import InputError, suggest
from xaudit.models.adapters.formats import format_of
from xaudit.models.importing import import_object
from xaudit.models.pipelines import fitted_part
from xaudit.models.spec import ONLY_WITH


def spec_from_arguments(
    model: Any,
    X: Any,
    y: Any,
    *,
    subject: Any,
    groups: Any,
    positive: Any,
    images: Any,
    regions: Any,
    options: Mapping[str, Any],
) -> dict[str, Any]:
    options = dict(options)
    thresholds = {}
    if isinstance(options.get("threshold"), Mapping):
        thresholds = options.pop("threshold")
    spec, model_keys = as_tables(options)
    if subject is None and not spec["data"].get("subject"):
        refuse_subjects_as_groups(groups)
    frame, y, images = split_inputs(X, y, images)
    columns = Columns(frame)
    if "reference" in model_keys:
        model_keys["reference"] = _reference_columns(model_keys["reference"], columns)
    data = {
        "label": columns.add("label", y),
        "positive": positive,
        "subject": columns.add("subject", subject),
        "image": columns.add_images("image", images),
        "regions": columns.add_images("region", regions) or [],
        "groups": columns.add_groups(groups),
        "table": columns.frame,
        **spec["data"],
    }
    drop = data.get("drop", [])
    if data.get("features") is None and is_list_like(drop):
        # What came as an array beside X is no input.
        data["drop"] = [*drop, *(name for name in columns.frame if name not in frame)]

    models = model if isinstance(model, Mapping) else {"model": model}
    tables = _model_tables(models, model_keys)
    for name, threshold in thresholds.items():
        if name not in tables:
            raise InputError(
                f"`threshold` names '{name}', which is no model. {suggest(name, tables)}"
            )
        tables[name]["threshold"] = threshold
    return spec | {"data": data, "models": tables}


def _reference_columns(given: Any, columns: Columns) -> Any:
    """The vendor's scores may be arrays, which become columns like the labels."""
    if isinstance(given, Mapping):
        return {name: columns.add("reference", scores) for name, scores in given.items()}
    return columns.add("reference", given)


def _model_tables(models: Mapping[str, Any], keys: dict[str, Any]) -> dict[str, dict[str, Any]]:
    explainers = keys.get("explainers")
    is_single = isinstance(explainers, Mapping) or not is_list_like(explainers)
    if explainers is not None and (is_single or callable(explainers)):
        keys["explainers"] = [explainers]
    kinds = {name: _kind(model, keys) for name, model in models.items()}
    tables = {}
    for name, kind in kinds.items():
        # Among models of both kinds, each takes the keys that apply to it.
        other_kinds = set(kinds.values()) - {kind}
        foreign = {key for other in other_kinds for key in ONLY_WITH[other]} - ONLY_WITH[kind]
        tables[name] = {kind: models[name]} | {key: keys[key] for key in keys.keys() - foreign}
    return tables


def _kind(model: Any, keys: Mapping[str, Any]) -> str:
    """The key of a spec that would name it."""
    if isinstance(model, str) and model.startswith(("http://", "https://")):
        return "url"
    is_elsewhere = "python" in keys  # and so cannot be imported here
    return "load" if is_elsewhere or not _is_recipe(model) else "recipe"


def _is_recipe(model: Any) -> bool:
    """Whether it has yet to be fitted."""
    if isinstance(model, str):
        if model.startswith("timm:") or PurePath(model).drive:
            return False
        if ":" not in model:
            return "." not in model and format_of(Path(model)) is None  # or it names a file
        model = import_object(model)
    if isinstance(model, type):
        return hasattr(model, "fit")
    if not hasattr(model, "get_params"):
        return False
    try:
        check_is_fitted(fitted_part(model))
    except NotFittedError:
        return True
    return False
