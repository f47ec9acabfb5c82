"""How xaudit knows the way in which a fitted model is to be run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SetUp:
    """In sentences for the report. What the spec itself states is in neither list."""

    declared: tuple[str, ...] = ()  # read from the model or its files
    assumed: tuple[str, ...] = ()  # taken by default, for want of anyone's word

    def __add__(self, other: "SetUp") -> "SetUp":
        return SetUp(self.declared + other.declared, self.assumed + other.assumed)
