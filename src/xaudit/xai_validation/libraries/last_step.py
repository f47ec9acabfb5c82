"""The classifier at the end of a pipeline, and the feature behind each column that it gets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from xaudit.data.arrays import Floats
from xaudit.evaluation.intervals import Undefined
from xaudit.models.adapters.objects import users_object
from xaudit.models.model import Model
from xaudit.models.pipelines import fitted_part, wrapped_by

_MOST_ROWS_TRIED = 2000


@dataclass(frozen=True, eq=False)
class LastStep:
    """A model's classifier, and the `steps` before it, of which there may be none."""

    model: Model
    steps: list[Any]
    classifier: Any

    @staticmethod
    def of(model: Model) -> "LastStep":
        steps = []
        estimator = fitted_part(users_object(model.native))
        while True:
            if isinstance(estimator, Pipeline):
                # A sampler has no `transform`, and acts only in training.
                steps += [step for _, step in estimator.steps[:-1] if hasattr(step, "transform")]
                estimator = estimator[-1]
            elif (inner := wrapped_by(estimator)) is not None:
                estimator = inner
            elif isinstance(estimator, FixedThresholdClassifier | TunedThresholdClassifierCV):
                estimator = getattr(estimator, "estimator_", estimator.estimator)
            else:
                return LastStep(model, steps, estimator)

    def taken_by_model(self, table: pd.DataFrame) -> Any:
        """The rows as the whole model takes them."""
        inputs = self.model.native_inputs(table)
        return inputs.to_numpy() if self.model.by_position else inputs

    def inputs(self, table: pd.DataFrame) -> Any:
        """The rows as the classifier takes them."""
        inputs = self.taken_by_model(table)
        for step in self.steps:
            inputs = step.transform(inputs)
        return inputs.toarray() if issparse(inputs) else inputs

    def membership(self, reference: pd.DataFrame) -> Floats:
        """The classifier's columns × features: 1 where a column changes with that feature."""
        features = list(self.model.features)
        if not self.steps:
            return np.eye(len(features))
        rows = reference[features][:_MOST_ROWS_TRIED].reset_index(drop=True)
        before = pd.DataFrame(self.inputs(rows))
        changed = []
        for feature in features:
            moved = rows[feature].iloc[np.roll(rows.index, 1)].set_axis(rows.index)
            after = pd.DataFrame(self.inputs(rows.assign(**{feature: moved})))
            is_same = (after == before) | (after.isna() & before.isna())
            changed.append(~is_same.all().to_numpy())
        membership = np.column_stack(changed)
        if (membership.sum(axis=1) > 1).any():
            raise Undefined(
                "the pipeline mixes features before its classifier, so their values cannot be "
                "told apart; use `shap` or `shap:PermutationExplainer`"
            )
        return membership.astype(float)
