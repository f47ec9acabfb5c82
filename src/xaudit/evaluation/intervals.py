"""An estimate and its standard error become an interval, and a test."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit, ndtri, stdtr, stdtrit

from xaudit.data.arrays import Floats
from xaudit.record.finding import Finding
from xaudit.record.measures.measure import Measure, name_of

# The range of a figure, which decides how its interval is formed. See `from_resamples`.
Scale = Literal["rate", "share", "signed", "log", "linear"]

BOOTSTRAP = "subject bootstrap"
FEWEST_FOR_A_SPREAD = 2  # subjects: one alone gives no variance

_ALPHA = 0.05
_UNIT_SCALES = ("rate", "share")  # those within 0..1
_TINY = 1e-12  # anything smaller is rounding error
_CANDIDATE_SUMS = 60  # the grid on which `absolute_sum` inverts its test


class Undefined(Exception):
    """These cases cannot give the figure. The message says why."""

    def finding(self, metric: Measure | str, **fields: Any) -> Finding:
        """A finding of the measure `metric` that gives this reason in place of a value."""
        return Finding(metric=name_of(metric), status="undefined", reason=str(self), **fields)


@dataclass(frozen=True)
class Estimate:
    """A figure with all that its interval and its test need.

    Attributes:
        value: The figure.
        standard_error: Its standard error, on the scale of the value itself.
        scale: Its range, as described under `from_resamples`.
        method: How the standard error was found, in the report's words.
        cases: The number of cases behind it.
        subjects: The number of subjects behind it.
        support: The number of subjects in the smallest class that it rests on.
        dof: The degrees of freedom of Student's t. Infinity gives the normal distribution.
    """

    value: float
    standard_error: float
    scale: Scale
    method: str
    cases: int
    subjects: int
    support: int
    dof: float = np.inf

    def interval(self, alpha: float = _ALPHA) -> tuple[float, float]:
        """The low and high end of the two-sided interval at the level 1 - `alpha`."""
        if self.scale in _UNIT_SCALES:
            return self._interval_within_unit(alpha)
        margin = _critical_value(alpha, self.dof) * self.standard_error
        if self.scale == "log":
            # By the delta method, log(x) has the standard error of x divided by x.
            factor = np.exp(margin / self.value) if self.value > 0 else 1.0
            return self.value / factor, self.value * factor
        low = self.value - margin
        high = self.value + margin
        if self.scale == "signed":
            # Cut at -1 and 1, but never so that the value itself falls outside.
            low = min(max(low, -1.0), self.value)
            high = max(min(high, 1.0), self.value)
        return low, high

    def _interval_within_unit(self, alpha: float) -> tuple[float, float]:
        unit_variance = self.value * (1 - self.value)
        if unit_variance < _TINY or self.standard_error < _TINY:
            # Resampling a perfect result gives a perfect result. Count each subject once instead.
            return wilson(self.value, self.support, _critical_value(alpha, np.inf))
        critical = _critical_value(alpha, self.dof)
        if self.scale == "rate":
            # A rate over n independent cases has the variance p (1 - p) / n. Solved for n, that
            # is what clustered cases are worth, and never more than their number (Kish 1965;
            # Korn and Graubard 1998).
            effective_cases = min(unit_variance / self.standard_error**2, self.cases)
            return wilson(self.value, effective_cases, critical)
        # The slope of logit(p) is 1 / (p (1 - p)), which carries the margin to the logit scale
        # (the delta method). Carried back, the interval stays in 0..1 and leans away from the ends.
        centre = logit(self.value)
        margin = critical * self.standard_error / unit_variance
        return float(expit(centre - margin)), float(expit(centre + margin))

    def p(self, null: float = 0.0) -> float:
        """The two-sided p-value of the hypothesis that the true figure is `null`."""
        distance = abs(self.value - null)
        if self.standard_error < _TINY:
            return 1.0 if distance < _TINY else 0.0
        return float(2 * stdtr(self.dof, -distance / self.standard_error))

    def finding(self, metric: Measure | str, alpha: float = _ALPHA, **fields: Any) -> Finding:
        """This figure with its interval, method and sizes, ready for a check to yield.

        Args:
            metric: The measure that the figure is of, or its name.
            alpha: One minus the level of the interval.
            **fields: Further fields of the `Finding`, such as `where`, `control`, `p` and
                `note`. A `method`, `cases` or `subjects` given here replaces the estimate's.
        """
        low, high = self.interval(alpha)
        fields = {"method": self.method, "cases": self.cases, "subjects": self.subjects} | fields
        return Finding(metric=name_of(metric), value=self.value, low=low, high=high, **fields)


def _critical_value(alpha: float, dof: float) -> float:
    """How many standard errors a two-sided interval reaches to each side."""
    if np.isinf(dof):
        return float(-ndtri(alpha / 2))
    return float(-stdtrit(dof, alpha / 2))


def wilson(rate: float, trials: float, z: float) -> tuple[float, float]:
    """Wilson's (1927) interval: the true rates from which `rate` is within `z` standard errors.

    Its ends are the two roots in p of (rate - p)² = z² p (1 - p) / trials.
    """
    centre = rate + z**2 / (2 * trials)
    variance = max(rate * (1 - rate), 0) / trials
    margin = z * np.sqrt(variance + z**2 / (4 * trials**2))
    shrinkage = 1 + z**2 / trials
    low = (centre - margin) / shrinkage
    high = (centre + margin) / shrinkage
    # At a rate of 0 or 1, rounding can put an end a hair to the wrong side.
    return float(np.clip(low, 0, rate)), float(np.clip(high, rate, 1))


def from_resamples(
    values: Floats, scale: Scale, sizes: tuple[int, int], support: int | None = None
) -> Estimate:
    """An estimate whose standard error is the spread of its resamples.

    Args:
        values: The figure, then its value in each resample, as `sample.weights.mean` gives them.
        scale: The figure's range, which decides how the interval is formed. `"rate"` is a count
            over a count (Wilson's interval), `"share"` any other figure in 0..1 (on the logit
            scale), `"signed"` one in -1..1, `"log"` a positive one (on the log scale), and
            `"linear"` one without bounds.
        sizes: The numbers of cases and of subjects, as `sample.predictions.sizes()` gives them.
        support: The number of subjects in the smallest class that the figure rests on, which
            sets the degrees of freedom. By default, all subjects.

    Raises:
        Undefined: If the figure rests on one subject. A check need not catch this: its finding
            then gives the reason.

    Example:
        >>> import numpy as np
        >>> from xaudit.evaluation.intervals import from_resamples
        >>> values = np.array([0.30, 0.25, 0.30, 0.35])
        >>> finding = from_resamples(values, "rate", sizes=(120, 60)).finding("undecided")
        >>> finding.value, round(finding.low, 2), round(finding.high, 2)
        (0.3, 0.21, 0.41)
    """
    cases, subjects = sizes
    if support is None:
        support = subjects
    if support < FEWEST_FOR_A_SPREAD:
        raise Undefined("it would rest on a single subject")
    value = values[0]
    if scale in _UNIT_SCALES:
        value = np.clip(value, 0, 1)
    return Estimate(
        value=float(value),
        # A resample that happens to lack a class gives no value, and says nothing of the spread.
        standard_error=float(np.nanstd(values[1:], ddof=1)),
        scale=scale,
        method=BOOTSTRAP,
        cases=cases,
        subjects=subjects,
        support=support,
        dof=support - 1,
    )


def scale_of_difference(scale: Scale) -> Scale:
    """The range of the difference between two figures on this scale."""
    return "signed" if scale in _UNIT_SCALES else "linear"


def unpaired_difference(first: Estimate, second: Estimate) -> Estimate:
    """`first` minus `second`, for independent sets of subjects, whose variances add."""
    variances = np.array([first.standard_error, second.standard_error]) ** 2
    subjects = np.array([first.subjects, second.subjects])
    support = min(first.support, second.support)
    dof = np.inf
    if variances.sum() > 0:
        # Welch (1947): each variance is estimated on n - 1 degrees of freedom. Their sum is taken
        # for the multiple of a chi-square that has the same mean and variance.
        dof = variances.sum() ** 2 / (variances**2 / (subjects - 1)).sum()
    return Estimate(
        value=first.value - second.value,
        standard_error=error_or_floor(float(np.sqrt(variances.sum())), support),
        scale=scale_of_difference(first.scale),
        method=f"unpaired {first.method}",
        cases=first.cases + second.cases,
        subjects=first.subjects + second.subjects,
        support=support,
        dof=dof,
    )


def error_or_floor(error: float, support: int) -> float:
    """The standard error of a difference, or a stand-in where the subjects show no spread.

    Two models that agree on n subjects may still differ on the next. Wilson's upper bound for 0
    in n is z² / (n + z²). An interval reaches that far if its standard error is z / (n + z²),
    which for z ≈ 2 is 2 / (n + 4).
    """
    if error > _TINY:
        return error
    return 2 / (support + 4)


def permutation_p(observed: float, null: Floats) -> float:
    """The share of draws that reach the observed statistic, which counts as one of them.

    Counting it keeps the test valid, and p above 0 (Phipson and Smyth 2010).
    """
    as_extreme = np.count_nonzero(null >= observed - _TINY)
    return float((1 + as_extreme) / (1 + len(null)))


def absolute_sum(parts: Floats, noise: Floats, **fields: Any) -> Finding:
    """The sum of |parts|, which sampling noise alone makes positive.

    A bootstrap interval would inherit that bias, and never hold 0. So this one inverts a test
    (Neyman 1937). Suppose that the true parts are the observed ones, scaled to sum to t. Adding
    the noise shows which sums would then be observed. The interval holds each t for which the
    observed sum is among the central 95%. The sums for t = 0 give the control and the p-value.

    Args:
        parts: The observed parts, with their signs.
        noise: Their resampled errors, parts × resamples.
        **fields: The other fields of the `Finding`.
    """
    value = float(np.abs(parts).sum())
    null = np.abs(noise).sum(axis=0)
    equal_parts = np.full(len(parts), 1 / len(parts))
    shape = parts / value if value > 0 else equal_parts
    # Noise moves a sum by at most its own absolute sum, so this grid passes the high end.
    true_sums = np.linspace(0, value + 2 * null.max(), _CANDIDATE_SUMS)
    simulated = [np.abs(true_sum * shape[:, None] + noise).sum(axis=0) for true_sum in true_sums]
    quantiles = np.quantile(simulated, [_ALPHA / 2, 1 - _ALPHA / 2], axis=1)
    # Interpolation needs curves that never fall.
    lower_curve, upper_curve = np.maximum.accumulate(quantiles, axis=1)
    low = float(np.interp(value, upper_curve, true_sums))
    high = float(np.interp(value, lower_curve, true_sums))
    return Finding(
        value=value,
        low=min(low, value),
        high=max(high, value),
        control=float(null.mean()),
        p=permutation_p(value, null),
        **fields,
    )


def with_holm(findings: list[Finding]) -> list[Finding]:
    """The findings of one family of tests, with `p_adjusted` filled in where there is a `p`.

    Holm (1979): the smallest of m p-values is multiplied by m, the next by m - 1, and so on.
    Testing stops at the first that fails, so none may fall below the one before it.
    """
    ascending = sorted(
        (finding.p, position) for position, finding in enumerate(findings) if finding.p is not None
    )
    adjusted = list(findings)
    largest = 0.0
    for rank, (p, position) in enumerate(ascending):
        remaining = len(ascending) - rank
        largest = max(largest, min(1.0, p * remaining))
        adjusted[position] = findings[position].replace(p_adjusted=largest)
    return adjusted
