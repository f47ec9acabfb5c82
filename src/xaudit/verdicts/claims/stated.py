"""claims.toml, and what a printed figure allows the true one to be."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, FiniteFloat, field_validator, model_validator

from xaudit.data.spec import Section, Text
from xaudit.data.tables.roles import MAX_CLASSES, find_class
from xaudit.errors import suggest
from xaudit.record.finding import Where
from xaudit.record.measures.catalogue import usual_name

COUNTED = (
    "accuracy",
    "balanced_accuracy",
    "recall",
    "specificity",
    "precision",
    "negative_predictive_value",
    "f1",
)
_PRINTED = re.compile(
    r"(?P<side>[<>≤≥])?=? ?(?P<whole>-?\d{0,9})(?:[.,](?P<decimals>\d{1,9}))? ?(?P<percent>%)?"
    r"(?P<spread> ?(?:±|\+/?-) ?[\d.,]+ ?%?)?"
)
_FAR = Fraction(10**9)
Count = Annotated[int, Field(ge=1, le=10_000_000)]


@dataclass(frozen=True)
class Printed:
    """The true figure is at least `low` and under `high`: rounded to these digits, or cut off at them."""

    value: Fraction
    low: Fraction
    high: Fraction
    averaged: bool = False  # it has a ±, and so is a mean over runs
    bound: bool = False

    @staticmethod
    def parse(text: str) -> "Printed":
        text = " ".join(text.replace("−", "-").split())
        if ratio := re.fullmatch(r"(\d{1,8}) ?/ ?([1-9]\d{0,7})", text):
            value = Fraction(int(ratio[1]), int(ratio[2]))
            return Printed(value, value, value + 1 / _FAR)
        parts = _PRINTED.fullmatch(text)
        if not parts or not (parts["whole"].strip("-") or parts["decimals"]):
            raise ValueError(
                'write it as printed, such as "0.87", "91.33%", "0.94 ± 0.02", "4/5" or "> 1"'
            )
        decimals = parts["decimals"] or ""
        unit = Fraction(1, 10 ** len(decimals) * (100 if "%" in text else 1))
        value = int(parts["whole"] + decimals) * unit
        if side := parts["side"]:
            return Printed(
                value, *((value, _FAR) if side in ">≥" else (-_FAR, value + 1 / _FAR)), bound=True
            )
        low, high = (
            (value - unit, value + unit / 2) if text[0] == "-" else (value - unit / 2, value + unit)
        )
        return Printed(value, low, high, bool(parts["spread"]))

    def allows(self, value: Fraction | float) -> bool:
        return self.low <= value < self.high


class Claim(Section):
    metric: Annotated[str, AfterValidator(usual_name)]
    value: str
    of_class: Text | None = Field(None, alias="class")
    average: Literal["macro", "weighted", "micro"] | None = None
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
    def _is_a_share(self) -> "Claim":
        if self.metric in (*COUNTED, "auroc") and self.printed.value > 1 and "%" not in self.value:
            raise ValueError(
                f'{self.metric} is at most 1; if "{self.value}" is a percentage, add %'
            )
        if self.of_class and self.average:
            raise ValueError("give `class` or `average`, not both")
        return self

    @cached_property
    def printed(self) -> Printed:
        return Printed.parse(self.value)

    def __str__(self) -> str:
        whose = f" of '{self.of_class}'" if self.of_class else ""
        return f"{f'{self.average} ' if self.average else ''}{self.metric}{whose} {self.value}"


class StatedSet(Section):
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
        return list(self.counts) or self.classes

    @property
    def size(self) -> int | None:
        return self.cases or sum(self.counts.values()) or None

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> "StatedSet":
        if self.counts and self.cases not in (None, sum(self.counts.values())):
            raise ValueError("`cases` is not the sum of `counts`")
        if len(self.names) == 1:
            raise ValueError("name every class, and so at least two")
        return self


class Claims(Section):
    title: str | None = None
    description: str | None = None
    test_set: StatedSet = StatedSet()
    claim: list[Claim] = Field(min_length=1, max_length=2000)

    @model_validator(mode="after")
    def _classes_exist(self) -> "Claims":
        names = self.test_set.names
        own = [each.of_class for each in self.claim if each.metric in COUNTED]
        for name in filter(None, [*own, self.test_set.positive, *self.test_set.available]):
            if names and not find_class(name, names):
                raise ValueError(f"the test set has no class '{name}'. {suggest(name, names)}")
        if len(set(own)) > MAX_CLASSES:
            raise ValueError(f"the claims name more than {MAX_CLASSES} classes")
        return self
