"""Shapley values outside an audit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from xaudit.data.cohort import Floats
from xaudit.models.model import Encoding, Model
from xaudit.xai_validation.explainers.shapley import to_precision
from xaudit.xai_validation.perturbation.table_masking import Masker


@dataclass(frozen=True, eq=False)
class ShapValues:
    values: Floats  # cases × features × classes, in the order of the model's outputs
    errors: Floats  # their standard errors, given the background
    base_values: Floats
    cases: pd.DataFrame

    def to_shap(self) -> Any:
        """As a `shap.Explanation`, for shap's plots."""
        import shap

        base = np.tile(self.base_values, (len(self.cases), 1))
        return shap.Explanation(
            self.values,
            base,
            self.cases.to_numpy(),
            feature_names=list(self.cases),
            error_std=self.errors,
        )


def as_model(native: Any, example: pd.DataFrame) -> Model:
    call, names = getattr(native, "predict_proba", native), list(example)
    if hasattr(native, "n_features_in_") and not hasattr(native, "feature_names_in_"):
        encoding = Encoding(
            lambda table: table.to_numpy(float),
            np.arange(len(names)),
            call,
            type(native).__module__.startswith("sklearn."),
        )
        columns = np.arange(len(native.classes_))
        return Model(
            native,
            lambda table: call(table.to_numpy(float)),
            names,
            columns,
            len(columns),
            names,
            encoding,
        )
    classes = max(2, np.size(call(example[:1])))
    return Model(
        native,
        call,
        names,
        np.arange(classes),
        classes,
        names,
        native.encoding() if hasattr(native, "encoding") else None,
    )


def shap_values(
    model: Any,
    cases: pd.DataFrame,
    background: pd.DataFrame,
    *,
    error: float | None = None,
    seed: int = 0,
) -> ShapValues:
    """Interventional Shapley values of an estimator's or a function's probabilities.

    With `error`, sampling goes on until the standard errors are that share of the values' size.
    """
    masker = Masker(as_model(model, cases), cases, background)
    return ShapValues(
        *to_precision(masker, seed, error), masker.model.predict(background).mean(axis=0), cases
    )
