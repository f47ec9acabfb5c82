"""The seeded sample of held-out cases that are explained, their attributions and their scores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from xaudit import seeds
from xaudit.data import splits
from xaudit.data.arrays import Floats, Mask, count
from xaudit.data.cohort import MAIN
from xaudit.errors import ModelError
from xaudit.evaluation.check import NotApplicable, Output
from xaudit.evaluation.intervals import Estimate, Scale, Undefined, from_resamples
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.protocols.trial import Fit, Trial
from xaudit.models.model import Model
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.measure import Measure, name_of
from xaudit.xai_validation.attribution import Attribution, Batch, Explainer
from xaudit.xai_validation.perturbation.table_masking import Masker
from xaudit.xai_validation.settings import Explanations


@dataclass(frozen=True, eq=False)
class CaseScores:
    """A score for each case. The record keeps those that a check yields, to pair two runs.

    Attributes:
        metric: The name of their measure.
        values: One for each row of the sample. NaN leaves a case out.
        sample: The cases, with the resamples of their subjects.
        where: What every finding of them is narrowed to, such as the explainer.
        scale: Their range, which decides how an interval is formed.
    """

    metric: str
    values: Floats
    sample: Sample
    where: Where
    scale: Scale = "linear"

    def take(self, rows: Mask) -> "CaseScores":
        """The scores of some cases, under the same resamples.

        Args:
            rows: A mask over all cases.
        """
        return replace(self, values=self.values[rows], sample=self.sample.take(rows))

    def subject_count(self) -> int:
        """How many people have a score."""
        return count(self.sample.predictions.subjects[~np.isnan(self.values)])

    def mean(self) -> Estimate:
        """The mean over the cases that have a score. Raises `Undefined` if they are too few."""
        known = self.take(~np.isnan(self.values))
        if not len(known.values):
            raise Undefined("it applies to none of the explained cases")
        means = known.sample.weights.mean(known.values)
        return from_resamples(means, self.scale, known.sample.predictions.sizes())

    def finding(
        self, narrowed: Where | None = None, *, null: float | None = None, **fields: Any
    ) -> Finding:
        """The mean with its interval over subjects, or the reason why there is none.

        Args:
            narrowed: Further keys of the finding's `where`, such as `{"feature": "age"}`.
            null: What chance scores. It becomes the control, and the mean is tested against it.
            **fields: Further fields of the `Finding`, such as `control` and `note`.
        """
        where = self.where | (narrowed or {})
        try:
            estimate = self.mean()
        except Undefined as why:
            return why.finding(self.metric, where=where)
        if null is not None:
            fields = {"control": null, "p": estimate.p(null)} | fields
        return estimate.finding(self.metric, where=where, **fields)


Outputs = Iterator[Output | CaseScores]  # what a check of explanations yields


@dataclass(frozen=True, eq=False)
class Chosen:
    """The held-out cases that are explained. They are the same for each explainer of a model.

    Attributes:
        trial: The cohort, the fits and all their held-out predictions.
        sample: The labels, predictions and subjects of the chosen cases, with their resamples.
        batches: The chosen cases, fold by fold. Stacked, they match the sample row for row.
        track: `track(stage, items)` gives the items back, and shows progress through them.
    """

    trial: Trial
    sample: Sample
    batches: Sequence[Batch]
    track: Callable[[str, Iterable[Any]], Iterable[Any]]

    def __len__(self) -> int:
        return len(self.sample.predictions)

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """What the model was given: a row for each case, and a column for each feature."""
        return pd.concat([batch.cases for batch in self.batches], ignore_index=True)

    @property
    def first_model(self) -> Model:
        """The first fold's model, for what all folds share, such as the size of their images."""
        return self.batches[0].model

    def where(self, **narrowed: str | int | float) -> Where:
        """The `where` of a finding about these cases."""
        return narrowed

    def scores(
        self, measure: Measure | str, values: ArrayLike, scale: Scale = "linear"
    ) -> CaseScores:
        """Join a score to each case. `.finding()` then gives their mean with its interval.

        Args:
            measure: The measure that the scores are of, or its name.
            values: One number for each case, in the order of `inputs`. NaN leaves a case out.
            scale: Their range, which decides how the interval is formed. `"rate"` is for scores
                of 0 or 1, `"share"` for any others in 0..1, `"signed"` for those in -1..1,
                `"log"` for positive ones, and `"linear"` for those without bounds.

        Raises:
            ModelError: If the values are not one number for each case.
        """
        metric = name_of(measure)
        try:
            numbers = np.asarray(values, float)
        except (TypeError, ValueError) as error:
            raise ModelError(f"the scores of '{metric}' are not numbers", error) from error
        if numbers.shape != (len(self),):
            raise ModelError(
                f"the scores of '{metric}' have shape {numbers.shape}; "
                f"give one value for each of the {len(self)} explained cases"
            )
        return CaseScores(metric, numbers, self.sample, self.where(), scale)

    def by_fold(self, values: np.ndarray) -> list[np.ndarray]:
        """Split an array with a row for each case into one for each batch."""
        ends = np.cumsum([len(batch) for batch in self.batches])
        return np.split(values, ends[:-1])

    def few(self, size: int, seed: int) -> Self:
        """A smaller stratified sample, for a costly check.

        Args:
            size: The most cases to keep.
            seed: The check's seed. With the same one, every explainer keeps the same cases.
        """
        predictions = self.sample.predictions
        rng = seeds.generator(seed, "few")
        kept = np.zeros(len(self), bool)
        kept[splits.sample(predictions.subjects, predictions.labels, size, rng)] = True
        resamples = self.sample.weights.matrix.shape[1] - 1
        sample = Sample.resampled(predictions.take(kept), resamples, seed)
        return self._narrowed(sample, self.by_fold(kept))

    def as_one_batch(self, target: int) -> Batch:
        """Every case, for the first fold's model and toward one class."""
        return replace(
            self.batches[0].with_cases(self.inputs),
            targets=np.full(len(self), target),
            rows=np.concatenate([batch.rows for batch in self.batches]),
        )

    def _narrowed(self, sample: Sample, kept_by_fold: list[Mask]) -> Self:
        batches = [
            batch.take(kept)
            for batch, kept in zip(self.batches, kept_by_fold, strict=True)
            if kept.any()
        ]
        return replace(self, sample=sample, batches=batches)


