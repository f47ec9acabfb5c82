"""Does a run bear a claim out?"""

import re
from fractions import Fraction
from math import isclose, sqrt
from pathlib import PurePath

from xaudit.data.tables.classes import find_class
from xaudit.data.tables.spellings import name_key
from xaudit.record.finding import Finding
from xaudit.record.record import CohortInfo, Record
from xaudit.verdicts.claims.counterpart import names_another_model
from xaudit.verdicts.claims.printed import Printed
from xaudit.verdicts.claims.ruling import Ruling
from xaudit.verdicts.claims.stated import Claim, StatedSet
from xaudit.verdicts.criteria.criterion import bounds
from xaudit.verdicts.wording import figure

_LARGEST_DENOMINATOR = 10**8  # of a ratio of counts, above the most cases that a claim can have
# Two ways of making one split differ by a few cases.
_CASES_APART = 2
_SHARE_APART = 0.01
_MUCH_LARGER = 1.5  # a run with over this many times the stated cases has another sample


def against_run(
    so_far: Ruling, claim: Claim, test_set: StatedSet, observed: Finding | None, run: Record
) -> Ruling:
    """The ruling of arithmetic, revised by the run's figure. No run redeems an impossible claim."""
    if observed is None or observed.value is None:
        ruling = Ruling("not_checkable", _what_the_run_lacks(claim, observed, run))
    else:
        ruling = _compare(claim, test_set, observed, run)
    if so_far.verdict == "impossible" or ruling.verdict == "not_checkable":
        return Ruling(so_far.verdict, f"{so_far.reason} {ruling.reason}")
    return ruling


def _what_the_run_lacks(claim: Claim, observed: Finding | None, run: Record) -> str:
    if names_another_model(claim, run):
        return f"The run has no model '{claim.model}'."
    if observed:
        return f"The run has no such figure: {observed.reason}."
    return "The run has no such figure."


def _compare(claim: Claim, test_set: StatedSet, observed: Finding, run: Record) -> Ruling:
    gives = f"The run gives {figure(observed)}"
    difference = _difference_in_design(claim, test_set, observed, run)
    if difference:
        return Ruling("not_checkable", f"{gives}, but {difference}, so it settles nothing.")
    if _reproduces(observed, claim.printed):
        return Ruling("reproduced", f"{gives}, which agrees to the digits printed.")
    if observed.low is None:
        return Ruling("not_checkable", f"{gives}, without an interval to judge the difference by.")
    if _within_sampling_error(observed, claim.printed, test_set.size):
        return Ruling(
            "consistent",
            f"{gives}. Sampling error could explain the difference; that does not verify the claim.",
        )
    set_up = run.results.models[observed.model].set_up if observed.model else None
    if set_up is not None and set_up.rests_on_assumptions:
        return Ruling(
            "not_checkable",
            f"{gives}, but on a set-up that xaudit had to assume, so the fault may be there. "
            "Confirm the set-up with `reference`.",
        )
    reason = f"{gives}. Sampling error cannot explain the difference"
    if observed.model and run.results.models[observed.model].kind == "recipe":
        reason += "; the run trained its own model, which may differ from theirs"
    return Ruling("contradicted", f"{reason}.")


def _reproduces(observed: Finding, printed: Printed) -> bool:
    """Whether the run agrees to the digits printed. A bound must hold over the whole interval."""
    assert observed.value is not None
    # The float nearest to 3/5 lies just below it, so the ratio itself is recovered first.
    exact = Fraction(observed.value).limit_denominator(_LARGEST_DENOMINATOR)
    if not printed.allows(exact):
        return False
    if printed.bound and observed.low is not None:
        return all(printed.allows(end) for end in bounds(observed))
    return True


def _within_sampling_error(observed: Finding, printed: Printed, stated_cases: int | None) -> bool:
    value, low, high = bounds(observed)
    widening = 1.0
    if stated_cases and observed.cases and observed.cases > _MUCH_LARGER * stated_cases:
        # A figure from m cases has its own sampling error, on top of the run's from n. Their
        # difference has variance σ²/n + σ²/m, which is the run's times 1 + n/m.
        widening = sqrt(1 + observed.cases / stated_cases)
    lowest = value - widening * (value - low)
    highest = value + widening * (high - value)
    return printed.high > lowest and printed.low <= highest


def _difference_in_design(
    claim: Claim, test_set: StatedSet, observed: Finding, run: Record
) -> str | None:
    """Why the run cannot speak to the claim."""
    if claim.dataset and name_key(claim.dataset) not in _names_of_data(observed, run):
        return f"on other data than {claim.dataset}"
    if claim.protocol and observed.model:
        protocol = run.results.models[observed.model].protocol
        if not _describes(protocol, claim.protocol):
            return f"under another protocol ({protocol})"
    if claim.is_counted and not _is_at_the_stated_threshold(observed, test_set, run):
        used = run.threshold_of(observed.model).value
        return f"at the threshold {used:g}, not {test_set.threshold:g}"
    cohort = run.results.cohorts[str(observed.cohort)]
    if _has_other_class_sizes(cohort, test_set):
        return "on other class sizes than those stated"
    if test_set.size and not _has_a_test_set_of(test_set.size, observed, run):
        return f"on other cases than the {test_set.size:,} stated"
    return None


def _is_at_the_stated_threshold(observed: Finding, test_set: StatedSet, run: Record) -> bool:
    """A claim that states no threshold is about the model's own, if it has one."""
    used = run.threshold_of(observed.model)
    if used.source == "own" and "threshold" not in test_set.model_fields_set:
        return True
    return not used.by_fold and isclose(used.value, test_set.threshold)


def _names_of_data(observed: Finding, run: Record) -> list[str]:
    """All that a claim may call the finding's cohort."""
    names = [observed.cohort]
    if observed.cohort == "main":
        data = run.manifest.spec["data"]
        source = data["table"] if data["table"] else data.get("images")
        names += [data.get("name"), PurePath(str(source)).stem]
    return [name_key(name) for name in names if name]


def _describes(run_protocol: str, stated_protocol: str) -> bool:
    """Whether each comma-separated part occurs whole: "5-fold" is not in "15-fold"."""
    parts = [name_key(part) for part in stated_protocol.split(",") if part.strip()]
    patterns = [rf"(?<![\w/]){re.escape(part)}(?![\w/])" for part in parts]
    return all(re.search(pattern, name_key(run_protocol)) for pattern in patterns)


def _has_other_class_sizes(cohort: CohortInfo, test_set: StatedSet) -> bool:
    """Whether the stated counts divide the same number of cases otherwise among the same classes."""
    if not test_set.counts or test_set.size != cohort.cases:
        return False
    counts = {
        find_class(name, cohort.class_cases): count for name, count in test_set.counts.items()
    }
    return None not in counts and counts != cohort.class_cases


def _has_a_test_set_of(stated_cases: int, observed: Finding, run: Record) -> bool:
    """Whether a fold, the cohort or the finding itself has about that many cases."""
    predictions = run.tables["predictions"]
    in_cohort = predictions[predictions.cohort == observed.cohort]
    sizes = in_cohort.groupby(["model", "fold"]).size().tolist()
    sizes.append(run.results.cohorts[str(observed.cohort)].cases)
    if observed.cases:
        sizes.append(observed.cases)
    return any(abs(size - stated_cases) <= max(_CASES_APART, _SHARE_APART * size) for size in sizes)
