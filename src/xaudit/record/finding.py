"""What a check can say: a Finding, a Flag, or a Curve to plot."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, model_validator

Where = dict[str, str | int | FiniteFloat]
Status = Literal["ok", "undefined", "not_run", "error"]
Severity = Literal["high", "medium", "low"]


def as_text(value: object) -> str:
    """One spelling for a label or level, so that 1, 1.0 and "1" name the same class."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Checks leave these empty and the engine fills them in. None means "all of them".
    model: str | None = None
    cohort: str | None = None


class Finding(Entry):
    """One figure with its 95% interval, or the reason why there is none.

    Attributes:
        metric: The name of its measure, such as "auroc".
        model: The model that it is about.
        cohort: The cohort that it is about.
        where: What narrows it, such as `{"class": "AD"}`. It is empty for a headline figure.
        value: The estimate. Only a finding whose status is "ok" has one.
        low: The lower end of the interval.
        high: The upper end of the interval.
        p: The p-value against the control, where there is a test.
        p_adjusted: That p-value after Holm's correction within its family.
        control: What chance, or a method that ignores the model, scores on the same cases.
        method: How the interval was formed.
        cases: How many cases it rests on.
        subjects: How many people those cases are of.
        status: "ok", "undefined", "not_run" or "error".
        reason: Why there is no figure.
        note: What a reader of the figure should know.
    """

    metric: str
    where: Where = {}
    value: FiniteFloat | None = None
    low: FiniteFloat | None = None
    high: FiniteFloat | None = None
    p: FiniteFloat | None = None
    p_adjusted: FiniteFloat | None = None
    control: FiniteFloat | None = None
    method: str | None = None
    cases: int | None = None
    subjects: int | None = None
    status: Status = "ok"
    reason: str | None = None
    note: str | None = None

    @model_validator(mode="after")
    def _has_value_or_reason(self) -> Self:
        if self.status == "ok" and self.value is None:
            raise ValueError("a finding with status 'ok' needs a value")
        if self.status != "ok" and (self.value is not None or not self.reason):
            raise ValueError(f"a finding with status '{self.status}' needs a reason and no value")
        return self

    def replace(self, **changes: Any) -> "Finding":
        """A copy with other values for some attributes."""
        return Finding(**{**dict(self), **changes})

    def is_narrowed_to(self, where: Mapping[str, object]) -> bool:
        """Whether its `where` has these values. Class 1 is class "1", and `...` is any value."""
        for key, wanted in where.items():
            if key not in self.where:
                return False
            if wanted is not ... and as_text(wanted) != as_text(self.where[key]):
                return False
        return True


class Flag(Entry):
    """Something about the data or the design that qualifies the findings.

    Attributes:
        kind: What a gate blocks it by, such as "label_leak".
        severity: "high", "medium" or "low". The summary shows all but the low ones.
        message: What was found, and the remedy. It names no person.
        model: The model that it is about, if any.
        cohort: The cohort that it is about, if any.
        about: The column that it is about, if any.
        acknowledged: The reason that the spec gives for accepting it.
    """

    kind: str
    severity: Severity
    message: str
    about: str | None = None
    acknowledged: str | None = None


class Curve(Entry):
    """Aggregate points for a plot, as named series of one length."""

    kind: str
    where: Where = {}
    series: dict[str, list[FiniteFloat]]
