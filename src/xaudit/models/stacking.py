"""Classifiers combined on predictions for subjects that they have not seen."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints, count
from xaudit.data.splits import k_fold
from xaudit.models.capabilities import GivesProbabilities, has

_MAX_CASES_IN_ONE_KERNEL = 15_000  # whose matrix takes 1.8 GB


def svm(cases: int, C: float) -> SVC:
    """An SVM with a radial kernel, for so many cases of standardised features."""
    if cases <= _MAX_CASES_IN_ONE_KERNEL:
        # One matrix product gives the whole kernel far faster than libsvm does.
        return SVC(C=C, kernel=rbf_kernel)
    return SVC(C=C, gamma="auto")  # 1 / features, as in rbf_kernel


class WideBoosting(HistGradientBoostingClassifier):
    """Rounds its training values to `max_bins` quantiles, so that it splits midway between those.

    scikit-learn finds weighted quantiles one at a time, which on embeddings is most of the fit.
    """

    def fit(self, X: Floats, y: Ints, sample_weight: Floats | None = None) -> Self:
        quantiles = np.quantile(X, np.linspace(0, 1, self.max_bins), axis=0, method="nearest")
        midpoints = (quantiles[:-1] + quantiles[1:]) / 2
        # A value that lies above k midpoints is nearest to quantile k.
        nearest = np.count_nonzero([midpoint < X for midpoint in midpoints], axis=0)
        rounded = np.take_along_axis(quantiles, nearest, axis=0)
        return super().fit(rounded, y, sample_weight)


class Member(BaseEstimator):
    """A classifier with a column for every class, also where its training cases lack one.

    Args:
        classifier: An unfitted scikit-learn classifier.
        classes: How many classes there are.
        balanced: Whether each class gets the same total weight.
    """

    def __init__(self, classifier: BaseEstimator, classes: int, balanced: bool = False) -> None:
        self.classifier = classifier
        self.classes = classes
        self.balanced = balanced

    def fit(self, matrix: Floats, labels: Ints, subjects: Ints | None = None) -> Self:
        """It makes no splits, and takes `subjects` only so that it can stand in for a Stack."""
        self.present_, dense_labels = np.unique(labels, return_inverse=True)
        self.fitted_ = None
        if len(self.present_) == 1:
            return self
        arguments = {}
        if self.balanced:
            arguments["sample_weight"] = compute_sample_weight("balanced", dense_labels)
        self.fitted_ = clone(self.classifier).fit(matrix, dense_labels, **arguments)
        return self

    def predict_proba(self, matrix: Floats) -> Floats:
        """Cases × classes. For a classifier without probabilities, these are its margins."""
        outputs = np.zeros((len(matrix), self.classes))
        if self.fitted_ is None:
            outputs[:, self.present_] = 1
        elif has(self.fitted_, GivesProbabilities):
            outputs[:, self.present_] = self.fitted_.predict_proba(matrix)
        else:
            margins = self.fitted_.decision_function(matrix).reshape(len(matrix), -1)
            # Two classes share one margin, which speaks for the second.
            scored = self.present_[1:] if len(self.present_) == 2 else self.present_
            outputs[:, scored] = margins
        return outputs


class Stack(BaseEstimator):
    """Logistic regression on its members' outputs. With one member, that calibrates it.

    Args:
        members: The classifiers to combine.
        folds: Of subjects, on whose held-out outputs the regression is fitted.
        seed: For those folds.
    """

    def __init__(self, members: Sequence[Member], folds: int, seed: int) -> None:
        self.members = members
        self.folds = folds
        self.seed = seed

    def fit(self, matrix: Floats, labels: Ints, subjects: Ints) -> Self:
        regression = Member(LogisticRegression(max_iter=1000), self.members[0].classes)
        self.final_ = regression.fit(self._out_of_fold(matrix, labels, subjects), labels)
        self.members_ = [clone(member).fit(matrix, labels) for member in self.members]
        return self

    def _out_of_fold(self, matrix: Floats, labels: Ints, subjects: Ints) -> Floats:
        """The members' outputs side by side, each from a fit that never saw the case's subject."""
        outputs = [np.zeros((len(labels), member.classes)) for member in self.members]
        fold_count = min(self.folds, count(subjects))
        for fold in k_fold(subjects, labels, fold_count, seeds.generator(self.seed, "stack")):
            for output, member in zip(outputs, self.members, strict=True):
                fitted = clone(member).fit(matrix[fold.train], labels[fold.train])
                output[fold.test] = fitted.predict_proba(matrix[fold.test])
        return np.hstack(outputs)

    def predict_proba(self, matrix: Floats) -> Floats:
        outputs = [member.predict_proba(matrix) for member in self.members_]
        return self.final_.predict_proba(np.hstack(outputs))
