"""`xaudit.run` and `xaudit.audit`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import Any

from pandas.api.types import is_list_like
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from xaudit.engine.arrays import Columns, as_frame, split_inputs
from xaudit.engine.prepare import Places
from xaudit.engine.recorder import Progress
from xaudit.engine.result import PathLike, Result, finish
from xaudit.engine.spec import Spec, read_toml, validated
from xaudit.engine.task_graph import run_audit
from xaudit.models.importing import import_object, importing_from
from xaudit.models.spec import ONLY_WITH, ModelSpec


def run(
    spec: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    data_folder: PathLike | None = None,
    overwrite: bool = False,
    cache: bool = True,
    resume: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run the audit in a spec file, or in a dict with the same keys. `out` keeps the run folder.

    The data's paths start from `data_folder`, if given. `resume` also reuses cached results of
    your own code. `scheduler` is the address of a Dask scheduler.
    """
    with opened(spec) as (checked, folder, own_modules):
        places = Places(folder, folder if data_folder is None else Path(data_folder), own_modules)
        work = partial(
            run_audit,
            checked,
            places,
            progress,
            use_cache=cache,
            resume=resume,
            scheduler=scheduler,
        )
        return finish(work, out, overwrite)


@contextmanager
def opened(
    spec: PathLike | Mapping[str, Any],
) -> Iterator[tuple[Spec, Path, Callable[[], dict[str, Any]]]]:
    """The checked spec and its folder, from which modules can meanwhile be imported."""
    if isinstance(spec, Mapping):
        yield validated(Spec, spec), Path(), dict
        return
    checked = validated(Spec, read_toml(Path(spec)), f"{spec}: ")
    with importing_from(Path(spec).parent) as own_modules:
        yield checked, Path(spec).parent, own_modules


def audit(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    subject: Any = None,
    groups: Any = None,
    positive: Any = None,
    images: Any = None,
    regions: Any = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    cache: bool = True,
    progress: Progress | None = None,
    **keys: Any,
) -> Result:
    """Audit a model, or a dict of named models, on inputs `X` and labels `y`.

    A fitted estimator, a torch module or a function is scored as it is. An unfitted estimator or a
    recipe's name is cross-validated. `X` is a table, an array of cases × channels × height × width,
    or a torch Dataset or DataLoader of images and labels. `y`, `subject`, `groups`, `images` and
    `regions` (masks) are arrays, or name columns of `X`. `keys` are those of a spec's model, such
    as `explainers` and `classes`, or of the spec itself, such as `seed=1`.
    """
    X, y, images = split_inputs(X, y, images)
    frame = as_frame(X)
    columns = Columns(frame)
    data = {
        "label": columns.name("label", y),
        "positive": positive,
        "subject": columns.name("subject", subject),
        "image": columns.images("image", images),
        "regions": columns.images("region", regions) or [],
        "groups": columns.groups(groups),
        "table": columns.frame,
        **keys.pop("data", {}),
    }
    if data.get("features") is None and is_list_like(drop := data.get("drop", [])):
        # What came as an array beside X is no input.
        data["drop"] = [*drop, *(name for name in columns.frame if name not in frame)]

    own = {key: keys.pop(key) for key in ModelSpec.model_fields.keys() & keys.keys() - {"seed"}}
    if isinstance(named := own.get("explainers"), str) or callable(named):
        own["explainers"] = [named]
    given = model if isinstance(model, Mapping) else {"model": model}
    kinds = {name: "recipe" if _is_recipe(each) else "load" for name, each in given.items()}
    # Among models of both kinds, each takes the keys that apply to it.
    foreign = {
        kind: ONLY_WITH[other] if other in kinds.values() else ()
        for kind, other in permutations(ONLY_WITH)
    }
    models = {
        name: {kind: given[name]}
        | {key: value for key, value in own.items() if key not in foreign[kind]}
        for name, kind in kinds.items()
    }
    spec = {"data": data, "models": models, **keys}
    return run(spec, out, overwrite=overwrite, cache=cache, progress=progress)


def _is_recipe(model: Any) -> bool:
    if isinstance(model, str):
        if ":" not in model or model.startswith("timm:"):
            return "." not in model and ":" not in model  # otherwise a file
        model = import_object(model)
    if not hasattr(model, "get_params") or isinstance(model, type):
        return isinstance(model, type) and hasattr(model, "fit")
    try:
        check_is_fitted(model)
    except NotFittedError:
        return True
    return False
