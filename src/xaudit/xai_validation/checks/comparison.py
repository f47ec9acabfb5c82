"""The scores that other checks give each case, compared between groups and between explainers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from xaudit.evaluation.check import Check, NotApplicable, check
from xaudit.evaluation.intervals import Undefined, scale_of_difference, with_holm
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import EXPLAINER_DIFFERENCE
from xaudit.xai_validation.explained import CaseScores
from xaudit.xai_validation.settings import Explanations
from xaudit.xai_validation.targets import AllExplainers


def breakdown_checks(measures: Sequence[Measure]) -> list[Check]:
    """The two checks, for these measures. They are made for each audit, as a user's can be one."""
    difference_of = {measure.name: EXPLAINER_DIFFERENCE.of(measure) for measure in measures}

    def broken_down(all_scores: Sequence[CaseScores]) -> list[CaseScores]:
        return [scores for scores in all_scores if scores.metric in difference_of]

    @check(of=AllExplainers, measures=measures, fails_as="explanations_by_group")
    def explanations_by_group(
        explainers: AllExplainers, settings: Explanations, seed: int
    ) -> Iterator[Finding]:
        """Gives the scores of the explanations for each level of each group."""
        if explainers.chosen.sample.predictions.groups.empty:
            raise NotApplicable("no groups were given")
        if not any(map(broken_down, explainers.scores.values())):
            raise NotApplicable("no explainer has a score for each case")
        for all_scores in explainers.scores.values():
            for scores in broken_down(all_scores):
                yield from _by_group(scores, explainers.smallest_group)

    @check(of=AllExplainers, measures=list(difference_of.values()))
    def explainer_differences(
        explainers: AllExplainers, settings: Explanations, seed: int
    ) -> Iterator[Finding]:
        """Compares the scores of two explainers of one model, case by case."""
        # The score of a heatmap is not comparable with that of a table.
        families: dict[tuple[str, bool], list[CaseScores]] = {}
        for explained, all_scores in explainers.scores.items():
            for scores in broken_down(all_scores):
                families.setdefault((scores.metric, explained.spatial), []).append(scores)
        if not any(len(family) > 1 for family in families.values()):
            raise NotApplicable("no two explainers of one kind have the same score")
        for (metric, _), family in families.items():
            yield from _paired_differences(family, difference_of[metric])

    return [explanations_by_group, explainer_differences]


def _by_group(scores: CaseScores, smallest_group: int) -> Iterator[Finding]:
    too_small = Undefined(
        f"too small to judge: fewer than {smallest_group} subjects were explained"
    )
    for group, column in scores.sample.predictions.groups.items():
        for level in column.cat.remove_unused_categories().cat.categories:
            in_level = scores.take((column == level).to_numpy())
            narrowed: Where = {"group": group, "level": level}
            if in_level.subject_count() < smallest_group:
                yield too_small.finding(scores.metric, where=scores.where | narrowed)
            else:
                yield in_level.finding(narrowed)


def _paired_differences(family: Sequence[CaseScores], measure: Measure) -> list[Finding]:
    findings = []
    for one, other in combinations(family, 2):
        first = _shared_with(one, other)
        second = _shared_with(other, one)
        differences = replace(
            first,
            metric=measure.name,
            values=first.values - second.values,
            scale=scale_of_difference(first.scale),
        )
        findings.append(differences.finding({"versus": second.where["explainer"]}, null=0.0))
    return with_holm(findings)


def _shared_with(scores: CaseScores, other: CaseScores) -> CaseScores:
    """A user's check may score other cases for each explainer. All keep the same order."""
    return scores.take(np.isin(scores.sample.predictions.cases, other.sample.predictions.cases))
