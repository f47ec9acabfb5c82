"""A verdict on each claim: from the table alone, and then against a run."""

import re
from collections import defaultdict
from pathlib import PurePath

from xaudit.data.tables.roles import find_class
from xaudit.data.tables.table import fold
from xaudit.errors import InputError, listing
from xaudit.evaluation.intervals import wilson
from xaudit.record.finding import Finding
from xaudit.record.record import Record, Verdict
from xaudit.verdicts.claims.arithmetic import Table, Verdicts, prevalence_conflicts
from xaudit.verdicts.claims.stated import COUNTED, Claim, Claims, StatedSet
from xaudit.verdicts.criteria.predictions import bounds
from xaudit.verdicts.wording import figure

_Z = 1.959964
_ABOUT_A_CLASS = (*COUNTED[2:], "average_precision", "false_positive_rate")


def judge(stated: Claims, run: Record | None = None) -> list[Verdict]:
    test_set = stated.test_set
    shared = {"dataset": test_set.dataset, "protocol": test_set.protocol}
    claims = [
        c.model_copy(update={k: getattr(c, k) or v for k, v in shared.items()})
        for c in stated.claim
    ]
    grouped: dict[tuple, dict[str, dict[int, Claim]]] = defaultdict(lambda: defaultdict(dict))
    found: Verdicts = {}
    for at, claim in enumerate(claims):
        if claim.metric in (*COUNTED, "auroc") and not (
            claim.printed.high > 0 and claim.printed.low <= 1
        ):
            found[at] = "impossible", f"{claim.metric} lies between 0 and 1."
        elif claim.metric in COUNTED and not claim.where:
            grouped[claim.dataset, claim.protocol, claim.cases][claim.model or "the model"][at] = (
                claim
            )
    cases: dict[int, int | None] = {}
    for models in grouped.values():
        own = _own_set(next(iter(next(iter(models.values())).values())), stated)
        tables = {model: Table(members, own) for model, members in models.items()}
        for table in tables.values():
            found |= table.verdicts()
            cases |= {at: table.denominator(claim) for at, claim in table.claims.items()}
        found |= {
            at: said
            for at, said in prevalence_conflicts(tables).items()
            if found[at][0] != "impossible"
        }

    if run and all(c.model and not find_class(c.model, run.results.models) for c in claims):
        raise InputError(f"No claim's `model` is one of the run's: {listing(run.results.models)}.")
    verdicts = _overdrawn(test_set)
    for at, claim in enumerate(claims):
        verdict, reason = found.get(at, ("not_checkable", "Arithmetic cannot test this figure."))
        observed = _counterpart(claim, test_set, run) if run else None
        if run and (observed is None or observed.value is None):
            absent = claim.model and not find_class(claim.model, run.results.models)
            lack = f"model '{claim.model}'" if absent else "such figure"
            reason += f" The run has no {lack}{f': {observed.reason}' if observed else ''}."
        elif run and observed:
            said, words = _against(claim, _own_set(claim, stated), observed, run)
            verdict, reason = (
                (verdict, f"{reason} {words}")
                if verdict == "impossible" or not said
                else (said, words)
            )
        low, high = _allowed(claim, _own_set(claim, stated), cases.get(at))
        where = claim.where | {
            k: v for k, v in {"class": claim.of_class, "average": claim.average}.items() if v
        }
        verdicts.append(
            Verdict(
                metric=claim.metric,
                stated=claim.value,
                verdict=verdict,
                reason=reason,
                model=claim.model,
                where=where,
                low=low,
                high=high,
                observed=observed,
            )
        )
    return verdicts


def _own_set(claim: Claim, stated: Claims) -> StatedSet:
    """The file's test set does not describe a claim about other data, or another number of cases."""
    test_set = stated.test_set
    datasets = {each.dataset for each in stated.claim}
    elsewhere = claim.dataset != test_set.dataset and (test_set.dataset or len(datasets) > 1)
    if not elsewhere and claim.cases in (None, test_set.size):
        return test_set
    return test_set.model_copy(
        update={"counts": {}, "classes": test_set.names, "cases": claim.cases}
    )


def _overdrawn(test_set: StatedSet) -> list[Verdict]:
    verdicts = []
    for name, most in test_set.available.items():
        if (tested := test_set.counts.get(str(find_class(name, test_set.counts)), 0)) > most:
            reason = (
                f"The source has only {most:,} such cases. It could be true if augmented copies "
                "were tested."
            )
            verdicts.append(
                Verdict(
                    metric="cases",
                    stated=str(tested),
                    verdict="impossible",
                    reason=reason,
                    where={"class": name},
                )
            )
    return verdicts


def _allowed(
    claim: Claim, test_set: StatedSet, cases: int | None
) -> tuple[float | None, float | None]:
    """The 95% interval that the stated n allows, if every case is another person."""
    value = float(claim.printed.value)
    if claim.printed.bound or not 0 <= value <= 1:
        return None, None
    if claim.metric == "auroc" and len(test_set.counts) == 2 and not claim.where:
        cases = min(test_set.counts.values())  # its variance is at most that of a rate over these
    return wilson(value, cases, _Z) if cases else (None, None)


