"""A verdict on each claim: from the table alone, and then against a run."""

from collections import defaultdict

from xaudit.data.tables.classes import find_class
from xaudit.errors import InputError, listing
from xaudit.evaluation.intervals import wilson
from xaudit.record.finding import Where
from xaudit.record.measures.discrimination import AUROC
from xaudit.record.record import Record, Verdict
from xaudit.verdicts.claims.against_run import against_run
from xaudit.verdicts.claims.arithmetic import Table
from xaudit.verdicts.claims.counterpart import counterpart, names_another_model
from xaudit.verdicts.claims.measures import CHANCE_CORRECTED
from xaudit.verdicts.claims.prevalence import prevalence_conflicts
from xaudit.verdicts.claims.ruling import Ruling, Rulings
from xaudit.verdicts.claims.stated import Claim, Claims, StatedSet

_Z = 1.959964  # the normal quantile of a 95% interval


def judge(stated: Claims, run: Record | None = None) -> list[Verdict]:
    """A verdict on any class with more test cases than exist, then on each claim in its order."""
    claims = stated.with_defaults()
    if run and all(names_another_model(claim, run) for claim in claims):
        raise InputError(f"No claim's `model` is one of the run's: {listing(run.results.models)}.")

    rulings = {position: _on_its_own(claim) for position, claim in enumerate(claims)}
    denominators = {}
    readings: dict[int, str] = {}
    as_read = dict(enumerate(claims))
    for group in _by_test_set(claims):
        tables = _by_model(group, stated)
        rulings |= _by_arithmetic(tables)
        for table in tables.values():
            readings |= table.fitted_in_words
            for position in table.claims:
                denominators[position] = table.cases_behind(position)
                as_read[position] = table.as_read(position)

    verdicts = _overdrawn_classes(stated.test_set)
    for position, claim in enumerate(claims):
        test_set = stated.test_set_of(claim)
        ruling = rulings[position]
        observed = None
        if run:
            observed = counterpart(as_read[position], test_set.positive, run)
            ruling = against_run(ruling, claim, test_set, observed, run)
        low, high = _interval(claim, test_set, denominators.get(position))
        verdicts.append(
            Verdict(
                metric=claim.metric,
                stated=claim.value,
                verdict=ruling.verdict,
                reason=ruling.reason,
                reading=None if ruling.verdict == "impossible" else readings.get(position),
                model=claim.model,
                where=_where(claim),
                low=low,
                high=high,
                observed=observed,
            )
        )
    return verdicts


def _least_value(claim: Claim) -> int:
    return -1 if claim.metric in CHANCE_CORRECTED else 0


def _is_out_of_range(claim: Claim) -> bool:
    printed = claim.printed
    return claim.is_at_most_1 and (printed.high <= _least_value(claim) or printed.low > 1)


def _on_its_own(claim: Claim) -> Ruling:
    if _is_out_of_range(claim):
        return Ruling("impossible", f"{claim.metric} lies between {_least_value(claim)} and 1.")
    return Ruling("not_checkable", "Arithmetic cannot test this figure.")


def _by_test_set(claims: list[Claim]) -> list[dict[int, Claim]]:
    """The claims that a confusion matrix of a whole test set must give, in a group for each set."""
    groups: dict[tuple[str | None, str | None, int | None], dict[int, Claim]] = defaultdict(dict)
    for position, claim in enumerate(claims):
        if claim.is_counted and not claim.where and not _is_out_of_range(claim):
            groups[claim.dataset, claim.protocol, claim.cases][position] = claim
    return list(groups.values())


def _by_model(claims: dict[int, Claim], stated: Claims) -> dict[str, Table]:
    """A table for each model, from claims that share a test set."""
    test_set = stated.test_set_of(next(iter(claims.values())))
    groups: dict[str, dict[int, Claim]] = defaultdict(dict)
    for position, claim in claims.items():
        model = claim.model if claim.model else "the model"
        groups[model][position] = claim
    return {model: Table(group, test_set) for model, group in groups.items()}


def _by_arithmetic(tables: dict[str, Table]) -> Rulings:
    """Each model's figures by themselves, and then the prevalence that they imply."""
    rulings: Rulings = {}
    for table in tables.values():
        rulings |= table.rulings()
    has_two_classes = len(next(iter(tables.values())).test_set.names) == 2
    for position, conflict in prevalence_conflicts(tables).items():
        so_far = rulings[position]
        if so_far.verdict == "impossible":
            continue
        if has_two_classes:
            rulings[position] = conflict
        else:
            reason = f"{so_far.reason} {conflict.reason} If there are two, list them in `classes`."
            rulings[position] = so_far._replace(reason=reason)
    return rulings


def _overdrawn_classes(test_set: StatedSet) -> list[Verdict]:
    verdicts = []
    for name, available in test_set.available.items():
        counted_as = find_class(name, test_set.counts)
        if counted_as is None:
            continue
        tested = test_set.counts[counted_as]
        if tested > available:
            reason = (
                f"The source has only {available:,} such cases. "
                "It could be true if augmented copies were tested."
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


def _interval(
    claim: Claim, test_set: StatedSet, cases: int | None
) -> tuple[float | None, float | None]:
    """The 95% interval that the stated cases allow, if every case is another person."""
    value = float(claim.printed.value)
    if claim.metric == AUROC.name and len(test_set.counts) == 2 and not claim.where:
        # Its variance is at most that of a rate over the smaller class (Birnbaum and Klose, 1957).
        cases = min(test_set.counts.values())
    if not cases or claim.printed.bound or not 0 <= value <= 1:
        return None, None
    return wilson(value, cases, _Z)


def _where(claim: Claim) -> Where:
    where = dict(claim.where)
    if claim.of_class:
        where["class"] = claim.of_class
    if claim.average:
        where["average"] = claim.average
    return where
