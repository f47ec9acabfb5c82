"""The declaration of a measure: all that the gate, the report and the docs know about it."""

from dataclasses import KW_ONLY
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, PositiveInt
from pydantic.dataclasses import dataclass

Direction = Literal["higher", "lower"]
ReportSection = Literal[
    "discrimination",
    "calibration",
    "explanations",
    "agreement",
    "subgroups",
    "fairness",
    "comparisons",
    "robustness",
    "transfer",
    "cohort",
]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


@dataclass(frozen=True, config=ConfigDict(extra="forbid"))
class Measure:
    """A quantity that findings report. A run keeps the declaration of each one that it used.

    Args:
        name: What findings and gate rules call it, in lower case with underscores.
        label: Its name in a report.
        definition: A sentence or two for the report's glossary, with the source.
        section: The part of the report that shows it. Without one, it is a further finding.
        better: Which way is better, where one is. A gate's margin needs this.
        aliases: Other names that a gate rule or a claim may use.
        version: Raise this when the definition changes. Runs are not compared across versions.
        broken_down: Whether its scores for each case, which a check of explanations yields, are
            also given by group and compared between explainers.
        base: For a variant such as `auroc_drop`, the name of the measure that it is made from.

    Example:
        >>> import xaudit
        >>> undecided = xaudit.Measure(
        ...     "undecided",
        ...     label="Undecided cases",
        ...     definition="The share of risks between 0.4 and 0.6.",
        ...     section="calibration",
        ...     better="lower",
        ... )
        >>> undecided.version
        1
    """

    name: Name
    _: KW_ONLY
    label: str
    definition: str
    section: ReportSection | None = None
    better: Direction | None = None
    aliases: tuple[Name, ...] = ()
    version: PositiveInt = 1
    broken_down: bool = False
    base: str | None = None


def name_of(measure: Measure | str) -> str:
    """The name of a measure that may be given by name already."""
    if isinstance(measure, Measure):
        return measure.name
    return measure
