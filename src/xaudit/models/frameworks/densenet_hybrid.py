"""The DenseNet hybrid, a classical classifier on the features of a frozen DenseNet."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

from xaudit.data.arrays import Floats, Ints
from xaudit.errors import InputError, suggest
from xaudit.models.frameworks.base import Tuning
from xaudit.models.frameworks.on_frozen_features import OnFrozenFeatures
from xaudit.models.nn.augmentation import PLAIN
from xaudit.models.nn.backbones import Backbone
from xaudit.models.stacking import Member, Stack, svm

HEADS = ("svm", "naive-bayes", "xgboost", "vote")
AUGMENTATIONS = ("mirrored", "upside down", "turned left", "turned right", "darker")
_CALIBRATION_FOLDS = 3  # which turn the SVM's margins into probabilities


class DenseNetHybrid(OnFrozenFeatures):
    """Frozen DenseNet features into an SVM, naive Bayes, XGBoost, or their vote.

    Args:
        backbone: A timm name, for its ImageNet weights; "NAME@FILE", for weights on disk; or
            "NAME@untrained".
        size: The height and width to which images are resized.
        head: "svm", "naive-bayes" or "xgboost"; or "vote", for the mean of whichever of those are
            together the most accurate on the tuning cases.
        augment: Whether rarer classes are filled up with flipped, turned and darker copies.
        C: The SVM's penalty on errors.
        trees: How many XGBoost grows.
        random_state: The seed of all that is random in `fit`. None counts as 0.
    """

    published_method = (
        "The DenseNet hybrid: frozen DenseNet features into an SVM, naive Bayes, XGBoost, "
        "or their vote"
    )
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
        self.backbone = backbone
        self.size = size
        self.head = head
        self.augment = augment
        self.C = C
        self.trees = trees
        self.random_state = random_state

    @property
    def libraries(self) -> list[str]:
        return [*super().libraries, "xgboost"]

    def _backbones(self) -> list[Backbone]:
        return [Backbone(self.backbone, tuple(self.size))]

    def fit(
        self,
        X: pd.DataFrame,
        y: ArrayLike,
        subjects: ArrayLike | None = None,
        tuning: Tuning | None = None,
    ) -> Self:
        """Choose the heads, if there is a vote, and fit them on all of `X`.

        Args:
            X: Its column `image` holds paths or arrays.
            y: Each case's class.
            subjects: Each case's person. By default, each case is a person of its own.
            tuning: An X and a y on which to choose the vote. By default, a fifth of the subjects.
        """
        if self.head not in HEADS:
            raise InputError(f"There is no head '{self.head}'. {suggest(self.head, HEADS)}")
        labels, subjects = self._start(X, y, subjects)
        views = self._views(labels)
        encoded = np.vstack([self._encode(X.iloc[rows], view) for view, rows in views.items()])
        features = self._standardised(encoded)
        origins = np.concatenate(list(views.values()))  # the case behind each row of `features`
        heads = self._heads(len(origins))

        chosen: Sequence[str] = [self.head]
        if self.head == "vote":
            training_rows, validation = self._split(X, labels, subjects, tuning)
            is_training = np.isin(origins, training_rows)
            cases = origins[is_training]
            validation_features = self.scaler_.transform(self._encode(validation.X))
            predicted = {}
            for name, head in heads.items():
                trial = clone(head).fit(features[is_training], labels[cases], subjects[cases])
                predicted[name] = trial.predict_proba(validation_features)
            chosen = _best_vote(predicted, validation.labels)
            self.chosen_ = {"vote": " + ".join(chosen)}

        self.heads_ = [
            heads[name].fit(features, labels[origins], subjects[origins]) for name in chosen
        ]
        self._fit_stand_in(features)
        return self

    def _views(self, labels: Ints) -> dict[str, Ints]:
        """The rows for each view. A class gets as many views as bring it nearest the largest."""
        if not self.augment:
            return {PLAIN: np.arange(len(labels))}
        counts = np.bincount(labels)
        copies = np.round(counts.max() / counts)[labels]
        views: dict[str, Ints] = {}
        for copy_number, view in enumerate((PLAIN, *AUGMENTATIONS), start=1):
            rows = np.flatnonzero(copies >= copy_number)
            if len(rows):
                views[view] = rows
        return views

    def _heads(self, cases: int) -> dict[str, Member | Stack]:
        """Each head, unfitted, for so many training cases."""
        from xgboost import XGBClassifier

        classes = len(self.classes_)
        boosted = XGBClassifier(
            n_estimators=self.trees, max_depth=4, max_bin=32, random_state=self.seed_
        )
        return {
            "svm": Stack([Member(svm(cases, self.C), classes)], _CALIBRATION_FOLDS, self.seed_),
            "naive-bayes": Member(GaussianNB(), classes),
            "xgboost": Member(boosted, classes),
        }

    def _classify(self, features: Floats) -> Floats:
        return np.mean([head.predict_proba(features) for head in self.heads_], axis=0)


def _best_vote(predicted: Mapping[str, Floats], labels: Ints) -> tuple[str, ...]:
    """The heads whose summed probabilities are the most accurate. In a tie, the fewest."""

    def accuracy(voters: tuple[str, ...]) -> float:
        votes = np.sum([predicted[name] for name in voters], axis=0)
        return float(np.mean(votes.argmax(axis=1) == labels))

    sizes = range(1, len(predicted) + 1)
    candidates = [voters for size in sizes for voters in combinations(predicted, size)]
    return max(candidates, key=accuracy)
