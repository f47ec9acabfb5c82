"""A model's held-out scores, and those scores under resampling weights."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats, Ints, Mask, count, dense
from xaudit.data.cohort import Cohort
from xaudit.errors import InputError
from xaudit.evaluation.stats.bootstrap import Weights, bootstrap, unweighted
from xaudit.record.finding import Where

# The positions of the two classes of a binary task.
NEGATIVE = 0
POSITIVE = 1

DEFAULT_THRESHOLD = 0.5
_NEARLY_ONE = 1 - 1e-9


@dataclass(frozen=True, eq=False)
class Predictions:
    """A row for each time that a case was held out. With two classes the positive one is last.

    Attributes:
        labels: Each row's true class, as a position in `classes`.
        scores: Rows × classes. With two classes, `scores[:, 1]` is the risk.
        classes: The names of the classes.
        subjects: Each row's subject, as a running number.
        cases: Each row's position in the cohort. Repeated cross-validation has it many times.
        folds: The fold that held each row out, counted from 0 over all repeats.
        groups: A categorical column for each fairness group.
        threshold: With two classes, the score from which a case is predicted positive. It is
            None where the scores are not probabilities and no threshold was given.
        probabilities: Whether all scores lie in 0..1.
        fold_thresholds: Where a recipe chose a threshold in each fold, those. They then make the
            decisions, and `threshold` is their median.
        from_logits: Whether the scores are our own softmax. A score that has been rounded to 1
            can then be told from another by those of the other classes.
    """

    labels: Ints
    scores: Floats
    classes: tuple[str, ...]
    subjects: Ints
    cases: Ints
    folds: Ints
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    threshold: float | None = DEFAULT_THRESHOLD
    probabilities: bool = True
    fold_thresholds: Floats | None = None
    from_logits: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def binary(self) -> bool:
        """Whether there are two classes."""
        return len(self.classes) == 2

    @property
    def targets(self) -> range:
        """The classes to judge against the rest: the positive one, or each of several."""
        first = POSITIVE if self.binary else 0
        return range(first, len(self.classes))

    def narrow(self, target: int) -> Where:
        """The `where` of a finding about one of the `targets`."""
        if self.binary:
            return {}
        return {"class": self.classes[target]}

    @cached_property
    def predicted(self) -> Ints:
        """Each row's predicted class: by the threshold for two classes, else the likeliest."""
        if not self.binary:
            return self.scores.argmax(axis=1)
        assert self.threshold is not None
        thresholds: float | Floats = self.threshold
        if self.fold_thresholds is not None:
            thresholds = self.fold_thresholds[self.folds]
        return np.where(self.scores[:, POSITIVE] >= thresholds, POSITIVE, NEGATIVE)

    def threshold_of_each_fold(self) -> list[float]:
        """For predictions of two classes that have a threshold."""
        if self.fold_thresholds is not None:
            return self.fold_thresholds.tolist()
        assert self.threshold is not None
        return [self.threshold] * (int(self.folds.max()) + 1)

    @cached_property
    def correct(self) -> Mask:
        """Whether each row's predicted class is its label."""
        return self.predicted == self.labels

    @cached_property
    def confidence(self) -> Floats:
        """Each row's score for its predicted class."""
        return self.scores[np.arange(len(self)), self.predicted]

    @cached_property
    def clustered(self) -> bool:
        """Whether some subject has several rows, so that rows are not independent."""
        return count(self.subjects) < len(self)

    def sizes(self, rows: Mask | slice = slice(None)) -> tuple[int, int]:
        """The numbers of distinct cases and of distinct subjects.

        Args:
            rows: The rows to count in. By default, all.
        """
        return count(self.cases[rows]), count(self.subjects[rows])

    @cached_property
    def saturated(self) -> bool:
        """Whether some score is so near 1 that only `log_odds` still has its digits."""
        return self.from_logits and bool((self.scores > _NEARLY_ONE).any())

    def log_odds(self, target: int) -> Floats:
        """Those of a class, from the sum of the other scores in place of 1 - p.

        Args:
            target: A position in `classes`.
        """
        tiny = np.finfo(float).tiny
        others = np.delete(self.scores, target, axis=1).sum(axis=1)
        return np.log(self.scores[:, target].clip(tiny)) - np.log(others.clip(tiny))

    def ranking(self, target: int) -> tuple[Ints, Mask]:
        """Rows from the highest score down, and which of them end a run of tied scores.

        Args:
            target: The class whose score ranks the rows, as a position in `classes`.
        """
        if target not in self._rankings:
            scores = self.scores[:, target]
            if self.saturated:
                scores = self.log_odds(target)
            elif self.binary and target == NEGATIVE:
                scores = -self.scores[:, POSITIVE]  # 1 - p can round distinct scores together
            order = np.argsort(-scores)
            last_of_tie = np.diff(scores[order], append=np.inf) != 0
            self._rankings[target] = (order, last_of_tie)
        return self._rankings[target]

    @cached_property
    def _rankings(self) -> dict[int, tuple[Ints, Mask]]:
        """Sorting is the slow step of the ranking metrics, so each class is sorted once."""
        return {}

    def take(self, rows: Ints | Mask) -> "Predictions":
        """Some of the rows.

        Args:
            rows: Their positions, or a mask over all rows.
        """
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
        fold_count = int(self.folds.max()) + 1
        keys = dense(self.subjects) * fold_count + self.folds
        _, first_rows, pools = np.unique(keys, return_index=True, return_inverse=True)
        label_of_pool = self.labels[first_rows]
        mixed = count(self.subjects[self.labels != label_of_pool[pools]])
        if mixed:
            raise InputError(
                f"Predictions cannot be pooled: {mixed} subjects have more than one label. "
                "Leave pooling off; the intervals still treat each subject as one."
            )
        mean_scores = pd.DataFrame(self.scores).groupby(pools).mean().to_numpy()
        return replace(self.take(first_rows), scores=mean_scores)


