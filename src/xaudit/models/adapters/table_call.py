"""How the model of a particular library is given a table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from xaudit.errors import InputError
from xaudit.models.adapters.matching import match_features
from xaudit.models.spec import ModelSpec

Conversion = Callable[[pd.Series], pd.Series]


@dataclass(frozen=True, kw_only=True)
class TableCall:
    """All that it holds is pickled, so its functions are no closures."""

    names: Sequence[str]  # of its columns, in its own order and spelling
    features: Sequence[str]  # the same columns, as the cohort spells them
    by_position: bool  # whether it keeps no names, so that their order is the user's word
    predict: Callable[[pd.DataFrame], Any] | None = None  # where it has no `predict_proba`
    output: Literal["logits", "probabilities"] | None = None  # where its library or graph says
    margins: bool = False  # whether those logits only rank the cases, as an SVM's do
    # By its own name for a column: what gives the values the type that it was trained on.
    conversions: Mapping[str, Conversion] = field(default_factory=dict)

    def inputs(self, table: pd.DataFrame) -> pd.DataFrame:
        """The cohort's rows as the model takes them."""
        renamed = table[list(self.features)].set_axis(self.names, axis=1)
        return converted(self.conversions, renamed)


def converted(conversions: Mapping[str, Conversion], table: pd.DataFrame) -> pd.DataFrame:
    columns = {name: convert(table[name]) for name, convert in conversions.items()}
    return pd.DataFrame({**table, **columns})


def require_stated_output(objective: str, spec: ModelSpec) -> None:
    """Trees with a custom objective, or one of regression, do not say what their output is."""
    if spec.output is None:
        raise InputError(
            f"its objective is '{objective}', which gives no probabilities. If it was trained as a "
            'classifier, set `output` to "logits" or "probabilities".'
        )


def call_on_columns(
    names: Sequence[str] | None,
    count: int,
    table: pd.DataFrame,
    respelled: Callable[[str], str] = str,
) -> TableCall:
    """A call that only picks a model's columns: by `names` or, without them, all in order.

    Args:
        names: The model's names for its columns, if it keeps any.
        count: How many columns it takes.
        table: The cohort's features.
        respelled: What its library does to a column's name, such as replacing spaces.
    """
    if names is None:
        if count != table.shape[1]:
            raise InputError(
                f"it takes {count} features and does not name them, but the audit has "
                f"{table.shape[1]}. List them under `features`, in the order of its training."
            )
        return TableCall(names=list(table), features=list(table), by_position=True)

    originals: dict[str, list[str]] = {}
    for column in table:
        originals.setdefault(respelled(column), []).append(column)
    for name in names:
        if len(originals.get(name, ())) > 1:
            first, second, *_ = originals[name]
            raise InputError(f"its '{name}' could be '{first}' or '{second}'. Drop the other.")
    spellings = match_features(names, list(originals))
    features = [originals[spelling][0] for spelling in spellings]
    return TableCall(names=list(names), features=features, by_position=False)
