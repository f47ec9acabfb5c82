"""Which traits, alone and in pairs, go with which class (Agrawal et al. 1993)."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from xaudit.data.arrays import Mask
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.checks.described_cohort import DescribedCohort
from xaudit.evaluation.intervals import from_resamples
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import ratio
from xaudit.evaluation.targets import TestedCohort
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.cohort import CONFIDENCE, LIFT, SUPPORT

_LEAST_SHARE = 0.05  # of the cases, for a pair of traits to be searched
_MOST_TRAITS = 2000  # that are paired
_PAIRS_SHOWN = 10
_ALPHA = 0.05


class _Rule(NamedTuple):
    """The cases that have one trait or two."""

    text: str
    rows: Mask
    searched: int = 1  # the number of rules among which it was chosen


@check(of=TestedCohort, measures=[LIFT, SUPPORT, CONFIDENCE])
def association_rules(tested: TestedCohort, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """How strongly each trait, and each of the best pairs of traits, goes with a class."""
    if not settings.rules:
        raise NotApplicable("`rules` is off")
    cohort = tested.own_cases
    described = DescribedCohort(cohort, settings, seed)
    traits = {
        f"{feature} = {level}": rows
        for feature, column in cohort.describable.items()
        for level, rows in described.traits(column)
    }
    if not traits:
        raise NotApplicable("no feature has a level with enough subjects to describe")
    singles = [_Rule(text, rows) for text, rows in traits.items()]

    binary = len(cohort.classes) == 2
    outcomes = cohort.classes[1:] if binary else cohort.classes
    for name in outcomes:
        event = cohort.labels == cohort.classes.index(name)
        if not event.any():
            continue
        for rule in [*_best_pairs(traits, event), *singles]:
            if described.is_crowd(rule.rows):
                yield from _findings(rule, event, described, {"rule": rule.text, "class": name})


def _best_pairs(traits: Mapping[str, Mask], event: Mask) -> list[_Rule]:
    """The common pairs of traits among whose cases the event is most frequent."""
    common = [text for text, rows in traits.items() if rows.mean() >= _LEAST_SHARE][:_MOST_TRAITS]
    if not common:
        return []
    has_trait = np.array([traits[text] for text in common], np.float32)  # traits × cases
    with_both = has_trait @ has_trait.T
    with_both_and_event = (has_trait * event) @ has_trait.T

    is_searched = np.triu(with_both >= _LEAST_SHARE * len(event), k=1)
    pairs = np.argwhere(is_searched)
    confidences = with_both_and_event[is_searched] / with_both[is_searched]
    best = np.argsort(-confidences, kind="stable")[:_PAIRS_SHOWN]
    return [
        _Rule(
            text=f"{common[first]} and {common[second]}",
            rows=traits[common[first]] & traits[common[second]],
            searched=len(pairs),
        )
        for first, second in pairs[best]
    ]


def _findings(
    rule: _Rule, event: Mask, described: DescribedCohort, where: Where
) -> Iterator[Finding]:
    """Support is P(rule and event), confidence P(event | rule), and lift that over P(event).

    Each control is what the rule would score if it had nothing to do with the event.
    """
    everyone = np.ones(len(event), bool)
    confidences = described.means(event, rule.rows)
    lifts = ratio(confidences, described.means(event, everyone))
    support = described.estimate(rule.rows & event, everyone, "rate")
    confidence = from_resamples(confidences, "rate", described.sizes(rule.rows))
    lift = from_resamples(lifts, "log", described.sizes(rule.rows))

    alpha = _ALPHA / rule.searched  # Bonferroni's, since a pair is among the best of many
    note = None
    if rule.searched > 1:
        note = f"the interval allows for {rule.searched:,} pairs searched"
    independent = rule.rows.mean() * event.mean()
    yield support.finding(SUPPORT, alpha, where=where, control=independent, note=note)
    yield confidence.finding(CONFIDENCE, alpha, where=where, control=event.mean(), note=note)
    yield lift.finding(LIFT, alpha, where=where, control=1.0, note=note)
