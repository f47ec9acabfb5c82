"""What all the frameworks share: scikit-learn's interface, and validation by subject."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin

from xaudit import extras, seeds
from xaudit.data.arrays import Ints
from xaudit.data.splits import hold_out
from xaudit.models.inputs import Labelled

Tuning = tuple[pd.DataFrame, ArrayLike]  # an X and a y
_VALIDATION_SHARES = [80, 0, 20]  # as `hold_out` takes them: to train, to tune, to test


class Framework(ClassifierMixin, BaseEstimator):
    """A classifier of DataFrames, whose inner splits keep each subject on one side."""

    random_state: int | None

    @property
    def libraries(self) -> list[str]:
        """Those of `xaudit.extras` that it needs, with the parameters that it has."""
        raise NotImplementedError

    @property
    def on_torch(self) -> bool:
        return "torch" in self.libraries

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The most probable class of each case."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _start(
        self, X: pd.DataFrame, y: ArrayLike, subjects: ArrayLike | None
    ) -> tuple[Ints, Ints]:
        """How every `fit` begins. It gives each case's class and subject as running numbers."""
        extras.require(type(self).__name__, *self.libraries)
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.classes_, labels = np.unique(y, return_inverse=True)
        seed = 0 if self.random_state is None else self.random_state
        self.seed_ = seeds.derive(seed, "framework")
        if subjects is None:
            return labels, np.arange(len(X))
        _, subject_numbers = np.unique(subjects, return_inverse=True)
        return labels, subject_numbers

    def _split(
        self, X: pd.DataFrame, labels: Ints, subjects: Ints, tuning: Tuning | None
    ) -> tuple[Ints, Labelled]:
        """The rows to train on, and the cases to validate on: `tuning`, or a fifth of subjects."""
        if tuning is not None:
            tuning_X, tuning_y = tuning
            return np.arange(len(X)), Labelled(tuning_X, np.searchsorted(self.classes_, tuning_y))
        rng = seeds.generator(self.seed_, "validation")
        fold = hold_out(subjects, labels, _VALIDATION_SHARES, rng, repeat=0)
        return fold.train, Labelled(X.iloc[fold.test], labels[fold.test])
