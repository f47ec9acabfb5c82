"""What an explainer says of its own accuracy."""

import numpy as np

from xaudit.evaluation.check import NotApplicable, check
from xaudit.record.measures.explanations import ATTRIBUTION_ERROR, COMPLETENESS_ERROR
from xaudit.xai_validation.explained import Explained, Outputs
from xaudit.xai_validation.settings import Explanations


@check(of=Explained, measures=[ATTRIBUTION_ERROR])
def attribution_sampling_error(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Gives the typical standard error of attributions that are sampled."""
    by_fold = [
        fold.standard_errors for fold in explained.attributions if fold.standard_errors is not None
    ]
    if not by_fold:
        raise NotApplicable("the explainer gives no standard errors")
    root_mean_squares = np.sqrt((np.vstack(by_fold) ** 2).mean(axis=1))
    yield explained.scores(ATTRIBUTION_ERROR, root_mean_squares).finding()


@check(of=Explained, measures=[COMPLETENESS_ERROR])
def attribution_completeness(explained: Explained, settings: Explanations, seed: int) -> Outputs:
    """Measures how far a case's attributions miss the change in the score that they explain."""
    by_fold = [
        fold.completeness_errors
        for fold in explained.attributions
        if fold.completeness_errors is not None
    ]
    if not by_fold:
        raise NotApplicable("the explainer does not integrate along a path")
    yield explained.scores(COMPLETENESS_ERROR, np.concatenate(by_fold), "log").finding()
