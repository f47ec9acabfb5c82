"""A recipe and training cases become a Model."""

from collections.abc import Sequence
from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from xaudit import seeds
from xaudit.data.cohort import Cohort, Ints, count
from xaudit.data.splits import k_fold
from xaudit.errors import InputError, ModelError
from xaudit.models.model import Encoding, Model, with_capabilities
from xaudit.models.recipes.recipe import is_prepared, parts


def inputs_of(estimator: Any, stated: Sequence[str] | None) -> Sequence[str]:
    return stated or getattr(estimator, "takes", ["table"])


def fit(
    estimator: Any,
    training: Cohort,
    seed: int,
    inputs: Sequence[str] | None = None,
    tuning: Cohort | None = None,
) -> Model:
    """`tuning` cases go to a recipe that stops early or weighs its parts on cases of its own."""
    features = training.columns_for(inputs_of(estimator, inputs))
    present = np.unique(training.labels)
    if len(present) < 2:
        raise InputError(
            f"a training fold holds only the class '{training.classes[present[0]]}'. "
            "At least two classes need two or more subjects each."
        )
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    estimator.set_params(**{name: seeds.derive(seed, name) for name in unseeded})
    names = _native_labels(estimator, training.classes, present)
    labels = names[np.searchsorted(present, training.labels)]
    arguments = _give_subjects(estimator, training, seed)
    if (
        tuning
        and "tuning" in signature(estimator.fit).parameters
        and set(tuning.labels) == set(present)
    ):
        arguments["tuning"] = (
            tuning.inputs[features],
            names[np.searchsorted(present, tuning.labels)],
        )
    try:
        estimator.fit(training.inputs[features].copy(), labels, **arguments)
    except Exception as error:
        raise ModelError("the recipe failed to fit", error) from error

    order = pd.Index(names).get_indexer(getattr(estimator, "classes_", np.sort(names)))
    model = Model(
        native=estimator,
        call=estimator.predict_proba,
        features=features,
        native_names=features,
        columns=present[order],
        class_count=len(training.classes),
    )
    if not is_prepared(estimator):
        return with_capabilities(model, training)
    encoder, classifier = estimator[0], estimator[-1]
    thread_safe = all(
        type(part).__module__.startswith("sklearn.")
        for part in parts(classifier)
        if hasattr(part, "fit")
    )
    encoding = Encoding(encoder.transform, encoder.owners_, classifier.predict_proba, thread_safe)
    return replace(model, encoding=encoding)


def _native_labels(estimator: Any, classes: tuple[str, ...], present: Ints) -> np.ndarray:
    """Labels as the user wrote them, so that a `class_weight` means what it says."""
    names = np.array(classes)[present]
    numbers = pd.to_numeric(names, errors="coerce")
    if np.issubdtype(numbers.dtype, np.integer):
        names = numbers
    elif sorted(names) == ["False", "True"]:
        names = (names == "True").astype(int)
    # XGBoost takes 0, 1, 2, ... and nothing else.
    wants_codes = any(type(part).__module__.startswith("xgboost.") for part in parts(estimator))
    if wants_codes and sorted(names.tolist()) != list(range(len(names))):
        return np.arange(len(names))
    return names


def _give_subjects(estimator: Any, training: Cohort, seed: int) -> dict[str, Any]:
    """Make the estimator's own splits (search, stacking, calibration) keep subjects whole."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        step, estimator = estimator.steps[-1]
        prefix += f"{step}__"
    splitter = estimator.get_params(deep=False).get("cv", False)
    if splitter is None or type(splitter) is int:
        folds = min(splitter or 5, count(training.subjects))
        inner = k_fold(training.subjects, training.labels, folds, seeds.generator(seed, "inner"))
        estimator.set_params(cv=[(fold.train, fold.test) for fold in inner])
    accepted = {"groups", "subjects"} & signature(estimator.fit).parameters.keys()
    if "Group" in type(splitter).__name__:
        accepted.add("groups")
    return {prefix + name: training.subjects for name in accepted}
