"""FUSION-AD: an Explainable Boosting Machine and a TabTransformer, joined by convex weights."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if

from xaudit import seeds
from xaudit.data.cohort import Floats, Ints
from xaudit.data.splits import hold_out
from xaudit.errors import InputError, suggest
from xaudit.models.encoding import TableEncoder
from xaudit.models.frameworks.base import Framework
from xaudit.models.learner import searched
from xaudit.models.model import Encoding

_SCHEDULE = {"batch_size": 128, "epochs": 100, "patience": 10, "balanced": True}
# A list holds the values to try on the tuning cases.
SETTINGS: dict[str, dict[str, Any]] = {
    "ebm": {"outer_bags": 4, "interactions": 10, "learning_rate": 0.04, "max_bins": 256},
    "tabtransformer": _SCHEDULE
    | {
        "size": 16,
        "depth": 2,
        "heads": 2,
        "dropout": 0.1,
        "weight_decay": [1e-3, 1e-2],
        "learning_rate": 3e-3,
    },
    "tabnet": _SCHEDULE
    | {
        "size": 8,
        "steps": 3,
        "sparsity": [1e-3, 1e-2],
        "weight_decay": 1e-3,
        "learning_rate": 0.02,
        "patience": 20,
    },
}
_NETWORKS = {"tabtransformer": "TabTransformer", "tabnet": "TabNet"}


class FusionAD(Framework):
    """With one of `members`, it is that baseline. `search` overrides entries of SETTINGS."""

    def __init__(
        self,
        members: Sequence[str] = ("ebm", "tabtransformer"),
        search: Mapping[str, Mapping[str, Any]] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.members, self.search, self.random_state = members, search, random_state

    @property
    def published_method(self) -> str | None:
        if self.members != ("ebm", "tabtransformer"):
            return None
        return "FUSION-AD: an Explainable Boosting Machine and a TabTransformer, joined by convex weights"

    @property
    def libraries(self) -> list[str]:
        libraries = []
        if "ebm" in self.members:
            libraries.append("interpret")
        if any(name in self.members for name in _NETWORKS):
            libraries.append("torch")
        return libraries

    @property
    def default_explainers(self) -> list[str]:
        return ["shap", "attention" if hasattr(self, "attention") else "ebm-terms"]

    def fit(self, X: pd.DataFrame, y: Any, subjects: Any = None, tuning: Any = None) -> Self:
        for name in {*self.members, *(self.search or {})} - set(SETTINGS):
            raise InputError(f"There is no member '{name}'. {suggest(name, SETTINGS)}")
        codes, subjects = self._start(X, y, subjects)
        rows, (held, truth) = self._divide(X, codes, subjects, tuning)
        self.encoder_ = TableEncoder(scale=True, robust=True).fit(X.iloc[rows])
        training = self.encoder_.transform(X.iloc[rows]), codes[rows]
        validation = self.encoder_.transform(held), truth

        self.members_, self.histories_ = {}, {}
        self.chosen_: dict[str, Any] = {}
        for name in self.members:
            grid = SETTINGS[name] | dict((self.search or {}).get(name, {}))
            if name == "ebm":
                self.members_[name] = self._boost(grid, *training, subjects[rows])
                continue
            owners = {"owners": tuple(self.encoder_.owners_.tolist())}
            self.members_[name] = network = searched(
                _NETWORKS[name], grid | owners, training, validation, self.seed_
            )
            self.histories_[name] = network.history
            self.chosen_ |= {
                f"{name} {k}": network.settings[k] for k, v in grid.items() if isinstance(v, list)
            }

        likelihoods = self._each(validation[0])[:, np.arange(len(truth)), truth].clip(1e-12)
        best = minimize(
            lambda z: -np.log(softmax(z) @ likelihoods).mean(), np.zeros(len(likelihoods))
        )
        self.weights_ = softmax(best.x)
        if len(self.members) > 1:
            self.chosen_ |= {
                f"{name} weight": round(float(w), 3)
                for name, w in zip(self.members, self.weights_, strict=True)
            }
        return self

    def _boost(self, settings: dict[str, Any], matrix: Floats, codes: Ints, subjects: Ints) -> Any:
        from interpret.glassbox import ExplainableBoostingClassifier

        if len(self.classes_) > 2:
            settings = settings | {"interactions": 0}  # it has none for several classes
        bags = np.ones((len(codes), settings["outer_bags"]), np.int8)  # -1 where it stops early
        for bag in range(bags.shape[1]):
            bags[
                hold_out(subjects, codes, [85, 0, 15], seeds.generator(self.seed_, bag), 0).test,
                bag,
            ] = -1
        booster = ExplainableBoostingClassifier(**settings, n_jobs=1, random_state=self.seed_)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return booster.fit(matrix, codes, compute_sample_weight("balanced", codes), bags=bags)

    def _each(self, matrix: Floats) -> Floats:
        return np.array([member.predict_proba(matrix) for member in self.members_.values()])

    def _head(self, matrix: Floats) -> Floats:
        return np.tensordot(self.weights_, self._each(matrix), 1)

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return self._head(self.encoder_.transform(X))

    def encoding(self) -> Encoding:
        return Encoding(self.encoder_.transform, self.encoder_.owners_, self._head, False)

    @available_if(lambda self: set(self.members) & set(_NETWORKS))
    def attention(self, X: pd.DataFrame) -> Floats:
        network = next(self.members_[name] for name in _NETWORKS if name in self.members_)
        return network.apply("attention", self.encoder_.transform(X))

    @available_if(lambda self: "ebm" in self.members)
    def terms(self, X: pd.DataFrame) -> Floats:
        """Cases × features × classes, in log-odds. An interaction is split between its two features."""
        booster = self.members_["ebm"]
        values = booster.eval_terms(self.encoder_.transform(X))
        values = np.stack([-values, values], axis=-1) if values.ndim == 2 else values
        terms = np.zeros((len(X), len(self.feature_names_in_), values.shape[-1]))
        for at, columns in enumerate(booster.term_features_):
            for column in columns:
                terms[:, self.encoder_.owners_[column]] += values[:, at] / len(columns)
        return terms
