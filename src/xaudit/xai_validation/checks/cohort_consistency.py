"""Does a model rest on the same features in another cohort?"""

from collections.abc import Iterator
from itertools import combinations

from xaudit import seeds
from xaudit.data.arrays import count
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.intervals import from_resamples
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.record.finding import Finding
from xaudit.record.measures.explanations import COHORT_CONSISTENCY
from xaudit.xai_validation.correlation import correlations
from xaudit.xai_validation.settings import Explanations
from xaudit.xai_validation.targets import ExplainerOnCohorts


@check(of=ExplainerOnCohorts, measures=[COHORT_CONSISTENCY])
def explanations_across_cohorts(
    explained: ExplainerOnCohorts, settings: Explanations, seed: int
) -> Iterator[Finding]:
    """Compares the mean size of each feature's attributions between cohorts."""
    profiles = explained.profiles
    if len(profiles) < 2:
        raise NotApplicable("only one cohort was explained")
    # A correlation does not depend on scale, so weighted sums serve as means.
    totals = {}
    for cohort, profile in profiles.items():
        weights = bootstrap(profile.subjects, explained.resamples, seeds.derive(seed, cohort))
        totals[cohort] = weights.matrix[weights.units].T @ profile.sizes

    for first, second in combinations(profiles, 2):
        cases = len(profiles[first].subjects) + len(profiles[second].subjects)
        subjects = count(profiles[first].subjects) + count(profiles[second].subjects)
        likeness = correlations(totals[first], totals[second])
        estimate = from_resamples(likeness, "signed", (cases, subjects))
        where = {"explainer": explained.explainer, "versus": first}
        yield estimate.finding(COHORT_CONSISTENCY, cohort=second, where=where)
