"""A recipe and training cases become a Model."""

from collections.abc import Sequence
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from xaudit import seeds
from xaudit.data.arrays import Ints, count
from xaudit.data.cohort import Cohort
from xaudit.data.splits import k_fold
from xaudit.errors import InputError, ModelError
from xaudit.models.adapters.estimator import from_estimator
from xaudit.models.adapters.thresholds import with_own_threshold
from xaudit.models.capabilities import KnowsItsClasses, NamesItsInputs, has
from xaudit.models.model import Model
from xaudit.models.pipelines import comes_from, parts

_DEFAULT_INNER_FOLDS = 5  # what `cv=None` means in scikit-learn


def inputs_of(estimator: object, stated: Sequence[str] | None) -> Sequence[str]:
    """The kinds of input that a recipe gets: those `stated` in the spec, or those that it names."""
    if stated:
        return stated
    if has(estimator, NamesItsInputs):
        return estimator.takes
    return ["table"]


def fit(
    estimator: Any,
    training: Cohort,
    seed: int,
    inputs: Sequence[str] | None = None,
    tuning: Cohort | None = None,
) -> Model:
    """Fit a fresh estimator in place.

    Args:
        estimator: From `make_recipe`.
        training: The cases to learn from. A `fit` that takes `subjects` or `groups` gets theirs.
        seed: For its inner splits, and each `random_state` that is not set.
        inputs: The kinds of input that the spec states, if it does.
        tuning: Cases for a recipe that stops early, or weighs its parts, on cases of its own.
    """
    features = training.columns_for(inputs_of(estimator, inputs))
    present = np.unique(training.labels)
    if len(present) < 2:
        raise InputError(
            f"a training fold holds only the class '{training.classes[present[0]]}'. "
            "At least two classes need two or more subjects each."
        )
    _seed_unseeded_parts(estimator, seed)
    native_classes = _native_classes(estimator, training.classes, present)

    def native_labels(cases: Cohort) -> np.ndarray:
        return native_classes[np.searchsorted(present, cases.labels)]

    arguments = _give_subjects(estimator, training, seed)
    takes_tuning = "tuning" in signature(estimator.fit).parameters
    if takes_tuning and tuning is not None and set(tuning.labels) == set(present):
        arguments["tuning"] = (tuning.inputs[features], native_labels(tuning))
    table = training.inputs[features]
    try:
        estimator.fit(table.copy(), native_labels(training), **arguments)
    except Exception as error:
        raise ModelError("the recipe failed to fit", error) from error

    output_classes = np.sort(native_classes)
    if has(estimator, KnowsItsClasses):
        output_classes = estimator.classes_
    model = from_estimator(
        estimator,
        table,
        columns=present[pd.Index(native_classes).get_indexer(output_classes)],
        class_count=len(training.classes),
        needs_frame=True,
    )
    return with_own_threshold(model, table)


def _seed_unseeded_parts(estimator: BaseEstimator, seed: int) -> None:
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    estimator.set_params(**{name: seeds.derive(seed, name) for name in unseeded})


def _native_classes(estimator: object, classes: tuple[str, ...], present: Ints) -> np.ndarray:
    """The present classes as the user wrote them, so that a `class_weight` means what it says."""
    names = np.array(classes)[present]
    numbers = pd.to_numeric(names, errors="coerce")
    if np.issubdtype(numbers.dtype, np.integer):
        names = numbers
    elif sorted(names) == ["False", "True"]:
        names = np.where(names == "True", 1, 0)
    # XGBoost takes 0, 1, 2, ... and nothing else.
    wants_codes = any(comes_from(part, "xgboost") for part in parts(estimator))
    are_codes = sorted(names.tolist()) == list(range(len(names)))
    if wants_codes and not are_codes:
        return np.arange(len(names))
    return names


def _give_subjects(estimator: BaseEstimator, training: Cohort, seed: int) -> dict[str, Any]:
    """Make the estimator's own splits (search, stacking, calibration) keep subjects whole.

    A `cv` that only counts folds is replaced by folds of subjects. The result holds the arguments
    through which `fit` takes the subjects itself.
    """
    prefix = ""  # a Pipeline passes "step__name" on to that step
    while isinstance(estimator, Pipeline):
        step, estimator = estimator.steps[-1]
        prefix += f"{step}__"
    accepted = {"groups", "subjects"} & signature(estimator.fit).parameters.keys()

    params = estimator.get_params(deep=False)
    if "cv" in params:
        splitter = params["cv"]
        if splitter is None or type(splitter) is int:
            wanted = splitter if splitter else _DEFAULT_INNER_FOLDS
            estimator.set_params(cv=_inner_folds(training, wanted, seed))
        elif "Group" in type(splitter).__name__:  # GroupKFold and its kin
            accepted.add("groups")
    return {prefix + name: training.subjects for name in accepted}


def _inner_folds(training: Cohort, wanted: int, seed: int) -> list[tuple[Ints, Ints]]:
    fold_count = min(wanted, count(training.subjects))
    rng = seeds.generator(seed, "inner")
    folds = k_fold(training.subjects, training.labels, fold_count, rng)
    return [(fold.train, fold.test) for fold in folds]
