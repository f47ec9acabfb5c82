"""FUSION-AD, a weighted mean of an additive model and a transformer on a table."""

import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.metaestimators import available_if

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints
from xaudit.data.splits import hold_out
from xaudit.errors import InputError, suggest
from xaudit.models.encoding import TableEncoder
from xaudit.models.frameworks.base import Framework, Tuning
from xaudit.models.learner import Encoded, Learner, best_learner, chosen_settings
from xaudit.models.model import Encoding

_SCHEDULE = {"batch_size": 128, "epochs": 100, "patience": 10, "balanced": True}
# A list holds the values to try on the tuning cases.
SETTINGS: dict[str, dict[str, Any]] = {
    "ebm": {"outer_bags": 4, "interactions": 10, "learning_rate": 0.04, "max_bins": 256},
    "tabtransformer": {
        **_SCHEDULE,
        "size": 16,
        "depth": 2,
        "heads": 2,
        "dropout": 0.1,
        "weight_decay": [1e-3, 1e-2],
        "learning_rate": 3e-3,
    },
    "tabnet": {
        **_SCHEDULE,
        "size": 8,
        "steps": 3,
        "sparsity": [1e-3, 1e-2],
        "weight_decay": 1e-3,
        "learning_rate": 0.02,
        "patience": 20,
    },
}
_PAPERS_MEMBERS = ("ebm", "tabtransformer")
_ARCHITECTURES = {"tabtransformer": "TabTransformer", "tabnet": "TabNet"}

_BAG_SHARES = [85, 0, 15]  # as `hold_out` takes them: each of the EBM's bags stops on the last
_LEARNED_FROM = 1  # how interpret marks a case in a bag
_STOPPED_ON = -1
_LEAST_LIKELIHOOD = 1e-12
# The filters of warnings are global, and the folds of an EBM alone are fitted in threads.
_WARNING_FILTERS = threading.Lock()