@dataclass(frozen=True, eq=False)
class Explained(Chosen):
    """One explainer's work on a sample of held-out cases: what a check of explanations is given.

    Such a check is a generator `my_check(explained, settings, seed)`. It gives each case a score,
    joins them to the cases with `scores`, and yields `scores.finding()`, their mean with its
    interval. It then yields `scores` itself, so that the gate can compare two runs case by case.

    `values`, `inputs` and `sample` have a row for each explained case, in the same order.

    Attributes:
        values: The attributions toward each case's predicted class: cases × features or, for
            heatmaps, cases × the size at which the model takes its images.
        inputs: A DataFrame of what the model was given. For a table, its columns are those of
            `values`.
        spatial: Whether the attributions are heatmaps.
        sample: Its `predictions` hold each case's label, scores, predicted class and subject.
        explainer: Its `name` is the one in the spec.
        attributions: The explainer's whole answer for each of the `batches`, one for each fold.

    Example:
        >>> import numpy as np
        >>> import xaudit
        >>> from xaudit.fixtures.dementia import dementia_cohort
        >>> from xaudit.fixtures.faults import sound_explainer, sound_model
        >>> AGE_SHARE = xaudit.Measure(
        ...     "age_share",
        ...     label="Share of age",
        ...     definition="The share of a case's absolute attributions that goes to age.",
        ...     better="lower",
        ... )
        >>> @xaudit.check(of=xaudit.Explained, measures=[AGE_SHARE])
        ... def age_share(explained, settings, seed):
        ...     explained.require_table()
        ...     sizes = np.abs(explained.values)
        ...     age = explained.inputs.columns.get_loc("age")
        ...     scores = explained.scores(AGE_SHARE, sizes[:, age] / sizes.sum(axis=1), "share")
        ...     yield scores.finding()
        ...     yield scores
        >>> result = xaudit.audit(
        ...     sound_model,
        ...     dementia_cohort(60),
        ...     "diagnosis",
        ...     subject="subject",
        ...     explainers=[sound_explainer],
        ...     explanations={"checks": [age_share], "background_rows": 2},
        ...     cache=False,
        ... )
        >>> finding = result.finding("age_share", explainer="sound_explainer")
        >>> finding.cases, 0 < finding.low < finding.value < finding.high < 0.5
        (60, True)
    """

    explainer: Explainer
    attributions: Sequence[Attribution]

    @cached_property
    def values(self) -> Floats:
        """Cases × features, or cases × the image's size, toward each case's predicted class."""
        return np.concatenate([attribution.values for attribution in self.attributions])

    @property
    def spatial(self) -> bool:
        """Whether the attributions are heatmaps."""
        return self.attributions[0].spatial

    @property
    def folds(self) -> list[tuple[Batch, Attribution]]:
        """Each fold's cases with their attributions."""
        return list(zip(self.batches, self.attributions, strict=True))

    def each_case(self, stage: str) -> Iterator[tuple[Batch, int, Floats]]:
        """Each case's batch, its position there and its attributions, with progress shown."""
        cases = [
            (batch, position, values)
            for batch, attribution in self.folds
            for position, values in enumerate(attribution.values)
        ]
        yield from self.track(stage, cases)

    def where(self, **narrowed: str | int | float) -> Where:
        """The `where` of a finding about this explainer."""
        return {"explainer": self.explainer.name, **narrowed}

    def not_run(self, measure: Measure, reason: str) -> Finding:
        """The finding for a measure that a reader expects, but that could not be looked for."""
        return Finding(metric=measure.name, where=self.where(), status="not_run", reason=reason)

    def require_table(self) -> None:
        """End the check as not applicable if the attributions are heatmaps."""
        if self.spatial:
            raise NotApplicable("it is a check of tables")

    def require_heatmaps(self) -> None:
        """End the check as not applicable unless the attributions are heatmaps."""
        if not self.spatial:
            raise NotApplicable("it is a check of heatmaps")

    def require_per_case(self) -> None:
        """End the check as not applicable unless each case has its own attributions."""
        if not self.explainer.per_case:
            raise NotApplicable("the explainer gives one ranking for all cases")

    def require_ranking(self) -> None:
        """End the check as undefined unless there are features to put in order."""
        if self.inputs.shape[1] < 2:
            raise Undefined("a single feature cannot be ranked")

    def _narrowed(self, sample: Sample, kept_by_fold: list[Mask]) -> Self:
        attributions = [
            Attribution(attribution.values[kept], layers=attribution.layers)
            for attribution, kept in zip(self.attributions, kept_by_fold, strict=True)
            if kept.any()
        ]
        return replace(super()._narrowed(sample, kept_by_fold), attributions=attributions)


