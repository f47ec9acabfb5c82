"""The findings that a rule needs and a run lacks. What was not measured is never a pass."""

from collections.abc import Collection, Iterator

from xaudit.record.finding import Finding, Where
from xaudit.record.measures.discrimination import AUROC
from xaudit.record.measures.explanations import FAITHFULNESS
from xaudit.record.record import Record
from xaudit.verdicts.gate.causes import (
    cause_of_absence,
    failed_findings,
    has_measure,
    runs_of_checks,
)
from xaudit.verdicts.gate.outcome import Check
from xaudit.verdicts.gate.scope import Owner, Scope, place_name


def missing_checks(scope: Scope, run: Record, judged: Collection[Finding]) -> Iterator[Check]:
    """A failure for each model, cohort and explainer that the rule covers and that has no finding.

    Args:
        scope: The rule.
        run: The run that is gated.
        judged: The rule's findings in the run or the baseline, which have a check already.
    """
    if not scope.asked:
        owners = _owners_of_default(scope, run)
    elif judged:
        owners = _owners_of_rule(scope, run, judged)
    else:
        yield _nothing_matches(scope, run)
        return
    for owner in owners:
        findings = [finding for finding in judged if _belongs_to(finding, owner)]
        if not findings:
            yield _missing(scope, run, owner)
        elif all(scope.is_broader_than(finding) for finding in findings):
            yield from _lost_in_a_crash(scope, run, owner)


def _owners_of_default(scope: Scope, run: Record) -> list[Owner]:
    """Every model must have an AUROC, and every one that can be explained a faithfulness."""
    models = run.results.models
    if scope.metric == AUROC.name:
        needing = list(models)
    elif scope.metric == FAITHFULNESS.name:
        needing = [name for name, model in models.items() if model.kind != "scores"]
    else:
        needing = []
    return [
        Owner(model, cohort)
        for model in filter(scope.includes_model, needing)
        for cohort in run.results.cohorts
    ]


def _owners_of_rule(scope: Scope, run: Record, judged: Collection[Finding]) -> list[Owner]:
    cohorts = _cohorts_that_can_have_it(scope, run)
    if all(_is_of_several_models(finding, run) for finding in judged):
        return [Owner(None, cohort) for cohort in cohorts]
    by_explainer = any("explainer" in finding.where for finding in judged)
    named_explainer = Owner.of(scope.rule).explainer
    owners = []
    for model in filter(scope.includes_model, run.results.models):
        explainers = run.results.models[model].explainers
        for cohort in cohorts:
            if named_explainer is not None:
                owners.append(Owner(model, cohort, named_explainer))
            elif by_explainer and explainers:
                owners.extend(Owner(model, cohort, explainer) for explainer in explainers)
            else:
                owners.append(Owner(model, cohort))
    return owners


def _is_of_several_models(finding: Finding, run: Record) -> bool:
    """A difference between two models is filed once, under the first of the pair."""
    return finding.model is None or (
        "explainer" not in finding.where and finding.where.get("versus") in run.results.models
    )


def _cohorts_that_can_have_it(scope: Scope, run: Record) -> list[str | None]:
    """Those where some model has the finding, or where a check should have given it.

    That leaves out the training cohort for `auroc_drop`, whose check never runs on it, and a
    cohort that has nobody of the level that the rule names.
    """
    with_finding = {finding.cohort for finding in scope.named(run)}
    cohorts = [
        cohort
        for cohort in run.results.cohorts
        if cohort in with_finding or _was_expected(scope, run, cohort)
    ]
    across_cohorts = [None] if None in with_finding else []
    return list(filter(scope.includes_cohort, [*cohorts, *across_cohorts]))


def _was_expected(scope: Scope, run: Record, cohort: str) -> bool:
    """Whether a check of the measure failed on this cohort, or ran there and gave none of it."""
    everyone = Owner(None, cohort)
    failed = failed_findings(scope, run, everyone)
    if any(finding.cohort == cohort for finding in failed):
        return True
    check_runs = runs_of_checks(scope, run, everyone)
    statuses = {check_run.status for check_run in check_runs if check_run.cohort == cohort}
    if "error" in statuses:
        return True
    return bool(statuses - {"not_run"}) and not has_measure(scope, run, everyone)


def _belongs_to(finding: Finding, owner: Owner) -> bool:
    if finding.cohort != owner.cohort or owner.model not in (None, finding.model):
        return False
    # The agreement of two explainers is filed once, and counts for both.
    return owner.explainer in (None, finding.where.get("explainer"), finding.where.get("versus"))


def _nothing_matches(scope: Scope, run: Record) -> Check:
    cause = cause_of_absence(scope, run, Owner.of(scope.rule))
    return Check("fail", scope.metric, cause.sentence("No finding matches this rule"))


def _missing(scope: Scope, run: Record, owner: Owner) -> Check:
    cause = cause_of_absence(scope, run, owner)
    detail = cause.sentence("It is missing from this run")
    if scope.asked:
        keys = "`model`, `cohort` or `where`"
        detail += f" If the rule is not meant to cover it, narrow the rule with {keys}."
    return _failure(scope, run, owner, detail, cause.finding)


def _lost_in_a_crash(scope: Scope, run: Record, owner: Owner) -> Iterator[Check]:
    """Subgroups' figures must not stand in for a headline, or some figures for all of them."""
    for check_run in runs_of_checks(scope, run, owner):
        if check_run.status == "error":
            detail = f"Some of its figures may be missing from this run: {check_run.reason}."
            yield _failure(scope, run, owner, detail, None)
            return


def _failure(
    scope: Scope, run: Record, owner: Owner, detail: str, finding: Finding | None
) -> Check:
    where: Where = {} if owner.explainer is None else {"explainer": owner.explainer}
    place = place_name(run, owner.model, owner.cohort, where | scope.rule.where)
    return Check(
        "fail",
        f"{scope.metric} of {place}",
        detail,
        model=owner.model,
        cohort=owner.cohort,
        asked=scope.asked,
        finding=finding,
    )