class FusionAD(Framework):
    """An Explainable Boosting Machine (EBM) and a TabTransformer, joined by convex weights.

    The weights are those with the least log loss on the tuning cases.

    Args:
        members: From "ebm", "tabtransformer" and "tabnet". With only one, it is that baseline.
        search: For each member, settings that override those in `SETTINGS`, as in
            `{"ebm": {"interactions": 0}}`. For a network, a list holds the values to try.
        random_state: The seed of all that is random in `fit`. None counts as 0.
    """

    def __init__(
        self,
        members: Sequence[str] = _PAPERS_MEMBERS,
        search: Mapping[str, Mapping[str, Any]] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.members = members
        self.search = search
        self.random_state = random_state

    def _has_ebm(self) -> bool:
        return "ebm" in self.members

    def _has_network(self) -> bool:
        return any(name in self.members for name in _ARCHITECTURES)

    @property
    def published_method(self) -> str | None:
        if self.members != _PAPERS_MEMBERS:
            return None
        return (
            "FUSION-AD: an Explainable Boosting Machine and a TabTransformer, "
            "joined by convex weights"
        )

    @property
    def libraries(self) -> list[str]:
        libraries = []
        if self._has_ebm():
            libraries.append("interpret")
        if self._has_network():
            libraries.append("torch")
        return libraries

    @property
    def default_explainers(self) -> list[str]:
        return ["shap", "attention" if self._has_network() else "ebm-terms"]

    def fit(
        self,
        X: pd.DataFrame,
        y: ArrayLike,
        subjects: ArrayLike | None = None,
        tuning: Tuning | None = None,
    ) -> Self:
        """Fit each member, and then their weights.

        Args:
            X: A table of numbers and categories, which may have gaps.
            y: Each case's class.
            subjects: Each case's person. By default, each case is a person of its own.
            tuning: An X and a y on which to choose the networks' settings and the members'
                weights. By default, a fifth of the subjects.
        """
        search = self.search or {}
        for name in (*self.members, *search):
            if name not in SETTINGS:
                raise InputError(f"There is no member '{name}'. {suggest(name, SETTINGS)}")
        labels, subjects = self._start(X, y, subjects)
        rows, held_out = self._split(X, labels, subjects, tuning)
        self.encoder_ = TableEncoder(scale=True, robust=True).fit(X.iloc[rows])
        training = Encoded(self.encoder_.transform(X.iloc[rows]), labels[rows])
        validation = Encoded(self.encoder_.transform(held_out.X), held_out.labels)

        self.members_: dict[str, Any] = {}
        self.histories_: dict[str, dict[str, list[float]]] = {}
        self.chosen_: dict[str, Any] = {}
        for name in self.members:
            settings = {**SETTINGS[name], **search.get(name, {})}
            if name in _ARCHITECTURES:
                self.members_[name] = self._fit_network(name, settings, training, validation)
            else:
                self.members_[name] = self._fit_ebm(settings, training, subjects[rows])

        self.weights_ = self._best_weights(validation)
        if len(self.members) > 1:
            for name, weight in zip(self.members, self.weights_, strict=True):
                self.chosen_[f"{name} weight"] = round(float(weight), 3)
        return self

    def _fit_network(
        self, name: str, grid: dict[str, Any], training: Encoded, validation: Encoded
    ) -> Learner:
        """The best network on the grid. Its history and what was chosen are noted."""
        owners = tuple(self.encoder_.owners_.tolist())  # a list would be taken for values to try
        network = best_learner(
            _ARCHITECTURES[name], grid | {"owners": owners}, training, validation, self.seed_
        )
        self.histories_[name] = network.history
        for setting, value in chosen_settings(network, grid).items():
            self.chosen_[f"{name} {setting}"] = value
        return network

    def _fit_ebm(
        self, settings: dict[str, Any], training: Encoded, subjects: Ints
    ) -> BaseEstimator:
        from interpret.glassbox import ExplainableBoostingClassifier

        if len(self.classes_) > 2:
            settings = settings | {"interactions": 0}  # it has none for several classes
        # Its own bags would split a subject's cases.
        bags = np.full((len(subjects), settings["outer_bags"]), _LEARNED_FROM, np.int8)
        for bag in range(bags.shape[1]):
            rng = seeds.generator(self.seed_, bag)
            fold = hold_out(subjects, training.labels, _BAG_SHARES, rng, repeat=0)
            bags[fold.test, bag] = _STOPPED_ON
        weights = compute_sample_weight("balanced", training.labels)
        ebm = ExplainableBoostingClassifier(**settings, n_jobs=1, random_state=self.seed_)
        with _WARNING_FILTERS, warnings.catch_warnings(action="ignore", category=UserWarning):
            return ebm.fit(training.matrix, training.labels, sample_weight=weights, bags=bags)

    def _best_weights(self, validation: Encoded) -> Floats:
        """The convex weights with the least log loss. A softmax keeps them convex."""
        cases = np.arange(len(validation.labels))
        probabilities = self._by_member(validation.matrix)
        likelihoods = probabilities[:, cases, validation.labels].clip(_LEAST_LIKELIHOOD)

        def log_loss(logits: Floats) -> float:
            return -np.log(softmax(logits) @ likelihoods).mean()

        equal_weights = np.zeros(len(likelihoods))
        return softmax(minimize(log_loss, equal_weights).x)

    def _by_member(self, matrix: Floats) -> Floats:
        """Probabilities, as members × cases × classes."""
        return np.array([member.predict_proba(matrix) for member in self.members_.values()])

    def _head(self, matrix: Floats) -> Floats:
        return np.tensordot(self.weights_, self._by_member(matrix), axes=1)

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """Cases × classes, in the order of `classes_`."""
        return self._head(self.encoder_.transform(X))

    def encoding(self) -> Encoding:
        """Its first step, so that explanations can mix rows that are already encoded."""
        return Encoding(
            encode=self.encoder_.transform,
            owners=self.encoder_.owners_,
            head=self._head,
            thread_safe=False,
        )

    @available_if(_has_network)
    def attention(self, X: pd.DataFrame) -> Floats:
        """That of the TabTransformer or, without one, TabNet's masks."""
        network = next(self.members_[name] for name in _ARCHITECTURES if name in self.members_)
        return network.apply("attention", self.encoder_.transform(X))

    @available_if(_has_ebm)
    def terms(self, X: pd.DataFrame) -> Floats:
        """The EBM's terms, as cases × features × classes, in log-odds.

        An interaction is split evenly between its two features.
        """
        ebm = self.members_["ebm"]
        by_term = ebm.eval_terms(self.encoder_.transform(X))
        if by_term.ndim == 2:  # with two classes, it speaks only of the second
            by_term = np.stack([-by_term, by_term], axis=-1)
        by_feature = np.zeros((len(X), len(self.feature_names_in_), by_term.shape[-1]))
        for term, columns in enumerate(ebm.term_features_):
            for column in columns:
                by_feature[:, self.encoder_.owners_[column]] += by_term[:, term] / len(columns)
        return by_feature
