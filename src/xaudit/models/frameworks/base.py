"""What the frameworks share: scikit-learn's interface, validation subjects and frozen backbones."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from xaudit import extras, seeds
from xaudit.data.cohort import Floats, Ints
from xaudit.data.images.scan import IMAGE
from xaudit.data.splits import hold_out
from xaudit.data.tables.visits import HISTORY
from xaudit.models.model import Encoding
from xaudit.models.nn.backbones import Backbone
from xaudit.models.spec import ImageSpec

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network

_MIXTURES = 2000
Labelled = tuple[pd.DataFrame, Ints]


def clinical(X: pd.DataFrame) -> pd.DataFrame:
    return X.drop(columns=[IMAGE, HISTORY], errors="ignore")


class Framework(ClassifierMixin, BaseEstimator):
    """`X` is a DataFrame. Its column `image` holds paths or arrays, and the rest is clinical."""

    random_state: int | None

    @property
    def libraries(self) -> list[str]:
        return ["torch"]

    @property
    def on_torch(self) -> bool:
        return "torch" in self.libraries

    def _start(self, X: pd.DataFrame, y: Any, subjects: Any) -> tuple[Ints, Ints]:
        """Classes and subjects as running numbers. Without subjects, each row is its own."""
        extras.require(type(self).__name__, *self.libraries)
        self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.seed_ = seeds.derive(self.random_state or 0, "framework")
        return codes, np.arange(len(X)) if subjects is None else np.unique(
            subjects, return_inverse=True
        )[1]

    def _divide(
        self, X: pd.DataFrame, codes: Ints, subjects: Ints, tuning: Any
    ) -> tuple[Ints, Labelled]:
        """The rows to train on, and the tuning cases: those given, or a fifth of the subjects."""
        if tuning is not None:
            return np.arange(len(X)), (tuning[0], np.searchsorted(self.classes_, tuning[1]))
        fold = hold_out(subjects, codes, [80, 0, 20], seeds.generator(self.seed_, "validation"), 0)
        return fold.train, (X.iloc[fold.test], codes[fold.test])

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class OnBackbones(Framework):
    size: Sequence[int]

    def _backbones(self) -> list[Backbone]:
        raise NotImplementedError

    @property
    def libraries(self) -> list[str]:
        needed = [library for backbone in self._backbones() for library in backbone.libraries]
        return list(dict.fromkeys(["torch", *needed]))

    @property
    def view(self) -> ImageSpec:
        return ImageSpec(size=tuple(self.size), channels=3)

    def weight_files(self) -> list[Path | None]:
        return [each.file() for each in self._backbones()]

    def _embed(self, X: pd.DataFrame, view: str = "plain") -> Floats:
        return np.hstack(
            [np.empty((len(X), 0)), *(each.embed(X[IMAGE], view) for each in self._backbones())]
        )

    def _network(self, head: Any, **options: Any) -> "Network":
        from xaudit.models.nn.network import Network
        from xaudit.models.nn.pooling import Fused

        branches = {each.label: each.module() for each in self._backbones()}
        return Network(
            Fused(branches, head),
            self.view,
            layers=[f"{name}.grid" for name in branches],
            **options,
        )


class OnFrozenFeatures(OnBackbones):
    """Each input is encoded on its own, and a head without gradients decides from the codes."""

    def _encode_others(self, X: pd.DataFrame) -> Floats:
        return np.empty((len(X), 0))

    def _owners(self) -> list[str]:
        """The input behind each column of `_encode_others`."""
        return []

    def _derive(self, others: Floats) -> Floats:
        """What the head makes of the other inputs before it meets the image."""
        return others

    def _classify(self, features: Floats) -> Floats:
        raise NotImplementedError

    def _encode(self, X: pd.DataFrame, view: str = "plain") -> Floats:
        return np.hstack([self._encode_others(X), self._embed(X, view)])

    def _features(self, encoded: Floats) -> Floats:
        others, embedding = np.hsplit(encoded, [len(self._owners())])
        return np.hstack([self._derive(others), embedding])

    def _head(self, encoded: Floats) -> Floats:
        return self._classify(self.scaler_.transform(self._features(encoded), copy=False))

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return self._head(self._encode(X))

    def _standardised(self, encoded: Floats) -> Floats:
        self.width_, self.scaler_ = encoded.shape[1], StandardScaler()
        return self.scaler_.fit_transform(self._features(encoded))

    def _fit_stand_in(self, features: Floats) -> None:
        """A linear head that imitates the real one's log-probabilities, for Grad-CAM to pass through."""
        random, others = (
            seeds.generator(self.seed_, "stand-in"),
            features.shape[1] - self.width_ + len(self._owners()),
        )
        # The head has memorised its training cases, so it is asked about new mixtures of them.
        first, second, third = features[random.integers(len(features), size=(3, _MIXTURES))]
        share = random.random((_MIXTURES, 1))
        mixed = np.hstack([third[:, :others], (share * first + (1 - share) * second)[:, others:]])
        logits = np.log(self._classify(mixed).clip(1e-4))
        say = np.where(
            np.arange(mixed.shape[1]) < others, mixed.shape[1] ** 0.5, 1
        )  # or the image drowns them
        ridge = Ridge(alpha=mixed.shape[1]).fit(
            mixed * say, logits - logits.mean(axis=1, keepdims=True)
        )
        weights = ridge.coef_ * say / self.scaler_.scale_
        self.stand_in_ = weights, ridge.intercept_ - weights @ self.scaler_.mean_

    def imitate(self, X: pd.DataFrame) -> Floats:
        return self._features(self._encode(X)) @ self.stand_in_[0].T + self.stand_in_[1]

    def encoding(self) -> Encoding:
        owners = self._owners() + [IMAGE] * (self.width_ - len(self._owners()))
        return Encoding(
            self._encode, pd.Index(self.feature_names_in_).get_indexer(owners), self._head, False
        )

    def network(self) -> "Network":
        from xaudit.models.nn.pooling import linear

        def context(X: pd.DataFrame) -> Floats:
            return self._derive(self._encode_others(X))

        return self._network(
            linear(*self.stand_in_), inputs=(IMAGE, "table"), context=context, stand_in=True
        )
