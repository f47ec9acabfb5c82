"""Per-case scores compared: between groups, between explainers and between cohorts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from xaudit import seeds
from xaudit.data.cohort import count
from xaudit.evaluation.check import Check, check
from xaudit.evaluation.intervals import Undefined, from_resamples, scale_of_difference, with_holm
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.record.finding import Finding
from xaudit.record.measures.explanations import COHORT_CONSISTENCY
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import EXPLAINER_DIFFERENCE
from xaudit.xai_validation.checks.stability import correlations
from xaudit.xai_validation.explained import CaseScores
from xaudit.xai_validation.settings import Explanations
from xaudit.xai_validation.targets import AllExplainers, ExplainerOnCohorts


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


@check(of=ExplainerOnCohorts, measures=[COHORT_CONSISTENCY])
def between_cohorts(
    given: ExplainerOnCohorts, settings: Explanations, seed: int
) -> Iterator[Finding]:
    """The correlation between two cohorts' mean profiles."""
    explainer, profiles, resamples = given.explainer, given.profiles, given.resamples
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


def breakdown_checks(measures: Sequence[Measure]) -> list[Check]:
    """The checks that break down these measures' scores, which other checks give for each case."""
    names = {measure.name for measure in measures}

    @check(of=AllExplainers, measures=measures, fails_as="explanations_by_group")
    def explanations_by_group(
        everyone: AllExplainers, settings: Explanations, seed: int
    ) -> Iterator[Finding]:
        for own in everyone.scores.values():
            for scores in own:
                if scores.metric in names:
                    yield from by_group(scores, everyone.smallest_group)

    @check(of=AllExplainers, measures=[EXPLAINER_DIFFERENCE.of(measure) for measure in measures])
    def explainer_differences(
        everyone: AllExplainers, settings: Explanations, seed: int
    ) -> Iterator[Finding]:
        alike: dict[tuple[str, bool], list[CaseScores]] = {}
        for explained, own in everyone.scores.items():
            for scores in own:
                if scores.metric in names:
                    alike.setdefault((scores.metric, explained.spatial), []).append(scores)
        for family in alike.values():
            yield from between_explainers(family)

    return [explanations_by_group, explainer_differences]
