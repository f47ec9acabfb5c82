"""Which of a run's findings a claim is about."""

from collections.abc import Sequence

from xaudit.data.tables.classes import find_class
from xaudit.errors import InputError, listing
from xaudit.record.finding import Finding, Where
from xaudit.record.measures.discrimination import AVERAGE_PRECISION, FALSE_POSITIVE_RATE
from xaudit.record.record import Record
from xaudit.verdicts.claims.measures import OF_A_CLASS
from xaudit.verdicts.claims.stated import Claim

_ABOUT_THE_POSITIVE_CLASS = (*OF_A_CLASS, AVERAGE_PRECISION.name, FALSE_POSITIVE_RATE.name)
_MAY_GO_UNSAID = {"explainer", "versus"}  # keys of `where`, as long as only one finding matches


def names_another_model(claim: Claim, run: Record) -> bool:
    """Whether the claim names a model that the run does not have."""
    return bool(claim.model) and not find_class(claim.model, run.results.models)


def counterpart(claim: Claim, positive: str | None, run: Record) -> Finding | None:
    """The run's figure for the claim, if it has one. `positive` is the test set's."""
    results = run.results
    model = _model(claim, run)
    where = _where(claim, positive, results.classes)
    if model is None or claim.average not in (None, "macro"):
        return None  # a run has no weighted or micro averages
    cohort = find_class(claim.dataset, results.cohorts)
    if not cohort:
        cohort = next(iter(results.cohorts))

    matches = [
        finding
        for finding in run.findings
        if finding.metric == claim.metric
        and finding.model in (model, None)
        and finding.cohort == cohort
        and _is_narrowed_to(finding, where)
    ]
    if len(matches) > 1:
        raise InputError(
            f"The claim {claim} matches several explainers. Add `where = {{ explainer = ... }}`."
        )
    return matches[0] if matches else None


def _model(claim: Claim, run: Record) -> str | None:
    models = run.results.models
    if claim.model:
        return find_class(claim.model, models)
    if claim.model is None and len(models) > 1:
        raise InputError(f"The run has the models {listing(models)}. Give each claim its `model`.")
    return next(iter(models), None)


def _where(claim: Claim, positive: str | None, classes: Sequence[str]) -> Where:
    """How the run narrows the figure.

    Its headline is of the second of two classes, and the macro average over more than two.
    """
    where = dict(claim.where)
    binary = len(classes) == 2
    if claim.of_class:
        run_class = find_class(claim.of_class, classes)
        where["class"] = run_class if run_class else claim.of_class
    elif claim.average:
        if binary:
            where["average"] = claim.average
    elif positive and claim.metric in _ABOUT_THE_POSITIVE_CLASS:
        run_class = find_class(positive, classes)
        if not run_class:
            raise InputError(
                f"`positive` is '{positive}', but the run's classes are {listing(classes)}."
            )
        is_headline = binary and run_class == classes[1]
        if not is_headline:
            where["class"] = run_class
    return where


def _is_narrowed_to(finding: Finding, where: Where) -> bool:
    unsaid = finding.where.keys() - where.keys()
    return where.items() <= finding.where.items() and unsaid <= _MAY_GO_UNSAID
