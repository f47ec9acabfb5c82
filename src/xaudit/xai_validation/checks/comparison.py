"""Per-case scores compared: between groups, between explainers and between cohorts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from xaudit import seeds
from xaudit.data.cohort import Floats, Ints, count
from xaudit.data.images.pictures import resize
from xaudit.evaluation.intervals import Undefined, from_resamples, scale_of_difference, with_holm
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.record.finding import Finding
from xaudit.xai_validation.checks.stability import correlations
from xaudit.xai_validation.explained import CaseScores, Explained

_COARSE = 12


def by_group(scores: CaseScores, least: int) -> Iterator[Finding]:
    predictions, known = scores.sample.predictions, ~np.isnan(scores.values)
    for group, column in predictions.groups.items():
        for level in column.cat.remove_unused_categories().cat.categories:
            among, narrowed = (column == level).to_numpy() & known, {"group": group, "level": level}
            if count(predictions.subjects[among]) < least:
                why = Undefined(f"too small to judge: fewer than {least} subjects were explained")
                yield why.finding(scores.metric, where=scores.where | narrowed)
            else:
                yield scores.take(among).finding(narrowed)


def between_explainers(scores: Sequence[CaseScores]) -> Iterator[Finding]:
    """Paired, for each score that two explainers of one kind have on the same cases."""
    family = []
    for first, second in combinations(scores, 2):
        gap = replace(
            first,
            metric=f"{first.metric}_difference",
            values=first.values - second.values,
            scale=scale_of_difference(first.scale),
        )
        family.append(gap.finding({"versus": second.where["explainer"]}, null=0.0))
    yield from with_holm(family)


@dataclass(frozen=True, eq=False)
class Profile:
    """The size of each case's attributions; a heatmap's on a coarse grid."""

    sizes: Floats
    subjects: Ints

    @staticmethod
    def of(explained: Explained) -> "Profile":
        sizes = np.abs(explained.values)
        if explained.spatial:
            sizes = np.array([resize(each, (_COARSE,) * each.ndim).ravel() for each in sizes])
        return Profile(sizes, explained.sample.predictions.subjects)


def between_cohorts(
    explainer: str, profiles: Mapping[str, Profile], resamples: int, seed: int
) -> Iterator[Finding]:
    """The correlation between two cohorts' mean profiles."""
    means = {}
    for name, profile in profiles.items():
        weights = bootstrap(profile.subjects, resamples, seeds.derive(seed, name))
        means[name] = weights.matrix[weights.units].T @ profile.sizes
    for first, second in combinations(profiles, 2):
        subjects = [profiles[name].subjects for name in (first, second)]
        sizes = sum(map(len, subjects)), sum(map(count, subjects))
        found = from_resamples(correlations(means[first], means[second]), "signed", sizes)
        yield found.finding(
            "cohort_consistency", cohort=second, where={"explainer": explainer, "versus": first}
        )
