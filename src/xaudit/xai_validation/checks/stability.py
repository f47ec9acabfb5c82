"""What an explanation should survive. Each check explains a few of the cases again."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.noise import add_image_noise, add_noise
from xaudit.record.measures.explanations import FOLD_CONSISTENCY, STABILITY
from xaudit.record.measures.measure import Measure
from xaudit.xai_validation.attribution import Batch
from xaudit.xai_validation.correlation import correlations, of_other_cases
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.settings import Explanations

_FROM_A_FILE = "attributions in a file cannot be recomputed"


@check(of=Explained, measures=[STABILITY])
def stability_under_noise(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Compares each explanation with that of the same case after a little noise."""
    explained.require_per_case()
    if explained.explainer.reads == "nothing":
        yield explained.not_run(STABILITY, _FROM_A_FILE)
        return
    few = explained.few(settings.costly, seed)
    altered = []
    for batch in few.batches:
        if few.spatial:
            noisy = add_image_noise(batch.cases, batch.model.image, settings.noise, batch.seed)
        else:
            training_rows = batch.fit.reference()[batch.cases.columns]
            noisy = add_noise(batch.cases, training_rows, settings.noise, batch.seed)
        altered.append(batch.with_cases(noisy))
    yield from _likeness(STABILITY, few, altered)


@check(of=Explained, measures=[FOLD_CONSISTENCY])
def stability_across_folds(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Compares each explanation with that of the same case under the next fold's model."""
    explained.require_per_case()
    fits = explained.trial.fits
    if len(fits) == 1:
        raise NotApplicable("there is only one fit")
    if explained.explainer.reads == "nothing":
        raise NotApplicable(_FROM_A_FILE)
    few = explained.few(settings.costly, seed)
    altered = []
    for batch in few.batches:
        next_fit = fits[(fits.index(batch.fit) + 1) % len(fits)]
        altered.append(replace(batch.with_model(next_fit.model), fit=next_fit))
    yield from _likeness(FOLD_CONSISTENCY, few, altered)


def _likeness(measure: Measure, few: Explained, altered: Sequence[Batch]) -> Outputs:
    """The control is how like another case's explanation each one is."""
    by_fold = [few.explainer.explain(batch).values for batch in few.track(measure.name, altered)]
    again = np.concatenate(by_fold)
    scores = few.scores(measure, correlations(few.values, again), "signed")
    yield scores.finding(control=correlations(few.values, of_other_cases(again)).mean())
    yield scores