def _counterpart(claim: Claim, test_set: StatedSet, run: Record) -> Finding | None:
    results = run.results
    if claim.model is None and len(results.models) > 1:
        raise InputError(
            f"The run has the models {listing(results.models)}. Give each claim its `model`."
        )
    model = (
        find_class(claim.model, results.models) if claim.model else next(iter(results.models), None)
    )
    where = dict(claim.where)
    if claim.of_class:
        where["class"] = find_class(claim.of_class, results.classes) or claim.of_class
    elif test_set.positive and claim.metric in _ABOUT_A_CLASS and not claim.average:
        if not (positive := find_class(test_set.positive, results.classes)):
            raise InputError(
                f"`positive` is '{test_set.positive}', but the run's classes are {listing(results.classes)}."
            )
        where |= {"class": positive} if results.classes[1:] != [positive] else {}
    if claim.average == "macro" and len(results.classes) == 2:
        where["average"] = "macro"
    elif claim.average not in (None, "macro") or model is None:
        return None
    cohort = find_class(claim.dataset, results.cohorts) or next(iter(results.cohorts))
    matches = [
        each
        for each in run.findings
        if each.metric == claim.metric and each.model in (model, None) and each.cohort == cohort
        and where.items() <= each.where.items()
        and each.where.keys() - where.keys() <= {"explainer", "versus"}
    ]  # fmt: skip
    if len(matches) > 1:
        raise InputError(
            f"The claim {claim} matches several explainers. Add `where = {{ explainer = ... }}`."
        )
    return matches[0] if matches else None


def _elsewhere(claim: Claim, test_set: StatedSet, observed: Finding, run: Record) -> str | None:
    """Why the run cannot speak to the claim."""
    data = run.manifest.spec["data"]
    names = (
        [observed.cohort]
        if observed.cohort != "main"
        else [data.get("name"), PurePath(str(data["table"] or data.get("images"))).stem, "main"]
    )
    if claim.dataset and fold(claim.dataset) not in map(fold, filter(None, names)):
        return f"on other data than {claim.dataset}"
    model = run.results.models.get(observed.model or "")
    parts = [fold(part) for part in (claim.protocol or "").split(",") if part.strip()]
    if model and not all(
        re.search(rf"(?<![\w/]){re.escape(part)}(?![\w/])", fold(model.protocol)) for part in parts
    ):
        return f"under another protocol ({model.protocol})"
    if claim.metric in COUNTED and run.threshold != test_set.threshold:
        return f"at the threshold {run.threshold:g}, not {test_set.threshold:g}"
    cohort = run.results.cohorts[str(observed.cohort)]
    counts = {
        find_class(name, cohort.class_cases): count for name, count in test_set.counts.items()
    }
    if (
        test_set.size == cohort.cases
        and counts
        and None not in counts
        and counts != cohort.class_cases
    ):
        return "on other class sizes than those stated"
    rows = run.tables["predictions"]
    sizes = rows[rows.cohort == observed.cohort].groupby(["model", "fold"]).size().tolist()
    sizes += [cohort.cases, observed.cases or 0]
    if test_set.size and all(abs(size - test_set.size) > max(2, 0.01 * size) for size in sizes):
        return f"on other cases than the {test_set.size:,} stated"
    return None


def _against(
    claim: Claim, test_set: StatedSet, observed: Finding, run: Record
) -> tuple[str | None, str]:
    gives, printed = f"The run gives {figure(observed)}", claim.printed
    if why := _elsewhere(claim, test_set, observed, run):
        return None, f"{gives}, but {why}, so it settles nothing."
    if printed.allows(round(observed.value or 0, 12)) and not (
        printed.bound
        and observed.low is not None
        and not all(map(printed.allows, bounds(observed)))
    ):
        return "reproduced", f"{gives}, which agrees to the digits printed."
    if observed.low is None:
        return None, f"{gives}, without an interval to judge the difference by."
    value, low, high = bounds(observed)
    # A figure from one small split has its own sampling error, on top of the run's.
    widening = (
        (1 + (observed.cases or 0) / test_set.size) ** 0.5
        if test_set.size and 1.5 * test_set.size < (observed.cases or 0)
        else 1
    )
    if printed.high > value - widening * (value - low) and printed.low <= value + widening * (
        high - value
    ):
        return (
            "consistent",
            f"{gives}. Sampling error could explain the difference; that does not verify the claim.",
        )
    model = run.results.models.get(observed.model or "")
    rebuilt = "; the run trained its own model, which may differ from theirs" * bool(
        model and model.kind == "recipe"
    )
    return "contradicted", f"{gives}. Sampling error cannot explain the difference{rebuilt}."
