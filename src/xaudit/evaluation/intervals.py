"""An estimate and its standard error become an interval."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit, ndtri, stdtr, stdtrit

from xaudit.data.cohort import Floats
from xaudit.record.finding import Finding
from xaudit.record.measures.measure import Measure, name_of

# rate: a count over a count. share: any other figure in 0..1. signed: one in -1..1.
# log: a positive figure.
Scale = Literal["rate", "share", "signed", "log", "linear"]
BOOTSTRAP = "subject bootstrap"
_TINY = 1e-12


class Undefined(Exception):
    """These cases cannot give the figure. The message says why."""

    def finding(self, metric: Measure | str, **fields: Any) -> Finding:
        return Finding(metric=name_of(metric), status="undefined", reason=str(self), **fields)


@dataclass(frozen=True)
class Estimate:
    value: float
    standard_error: float
    scale: Scale
    method: str
    cases: int
    subjects: int
    support: int  # the subjects in the smallest class that the figure rests on
    dof: float = np.inf

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        z = float(-ndtri(alpha / 2) if np.isinf(self.dof) else -stdtrit(self.dof, alpha / 2))
        value, width = self.value, z * self.standard_error
        if self.scale == "linear":
            return value - width, value + width
        if self.scale == "signed":
            return min(max(value - width, -1.0), value), max(min(value + width, 1.0), value)
        if self.scale == "log":
            factor = np.exp(width / value) if value > 0 else 1.0
            return value / factor, value * factor
        spread = value * (1 - value)
        if spread < _TINY or self.standard_error < _TINY:
            # Resampling a perfect result gives a perfect result. Count each subject once instead.
            return wilson(value, self.support, float(-ndtri(alpha / 2)))
        if self.scale == "rate":
            return wilson(value, min(spread / self.standard_error**2, self.cases), z)
        return float(expit(logit(value) - width / spread)), float(
            expit(logit(value) + width / spread)
        )

    def p(self, null: float = 0.0) -> float:
        if self.standard_error < _TINY:
            return float(abs(self.value - null) < _TINY)
        return float(2 * stdtr(self.dof, -abs(self.value - null) / self.standard_error))

    def finding(self, metric: Measure | str, alpha: float = 0.05, **fields: Any) -> Finding:
        low, high = self.interval(alpha)
        own = {"method": self.method, "cases": self.cases, "subjects": self.subjects}
        return Finding(metric=name_of(metric), value=self.value, low=low, high=high, **own | fields)


def wilson(rate: float, trials: float, z: float) -> tuple[float, float]:
    centre = rate + z**2 / (2 * trials)
    half = z * np.sqrt(max(rate * (1 - rate), 0) / trials + z**2 / (4 * trials**2))
    low, high = (centre + np.array([-half, half])) / (1 + z**2 / trials)
    return float(np.clip(low, 0, rate)), float(np.clip(high, rate, 1))


def from_resamples(
    values: Floats, scale: Scale, sizes: tuple[int, int], support: int | None = None
) -> Estimate:
    """`values` holds the estimate and then its resamples; `sizes` are cases and subjects."""
    support = sizes[1] if support is None else support
    if support < 2:
        raise Undefined("it would rest on a single subject")
    # A resample that happens to lack a class gives no value, and says nothing about the spread.
    error = float(np.nanstd(values[1:], ddof=1))
    value = float(np.clip(values[0], 0, 1) if scale in ("rate", "share") else values[0])
    return Estimate(value, error, scale, BOOTSTRAP, *sizes, support, support - 1)


def scale_of_difference(scale: Scale) -> Scale:
    return "signed" if scale in ("rate", "share") else "linear"


def unpaired_difference(first: Estimate, second: Estimate) -> Estimate:
    """For independent sets of subjects, with Welch's degrees of freedom."""
    variances = np.array([first.standard_error, second.standard_error]) ** 2
    support = min(first.support, second.support)
    dof = np.inf
    if variances.sum():
        subjects = np.array([first.subjects, second.subjects])
        dof = variances.sum() ** 2 / (variances**2 / (subjects - 1)).sum()
    return Estimate(
        first.value - second.value,
        error_or_floor(float(np.sqrt(variances.sum())), support),
        scale_of_difference(first.scale),
        f"unpaired {first.method}",
        first.cases + second.cases,
        first.subjects + second.subjects,
        support,
        dof,
    )


def error_or_floor(error: float, support: int) -> float:
    """No difference seen in n subjects still leaves room for one of about 4/n (Wilson's bound)."""
    return error if error > _TINY else 2 / (support + 4)


def permutation_p(observed: float, null: Floats) -> float:
    return float((1 + (null >= observed - _TINY).sum()) / (1 + len(null)))


def absolute_sum(parts: Floats, noise: Floats, **fields: Any) -> Finding:
    """The sum of |parts|, which sampling noise alone makes positive.

    `noise` holds resampled errors, parts × resamples, and its own sum is the control. The
    interval holds the true sums, scaled from the observed parts, that could have given this one.
    """
    value = float(np.abs(parts).sum())
    null = np.abs(noise).sum(axis=0)
    shape = parts / value if value else np.full(len(parts), 1 / len(parts))
    truths = np.linspace(0, value + 2 * null.max(), 60)
    sums = np.array([np.abs(truth * shape[:, None] + noise).sum(axis=0) for truth in truths])
    least, most = np.maximum.accumulate(np.quantile(sums, [0.025, 0.975], axis=1), axis=1)
    return Finding(
        value=value,
        low=min(float(np.interp(value, most, truths)), value),
        high=max(float(np.interp(value, least, truths)), value),
        control=float(null.mean()),
        p=permutation_p(value, null),
        **fields,
    )


def with_holm(findings: list[Finding]) -> list[Finding]:
    """The findings of one family of tests, with `p_adjusted` filled in."""
    tested = sorted((f.p, at) for at, f in enumerate(findings) if f.p is not None)
    adjusted, largest = list(findings), 0.0
    for rank, (p, at) in enumerate(tested):
        largest = max(largest, min(1.0, p * (len(tested) - rank)))
        adjusted[at] = findings[at].replace(p_adjusted=largest)
    return adjusted
