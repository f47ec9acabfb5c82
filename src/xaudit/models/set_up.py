"""How xaudit knows the way in which a fitted model is to be run."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class SetUp:
    """In sentences for the report. What the spec itself states is in neither list."""

    declared: tuple[str, ...] = ()  # read from the model or its files
    assumed: tuple[str, ...] = ()  # taken by default, for want of anyone's word
    confirmed_cases: int = 0  # on which its scores are the vendor's
    largest_difference: float | None = None  # among those

    def __add__(self, other: "SetUp") -> "SetUp":
        declared = self.declared + other.declared
        return replace(self, declared=declared, assumed=self.assumed + other.assumed)
