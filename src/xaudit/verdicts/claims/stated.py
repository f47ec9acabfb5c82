"""The contents of claims.toml."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, FiniteFloat, field_validator, model_validator

from xaudit.data.spec import Section, Text
from xaudit.data.tables.classes import MAX_CLASSES, find_class
from xaudit.errors import suggest
from xaudit.record.finding import Where
from xaudit.record.measures.catalogue import usual_name
from xaudit.record.measures.discrimination import (
    ACCURACY,
    AUROC,
    BALANCED_ACCURACY,
    F1,
    NEGATIVE_PREDICTIVE_VALUE,
    PRECISION,
    RECALL,
    SPECIFICITY,
)
from xaudit.verdicts.claims.printed import Printed

# The measures that a confusion matrix determines.
OF_ALL_CLASSES = (ACCURACY.name, BALANCED_ACCURACY.name)
OF_A_CLASS = (
    RECALL.name,
    SPECIFICITY.name,
    PRECISION.name,
    NEGATIVE_PREDICTIVE_VALUE.name,
    F1.name,
)

Average = Literal["macro", "weighted", "micro"]
Count = Annotated[int, Field(ge=1, le=10_000_000)]


class Claim(Section):
    """One `[[claim]]`: a figure as printed, and what it is a figure of."""

    metric: Annotated[str, AfterValidator(usual_name)]
    value: str
    of_class: Text | None = Field(None, alias="class")
    average: Average | None = None
    model: str | None = None
    dataset: str | None = None
    protocol: str | None = None
    cases: Count | None = None  # where it rests on another test set than the file's
    where: Where = {}

    @field_validator("value", mode="before")
    @classmethod
    def _is_text(cls, value: object) -> object:
        if not isinstance(value, str):
            raise ValueError('put it in quotes, as printed: "0.90" says more than 0.9')
        Printed.parse(value)
        return value

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.is_share and self.printed.value > 1 and "%" not in self.value:
            raise ValueError(
                f'{self.metric} is at most 1; if "{self.value}" is a percentage, add %'
            )
        if self.of_class and self.average:
            raise ValueError("give `class` or `average`, not both")
        return self

    @cached_property
    def printed(self) -> Printed:
        return Printed.parse(self.value)

    @property
    def is_counted(self) -> bool:
        """Whether a confusion matrix determines the measure."""
        return self.metric in OF_ALL_CLASSES or self.metric in OF_A_CLASS

    @property
    def is_share(self) -> bool:
        """Whether the measure is known to lie between 0 and 1."""
        return self.is_counted or self.metric == AUROC.name

    def __str__(self) -> str:
        if self.of_class:
            return f"{self.metric} of '{self.of_class}' {self.value}"
        if self.average:
            return f"{self.average} {self.metric} {self.value}"
        return f"{self.metric} {self.value}"


class StatedSet(Section):
    """The `[test_set]`: what is stated about the cases behind the figures."""

    counts: dict[str, Count] = Field({}, max_length=MAX_CLASSES)
    cases: Count | None = None
    classes: list[Text] = Field([], max_length=MAX_CLASSES)
    positive: Text | None = None
    available: dict[str, Count] = {}  # how many of each class the source has at all
    threshold: FiniteFloat = 0.5
    folds: int | None = Field(None, ge=2, le=1000)
    dataset: str | None = None
    protocol: str | None = None

    @property
    def names(self) -> list[str]:
        """The classes, or none if they are not stated."""
        if self.counts:
            return list(self.counts)
        return self.classes

    @property
    def size(self) -> int | None:
        """The number of cases, if it is stated."""
        if self.counts:
            return sum(self.counts.values())
        return self.cases

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.cases not in (None, self.size):
            raise ValueError("`cases` is not the sum of `counts`")
        if len(self.names) == 1:
            raise ValueError("name every class, and so at least two")
        return self


class Claims(Section):
    """The whole file."""

    title: str | None = None
    description: str | None = None
    test_set: StatedSet = StatedSet()
    claim: list[Claim] = Field(min_length=1, max_length=2000)

    @model_validator(mode="after")
    def _classes_exist(self) -> Self:
        names = self.test_set.names
        claimed = [claim.of_class for claim in self.claim if claim.is_counted]
        for name in [*claimed, self.test_set.positive, *self.test_set.available]:
            if name and names and not find_class(name, names):
                raise ValueError(f"the test set has no class '{name}'. {suggest(name, names)}")
        if len(set(claimed)) > MAX_CLASSES:
            raise ValueError(f"the claims name more than {MAX_CLASSES} classes")
        return self

    def with_defaults(self) -> list[Claim]:
        """The claims, each with the test set's dataset and protocol unless it has its own."""
        claims = []
        for claim in self.claim:
            defaults = {}
            if not claim.dataset:
                defaults["dataset"] = self.test_set.dataset
            if not claim.protocol:
                defaults["protocol"] = self.test_set.protocol
            claims.append(claim.model_copy(update=defaults))
        return claims

    def test_set_of(self, claim: Claim) -> StatedSet:
        """The test set, without its counts if the claim is about other data or other cases."""
        test_set = self.test_set
        if self._is_about_the_same_data(claim) and claim.cases in (None, test_set.size):
            return test_set
        return test_set.model_copy(
            update={"counts": {}, "classes": test_set.names, "cases": claim.cases}
        )

    def _is_about_the_same_data(self, claim: Claim) -> bool:
        if claim.dataset == self.test_set.dataset:
            return True
        if self.test_set.dataset:
            return False
        # A test set without a name belongs to the one dataset that all claims name.
        return len({other.dataset for other in self.claim}) == 1