def predictions_for(
    cohort: Cohort, cases: Ints, scores: Floats, folds: Ints, threshold: float | None
) -> Predictions:
    """Join scores to the labels, subjects and groups of the cohort's `cases`.

    Without a `threshold`, probabilities are cut at 0.5 and other scores give no decision.
    """
    probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
    if threshold is None:
        if probabilities:
            threshold = DEFAULT_THRESHOLD
    elif len(cohort.classes) > 2:
        raise InputError("A threshold needs two classes. With more, the likeliest is predicted.")
    elif probabilities and not 0 <= threshold <= 1:
        raise InputError(f"The threshold {threshold:g} lies outside 0..1, where the scores lie.")
    return Predictions(
        labels=cohort.labels[cases],
        scores=scores,
        classes=cohort.classes,
        subjects=cohort.subjects[cases],
        cases=cases,
        folds=folds,
        groups=cohort.groups.iloc[cases],
        threshold=threshold,
        probabilities=probabilities,
    )


@dataclass(frozen=True, eq=False)
class Sample:
    """Predictions under resampling weights: what a metric or a check is computed from.

    A statistic of a sample is an array. Its first value is the estimate, and the others are its
    values in the resamples of subjects. `from_resamples` makes an interval of it.

    Attributes:
        predictions: The labels, scores and subjects, with a row for each held-out case.
        weights: How often each row counts in the estimate, and in each resample.

    Example:
        >>> import numpy as np
        >>> from xaudit.evaluation.predictions import Predictions, Sample
        >>> risks = np.array([0.1, 0.45, 0.55, 0.9])
        >>> predictions = Predictions(
        ...     labels=np.array([0, 0, 1, 1]),
        ...     scores=np.column_stack([1 - risks, risks]),
        ...     classes=("healthy", "ill"),
        ...     subjects=np.array([0, 0, 1, 2]),
        ...     cases=np.arange(4),
        ...     folds=np.zeros(4, int),
        ... )
        >>> sample = Sample.resampled(predictions, resamples=200, seed=0)
        >>> sample.predictions.sizes()
        (4, 3)
        >>> undecided = abs(sample.predictions.scores[:, 1] - 0.5) < 0.1
        >>> shares = sample.weights.mean(undecided)
        >>> float(shares[0]), len(shares)
        (0.5, 201)
    """

    predictions: Predictions
    weights: Weights

    @staticmethod
    def resampled(predictions: Predictions, resamples: int, seed: int) -> "Sample":
        """The predictions under a bootstrap of their subjects.

        Args:
            predictions: The rows to resample.
            resamples: How many resamples to draw.
            seed: The same seed and subjects give the same draws, so that two models pair.
        """
        return Sample(predictions, bootstrap(predictions.subjects, resamples, seed))

    @staticmethod
    def plain(predictions: Predictions) -> "Sample":
        """The predictions without resamples, for an estimate alone."""
        return Sample(predictions, unweighted(len(predictions)))

    def take(self, rows: Ints | Mask) -> "Sample":
        """Some of the rows, such as a subgroup, under the same resamples.

        Args:
            rows: Their positions, or a mask over all rows.
        """
        return Sample(self.predictions.take(rows), self.weights.take(rows))

    def rescored(self, scores: Floats) -> "Sample":
        """The same cases and resamples with other scores, for a paired difference.

        Args:
            scores: Rows × classes.
        """
        return Sample(replace(self.predictions, scores=scores), self.weights)

    @property
    def hits(self) -> Floats:
        """The cases of each class that were predicted as it: classes × (1 + resamples)."""
        _, hits = self._misses_and_hits
        return hits

    @cached_property
    def actual(self) -> Floats:
        """The cases of each class: classes × (1 + resamples)."""
        misses, hits = self._misses_and_hits
        return misses + hits

    @cached_property
    def predicted(self) -> Floats:
        """The cases that were predicted as each class: classes × (1 + resamples)."""
        if not self.predictions.binary:
            return self.weights.totals(self.predictions.predicted, len(self.predictions.classes))
        # A miss of one class was predicted as the other, which saves a pass over the cases.
        misses, hits = self._misses_and_hits
        return hits + misses[::-1]

    @cached_property
    def total(self) -> Floats:
        """All cases, in the estimate and in each resample."""
        return self.actual.sum(axis=0)

    @cached_property
    def _misses_and_hits(self) -> tuple[Floats, Floats]:
        """Both by true class, counted in one pass."""
        class_count = len(self.predictions.classes)
        labels = self.predictions.labels
        cells = labels + np.where(self.predictions.correct, class_count, 0)
        counts = self.weights.totals(cells, 2 * class_count)
        return counts[:class_count], counts[class_count:]
