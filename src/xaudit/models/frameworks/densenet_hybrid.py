"""The DenseNet hybrid: frozen DenseNet features into an SVM, naive Bayes, XGBoost, or their vote."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

from xaudit.data.cohort import Floats, Ints
from xaudit.errors import InputError, suggest
from xaudit.models.frameworks.base import OnFrozenFeatures
from xaudit.models.nn.backbones import Backbone
from xaudit.models.stacking import Member, Stack, svm

HEADS = ("svm", "naive-bayes", "xgboost")
AUGMENTATIONS = ("mirrored", "upside down", "turned left", "turned right", "darker")


class DenseNetHybrid(OnFrozenFeatures):
    """`head` is one of HEADS, or "vote" for whichever of their combinations tunes best."""

    published_method = "The DenseNet hybrid: frozen DenseNet features into an SVM, naive Bayes, XGBoost, or their vote"
    takes = ("image",)
    default_explainers = ("grad-cam",)

    def __init__(
        self,
        backbone: str = "densenet121.ra_in1k",
        size: Sequence[int] = (208, 176),
        head: str = "vote",
        augment: bool = True,
        C: float = 10.0,
        trees: int = 100,
        random_state: int | None = None,
    ) -> None:
        self.backbone, self.size, self.head, self.augment = backbone, size, head, augment
        self.C, self.trees, self.random_state = C, trees, random_state

    def _backbones(self) -> list[Backbone]:
        return [Backbone(self.backbone, tuple(self.size))]

    def fit(self, X: pd.DataFrame, y: Any, subjects: Any = None, tuning: Any = None) -> Self:
        if self.head not in (*HEADS, "vote"):
            raise InputError(
                f"There is no head '{self.head}'. {suggest(self.head, [*HEADS, 'vote'])}"
            )
        codes, subjects = self._start(X, y, subjects)
        views = self._views(codes)
        rows = np.concatenate(list(views.values()))
        features = self._standardised(
            np.vstack([self._encode(X.iloc[own], view) for view, own in views.items()])
        )

        heads, names = self._heads(len(rows)), (self.head,)
        if self.head == "vote":
            training, (held, truth) = self._divide(X, codes, subjects, tuning)
            seen, held = np.isin(rows, training), self.scaler_.transform(self._encode(held))
            trial = {
                name: clone(head).fit(features[seen], codes[rows[seen]], subjects[rows[seen]])
                for name, head in heads.items()
            }
            names = _best_vote(
                {name: head.predict_proba(held) for name, head in trial.items()}, truth
            )
            self.chosen_ = {"vote": " + ".join(names)}
        self.heads_ = [heads[name].fit(features, codes[rows], subjects[rows]) for name in names]
        self._fit_stand_in(features)
        return self

    def _views(self, codes: Ints) -> dict[str, Ints]:
        """The rows for each view. A class gets as many views as bring it nearest the largest."""
        counts = np.bincount(codes)
        copies = np.round(counts.max() / counts)[codes] if self.augment else np.ones(len(codes))
        views = {
            view: np.flatnonzero(copies > at) for at, view in enumerate(("plain", *AUGMENTATIONS))
        }
        return {view: rows for view, rows in views.items() if len(rows)}

    def _heads(self, cases: int) -> dict[str, Any]:
        from xgboost import XGBClassifier

        classes = len(self.classes_)
        boosted = XGBClassifier(
            n_estimators=self.trees, max_depth=4, max_bin=32, random_state=self.seed_
        )
        return {
            "svm": Stack([Member(svm(cases, self.C), classes)], 3, self.seed_),
            "naive-bayes": Member(GaussianNB(), classes),
            "xgboost": Member(boosted, classes),
        }

    def _classify(self, features: Floats) -> Floats:
        return np.mean([head.predict_proba(features) for head in self.heads_], axis=0)


def _best_vote(predictions: dict[str, Floats], truth: Ints) -> tuple[Any, ...]:
    def accuracy(names: tuple[str, ...]) -> float:
        return float(
            np.mean(np.sum([predictions[name] for name in names], axis=0).argmax(axis=1) == truth)
        )

    return max(
        (names for size in (1, 2, 3) for names in combinations(predictions, size)), key=accuracy
    )