def background_of(fit: Fit, settings: Explanations, seed: int, fold: int) -> pd.DataFrame:
    """The rows that stand in for removed features: a draw from the fit's training rows."""
    reference = fit.reference()
    shuffled = seeds.generator(seed, "background", fold).permutation(len(reference))
    return reference.iloc[np.sort(shuffled[: settings.background_rows])]


def choose_cases(
    trial: Trial, settings: Explanations, resamples: int, seed: int, explainer_seed: int
) -> Chosen:
    """Each case is explained by the first fit that held it out. No model sways the choice."""
    cohort = trial.cohort
    _, first_rows = np.unique(trial.predictions.cases, return_index=True)
    subjects = trial.predictions.subjects[first_rows]
    labels = trial.predictions.labels[first_rows]
    size = settings.cases if trial.fits[0].model.view is None else settings.scans
    picked = splits.sample(subjects, labels, size, seeds.generator(seed, "explained cases"))
    predictions = trial.predictions.take(np.sort(first_rows[picked]))

    batches = []
    for fold in np.unique(predictions.folds).tolist():
        fit = trial.fits[fold]
        in_fold = predictions.folds == fold
        cases = predictions.cases[in_fold]
        background = background_of(fit, settings, seed, fold)
        batch = Batch(
            fit=fit,
            masker=Masker(fit.model, cohort.inputs.iloc[cases], background),
            targets=predictions.predicted[in_fold],
            rows=np.where(cohort.sources[cases] == MAIN, cohort.rows[cases], 0),
            seed=seeds.derive(seed, "explain", fold),
            explainer_seed=seeds.derive(explainer_seed, "explain", fold),
            settings=settings,
        )
        batches.append(batch)
    sample = Sample.resampled(predictions, resamples, seed)
    return Chosen(trial, sample, batches, track=lambda stage, items: items)
