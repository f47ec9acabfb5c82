"""The seeded sample of held-out cases that are explained, and their attributions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data import splits
from xaudit.data.cohort import MAIN, Floats, Mask
from xaudit.evaluation.intervals import Estimate, Scale, Undefined, from_resamples
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.protocols.trial import Fit, Trial
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.measure import Measure, name_of
from xaudit.xai_validation.attribution import Attribution, Batch, Explainer
from xaudit.xai_validation.perturbation.table_masking import Masker
from xaudit.xai_validation.settings import Explanations


@dataclass(frozen=True, eq=False)
class CaseScores:
    """A score for each case, or NaN. The record keeps them, so that two runs can be paired."""

    metric: str
    values: Floats
    sample: Sample
    where: Where
    scale: Scale = "linear"

    def take(self, rows: Mask) -> "CaseScores":
        return replace(self, values=self.values[rows], sample=self.sample.take(rows))

    def mean(self) -> Estimate:
        known = self.take(~np.isnan(self.values))
        if not len(known.values):
            raise Undefined("it applies to none of the explained cases")
        sizes = known.sample.predictions.sizes()
        return from_resamples(known.sample.weights.mean(known.values), self.scale, sizes)

    def finding(self, narrowed: Where = {}, *, null: float | None = None, **fields: Any) -> Finding:  # noqa: B006
        """The mean with its subject-level interval and, against a `null`, its test."""
        where = self.where | narrowed
        try:
            found = self.mean()
        except Undefined as why:
            return why.finding(self.metric, where=where)
        test = {} if null is None else {"control": null, "p": found.p(null)}
        return found.finding(self.metric, where=where, **test | fields)


@dataclass(frozen=True, eq=False)
class Chosen:
    """Fold by fold. Stacked, the folds match the sample."""

    trial: Trial
    sample: Sample
    batches: Sequence[Batch]
    track: Callable[[str, Iterable[Any]], Iterable[Any]]  # shows progress

    def __len__(self) -> int:
        return len(self.sample.predictions)

    @cached_property
    def inputs(self) -> pd.DataFrame:
        return pd.concat([batch.cases for batch in self.batches], ignore_index=True)

    def where(self, **narrowed: Any) -> Where:
        return narrowed

    def scores(self, metric: Measure | str, values: Floats, scale: Scale = "linear") -> CaseScores:
        return CaseScores(
            name_of(metric), np.asarray(values, float), self.sample, self.where(), scale
        )

    def few(self, size: int, seed: int) -> Self:
        """A smaller stratified sample, for costly checks."""
        predictions, kept = self.sample.predictions, np.zeros(len(self), bool)
        kept[
            splits.sample(
                predictions.subjects, predictions.labels, size, seeds.generator(seed, "few")
            )
        ] = True
        by_fold = np.split(kept, np.cumsum([len(batch.targets) for batch in self.batches])[:-1])
        sample = Sample.resampled(
            predictions.take(kept), self.sample.weights.matrix.shape[1] - 1, seed
        )
        return replace(self, sample=sample, **self._narrowed(by_fold))

    def as_one_batch(self, target: int) -> Batch:
        """Every case, for the first fold's model and toward one class."""
        rows = np.concatenate([batch.rows for batch in self.batches])
        return replace(
            self.batches[0].on(self.inputs), targets=np.full(len(self), target), rows=rows
        )

    def _narrowed(self, by_fold: list[Mask]) -> dict[str, Any]:
        return {
            "batches": [
                b.take(kept) for b, kept in zip(self.batches, by_fold, strict=True) if kept.any()
            ]
        }


@dataclass(frozen=True, eq=False)
class Explained(Chosen):
    """One explainer's work on the chosen cases."""

    explainer: Explainer
    attributions: Sequence[Attribution]

    @property
    def folds(self) -> list[tuple[Batch, Attribution]]:
        return list(zip(self.batches, self.attributions, strict=True))

    @cached_property
    def values(self) -> Floats:
        return np.concatenate([each.values for each in self.attributions])

    @property
    def spatial(self) -> bool:
        return self.attributions[0].spatial

    def each_case(self, stage: str) -> Iterator[tuple[Batch, int, Floats]]:
        yield from self.track(
            stage, [(b, at, values) for b, a in self.folds for at, values in enumerate(a.values)]
        )

    def where(self, **narrowed: Any) -> Where:
        return {"explainer": self.explainer.name, **narrowed}

    def _narrowed(self, by_fold: list[Mask]) -> dict[str, Any]:
        pairs = zip(self.attributions, by_fold, strict=True)
        attributions = [
            Attribution(a.values[kept], layers=a.layers) for a, kept in pairs if kept.any()
        ]
        return super()._narrowed(by_fold) | {"attributions": attributions}


def background_of(fit: Fit, settings: Explanations, seed: int, fold: int) -> pd.DataFrame:
    reference = fit.reference()
    drawn = seeds.generator(seed, "background", fold).permutation(len(reference))
    return reference.iloc[np.sort(drawn[: settings.background_rows])]


def choose_cases(
    trial: Trial, settings: Explanations, resamples: int, seed: int, explainer_seed: int
) -> Chosen:
    """Each case is explained by the first fit that held it out. No model sways the choice."""
    predictions, cohort = trial.predictions, trial.cohort
    rows = np.unique(predictions.cases, return_index=True)[1]
    size = settings.scans if trial.fits[0].model.view else settings.cases
    random = seeds.generator(seed, "explained cases")
    picked = splits.sample(predictions.subjects[rows], predictions.labels[rows], size, random)
    chosen = predictions.take(np.sort(rows[picked]))
    batches = []
    for fold in np.unique(chosen.folds).tolist():
        fit, here = trial.fits[fold], chosen.folds == fold
        cases = chosen.cases[here]
        masker = Masker(
            fit.model, cohort.inputs.iloc[cases], background_of(fit, settings, seed, fold)
        )
        own_seeds = [seeds.derive(each, "explain", fold) for each in (seed, explainer_seed)]
        data_rows = cohort.rows[cases] * (cohort.sources[cases] == MAIN)
        batches.append(
            Batch(
                fit, masker, chosen.predicted[here], data_rows, own_seeds[0], own_seeds[1], settings
            )
        )
    return Chosen(trial, Sample.resampled(chosen, resamples, seed), batches, lambda _, items: items)
