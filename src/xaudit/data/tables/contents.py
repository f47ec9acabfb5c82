"""What a table's file holds."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True, eq=False)
class Contents:
    frame: pd.DataFrame
    typed: bool  # whether the columns have types, or only the cells as someone wrote them
    delimiter: str | None = None  # of delimited text
    value_labels: dict[str, dict[object, str]] = field(default_factory=dict)  # by column and code
