"""A model's held-out scores, and those scores under resampling weights."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from xaudit.data.cohort import Cohort, Floats, Ints, Mask, count, dense
from xaudit.errors import InputError
from xaudit.evaluation.stats.bootstrap import Weights, bootstrap, unweighted


@dataclass(frozen=True, eq=False)
class Predictions:
    """A row for each time that a case was held out. With two classes the positive one is last."""

    labels: Ints
    scores: Floats  # rows × classes
    classes: tuple[str, ...]
    subjects: Ints
    cases: Ints  # positions in the cohort
    folds: Ints
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    threshold: float | None = 0.5  # None where scores give no decision
    probabilities: bool = True

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def targets(self) -> range:
        """The classes to judge against the rest: the positive one, or each of several."""
        return range(self.binary, len(self.classes))

    def narrow(self, target: int) -> dict[str, str | int | float]:
        """The `where` of a finding about one of the `targets`."""
        return {} if self.binary else {"class": self.classes[target]}

    @cached_property
    def predicted(self) -> Ints:
        if self.binary:
            assert self.threshold is not None
            return (self.scores[:, 1] >= self.threshold).astype(np.int64)
        return self.scores.argmax(axis=1)

    @cached_property
    def correct(self) -> Mask:
        return self.predicted == self.labels

    @cached_property
    def confidence(self) -> Floats:
        return self.scores[np.arange(len(self)), self.predicted]

    @cached_property
    def clustered(self) -> bool:
        return count(self.subjects) < len(self)

    def sizes(self, rows: Mask | slice = slice(None)) -> tuple[int, int]:
        """Distinct cases and subjects."""
        return count(self.cases[rows]), count(self.subjects[rows])

    @cached_property
    def _rankings(self) -> dict[int, tuple[Ints, Mask]]:
        return {}

    def ranking(self, target: int) -> tuple[Ints, Mask]:
        """Rows from the highest score down, and which of them end a run of tied scores."""
        if target not in self._rankings:
            # 1 - p can round distinct scores together, so the negative class is ranked by -p.
            scores = -self.scores[:, 1] if self.binary and target == 0 else self.scores[:, target]
            order = np.argsort(-scores)
            self._rankings[target] = order, np.diff(scores[order], append=np.inf) != 0
        return self._rankings[target]

    def take(self, rows: Ints | Mask) -> "Predictions":
        return replace(
            self,
            labels=self.labels[rows],
            scores=self.scores[rows],
            subjects=self.subjects[rows],
            cases=self.cases[rows],
            folds=self.folds[rows],
            groups=pd.DataFrame() if self.groups.empty else self.groups.iloc[rows],
        )

    def pooled(self) -> "Predictions":
        """One row for each subject and fold, with the mean of its scores."""
        keys = dense(self.subjects) * (int(self.folds.max()) + 1) + self.folds
        _, first, pool = np.unique(keys, return_index=True, return_inverse=True)
        if mixed := count(self.subjects[self.labels != self.labels[first][pool]]):
            raise InputError(
                f"Predictions cannot be pooled: {mixed} subjects have more than one label. "
                "Leave pooling off; the intervals still treat each subject as one."
            )
        scores = pd.DataFrame(self.scores).groupby(pool).mean().to_numpy()
        return replace(self.take(first), scores=scores)


def predictions_for(
    cohort: Cohort, cases: Ints, scores: Floats, folds: Ints, threshold: float | None
) -> Predictions:
    probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
    if threshold is not None and len(cohort.classes) > 2:
        raise InputError("A threshold needs two classes. With more, the likeliest is predicted.")
    if threshold is not None and probabilities and not 0 <= threshold <= 1:
        raise InputError(f"The threshold {threshold:g} lies outside 0..1, where the scores lie.")
    return Predictions(
        labels=cohort.labels[cases],
        scores=scores,
        classes=cohort.classes,
        subjects=cohort.subjects[cases],
        cases=cases,
        folds=folds,
        groups=cohort.groups.iloc[cases],
        threshold=0.5 if threshold is None and probabilities else threshold,
        probabilities=probabilities,
    )


@dataclass(frozen=True, eq=False)
class Sample:
    """What a metric is computed from, whether as an estimate, a bootstrap or a permutation."""

    predictions: Predictions
    weights: Weights

    @staticmethod
    def resampled(predictions: Predictions, resamples: int, seed: int) -> "Sample":
        return Sample(predictions, bootstrap(predictions.subjects, resamples, seed))

    @staticmethod
    def plain(predictions: Predictions) -> "Sample":
        return Sample(predictions, unweighted(len(predictions)))

    def take(self, rows: Ints | Mask) -> "Sample":
        return Sample(self.predictions.take(rows), self.weights.take(rows))

    def rescored(self, scores: Floats) -> "Sample":
        return Sample(replace(self.predictions, scores=scores), self.weights)

    @cached_property
    def _by_label(self) -> Floats:
        size = len(self.predictions.classes)
        cells = self.predictions.labels + size * self.predictions.correct
        return self.weights.totals(cells, 2 * size).reshape(2, size, -1)

    @property
    def hits(self) -> Floats:
        """Cases of each class that were predicted as it."""
        return self._by_label[1]

    @cached_property
    def actual(self) -> Floats:
        return self._by_label.sum(axis=0)

    @cached_property
    def called(self) -> Floats:
        if self.predictions.binary:
            return self.hits + self._by_label[0, ::-1]
        return self.weights.totals(self.predictions.predicted, len(self.predictions.classes))

    @cached_property
    def total(self) -> Floats:
        return self.actual.sum(axis=0)
