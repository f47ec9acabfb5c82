"""A library's class with its options, or an explainer that has been built from one."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from inspect import Parameter, signature
from typing import Any

import numpy as np

from xaudit.data.arrays import Ints
from xaudit.errors import InputError, suggest
from xaudit.xai_validation.attribution import Batch

BACKGROUND = "background"  # as the value of an option, it stands for the audit's background rows


@dataclass(frozen=True, eq=False)
class Method:
    """What an entry of `explainers` says.

    Attributes:
        given: The class, or a ready instance of it.
        options: Keywords for the class or for its call, whichever takes them.
        layers: The layers that the entry names.
        toward_positive: Whether the entry says that the values are toward the positive class.
    """

    given: Any
    options: Mapping[str, Any] = field(default_factory=dict)
    layers: tuple[str, ...] = ()
    toward_positive: bool = False

    @property
    def is_ready(self) -> bool:
        """Whether it has been built already, around the user's own model."""
        return not isinstance(self.given, type)

    @property
    def kind(self) -> Any:
        """Its class."""
        return type(self.given) if self.is_ready else self.given

    def options_among(self, names: Collection[str]) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name in names}

    def options_to_build(self) -> dict[str, Any]:
        return {} if self.is_ready else self.options_among(keywords_of(self.kind))

    def options_to_call(self) -> dict[str, Any]:
        return self.options_among(self.options.keys() - self.options_to_build().keys())

    def require_known_options(self, of_call: Collection[str], ours: Collection[str]) -> None:
        """The libraries would pass over some misspelt keywords. Those in `ours` are xaudit's."""
        known = set(of_call)
        if not self.is_ready:
            known |= set(keywords_of(self.kind))
        known -= set(ours)
        for name in self.options:
            if name not in known:
                hint = suggest(name, sorted(known)) if known else ""
                raise InputError(f"{self.kind.__name__} takes no option `{name}` here. {hint}")


def keywords_of(function: Callable[..., Any]) -> dict[str, bool]:
    """Each parameter that a function or class names, and whether it must be given."""
    unnamed = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return {
        name: parameter.default is Parameter.empty
        for name, parameter in signature(function).parameters.items()
        if name != "self" and parameter.kind not in unnamed
    }


def is_background(option: object) -> bool:
    return isinstance(option, str) and option == BACKGROUND


def outputs_to_explain(batch: Batch, width: int) -> tuple[Ints, Ints]:
    """For each case, a column among the user's own outputs, and the sign of its attributions.

    One output alone speaks for the second class, and against the first.
    """
    targets = batch.native_targets
    head = batch.model.head
    if head is None and width > 1:
        return targets, np.ones_like(targets)
    column = head if head is not None and width > 1 else 0
    return np.full_like(targets, column), np.where(targets == 1, 1, -1)


def signed(values: np.ndarray, signs: Ints) -> np.ndarray:
    """Each case's values times its sign."""
    by_case = signs.reshape(-1, *[1] * (values.ndim - 1))
    return values * by_case.astype(values.dtype)
