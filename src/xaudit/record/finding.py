"""What a check can say: a Finding, a Flag, or a Curve to plot."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, FiniteFloat, model_validator

Where = dict[str, str | int | float]
Status = Literal["ok", "undefined", "not_run", "error"]
Severity = Literal["high", "medium", "low"]


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # Checks leave these empty and the engine fills them in. None means "all of them".
    model: str | None = None
    cohort: str | None = None


class Finding(Entry):
    """One figure with its 95% interval, or the reason why there is none."""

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
        return Finding(**{**dict(self), **changes})


class Flag(Entry):
    """Something about the data or the design that qualifies the findings."""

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
