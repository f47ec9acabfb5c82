"""The contents of claims.toml."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    FiniteFloat,
    ModelWrapValidatorHandler,
    field_validator,
    model_validator,
)

from xaudit.data.spec import Section, Text
from xaudit.data.tables.classes import MAX_CLASSES, find_class
from xaudit.errors import suggest
from xaudit.record.finding import Where
from xaudit.record.measures.discrimination import AUROC
from xaudit.verdicts.claims.measures import OF_A_CLASS, OF_ALL_CLASSES, measure_name
from xaudit.verdicts.claims.printed import Printed

MAX_CASES = 10_000_000
MAX_CLAIMS = 2000

Average = Literal["macro", "weighted", "micro"]
Count = Annotated[int, Field(ge=1, le=MAX_CASES)]
CountFromZero = Annotated[int, Field(ge=0, le=MAX_CASES)]


def is_at_most_1(metric: str) -> bool:
    """Whether a measure is known never to exceed 1."""
    return metric in (*OF_ALL_CLASSES, *OF_A_CLASS, AUROC.name)


class Claim(Section):
    """One `[[claim]]`: a figure as printed, and what it is a figure of."""

    metric: Annotated[str, AfterValidator(measure_name)]
    value: str
    of_class: Text | None = Field(None, alias="class")
    average: Average | None = None
    model: str | None = None
    dataset: str | None = None
    protocol: str | None = None
    cases: Count | None = None  # where it rests on another test set than the file's
    where: Where = {}

    is_verbatim: ClassVar[bool] = False
    _spelling: str = ""  # of the metric

    @model_validator(mode="wrap")
    @classmethod
    def _keep_spelling(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        claim = validate(given)
        if isinstance(given, Mapping):
            claim._spelling = given["metric"]
        return claim

    @field_validator("value", mode="before")
    @classmethod
    def _is_text(cls, value: object) -> object:
        if not isinstance(value, str):
            raise ValueError('put it in quotes, as printed: "0.90" says more than 0.9')
        Printed.parse(value)
        return value

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        is_too_large = self.is_at_most_1 and self.printed.value > 1
        if is_too_large and "%" not in self.value and not self.is_verbatim:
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
    def is_at_most_1(self) -> bool:
        """Whether the measure is known never to exceed 1."""
        return is_at_most_1(self.metric)

    @property
    def is_unnamed(self) -> bool:
        """Whether it names neither a class nor an average."""
        return not self.of_class and not self.average

    @property
    def is_called_sensitivity(self) -> bool:
        return self._spelling.strip().lower().startswith("sen")

    def __str__(self) -> str:
        if self.of_class:
            return f"{self.metric} of '{self.of_class}' {self.value}"
        if self.average:
            return f"{self.average} {self.metric} {self.value}"
        return f"{self.metric} {self.value}"


class VerbatimClaim(Claim):
    """One from a program's own output, whose definitions are known and which has no percentages."""

    is_verbatim: ClassVar[bool] = True


class StatedSet(Section):
    """The `[test_set]`: what is stated about the cases behind the figures."""

    counts: dict[str, CountFromZero] = Field({}, max_length=MAX_CLASSES)
    cases: Count | None = None
    classes: list[Text] = Field([], max_length=MAX_CLASSES)
    matrix: list[list[CountFromZero]] = []  # a row for each actual class
    partial: bool = False  # there are further classes, or a case can have several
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
        if self.size == 0:
            raise ValueError("`counts` has no cases")
        if len(self.names) == 1 and not self.partial:
            raise ValueError("name every class, and so at least two")
        if self.partial and not self.counts:
            raise ValueError("`partial` needs `counts`")
        if self.matrix:
            is_square = all(len(row) == len(self.matrix) for row in self.matrix)
            if not is_square or list(map(sum, self.matrix)) != list(self.counts.values()):
                raise ValueError(
                    "`matrix` needs a row and a column for each class in `counts`, and each row "
                    "must add up to its count"
                )
        return self


class Claims(Section):
    """The whole file."""

    title: str | None = None
    description: str | None = None
    test_set: StatedSet = StatedSet()
    claim: list[Claim] = Field(min_length=1, max_length=MAX_CLAIMS)

    @model_validator(mode="after")
    def _classes_exist(self) -> Self:
        names = self.test_set.names
        claimed = [claim.of_class for claim in self.claim if claim.is_counted]
        for name in [*claimed, self.test_set.positive, *self.test_set.available]:
            if name and names and not find_class(name, names):
                raise ValueError(f"the test set has no class '{name}'. {suggest(name, names)}")
        if len(set(claimed)) > MAX_CLASSES:
            raise ValueError(f"the claims name more than {MAX_CLASSES} classes")
        if self.test_set.matrix and len({(each.model, each.protocol) for each in self.claim}) > 1:
            raise ValueError("`matrix` is that of one model, but the claims are about several")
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
        unknown = {"counts": {}, "matrix": [], "partial": False}
        classes = [] if test_set.partial else test_set.names
        return test_set.model_copy(update=unknown | {"classes": classes, "cases": claim.cases})

    def _is_about_the_same_data(self, claim: Claim) -> bool:
        if claim.dataset == self.test_set.dataset:
            return True
        if self.test_set.dataset:
            return False
        # A test set without a name belongs to the one dataset that all claims name.
        return len({other.dataset for other in self.claim}) == 1
