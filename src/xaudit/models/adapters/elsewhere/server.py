"""What every served model has in common: batches, and the tests of what it gives."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xaudit.errors import InputError, RemoteError
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.elsewhere.connection import Connection

_NUMBERS_IN_A_REQUEST = 200_000  # about 4 MB of JSON, within the usual limits of servers
_NOTE = "It ran on a server, so no file of it is hashed."


class Server(ABC):
    """A function of one table, or of arrays, that a server computes."""

    gives_only_classes: str  # the remedy, in the terms of its protocol

    def __init__(
        self, url: str, connection: Connection, batch_size: int | None, output_key: int | str | None
    ) -> None:
        self.url = url
        self.connection = connection
        self.batch_size = batch_size
        self.output_key = output_key
        self.declared = Declared(source="its server", notes=(_NOTE,))
        self.feature_names_in_: list[str] | None = None

    @abstractmethod
    def score(self, inputs: list[Any]) -> pd.DataFrame | np.ndarray:
        """One request."""

    def __call__(self, *given: Any) -> pd.DataFrame | np.ndarray:
        inputs = [each if isinstance(each, pd.DataFrame) else np.asarray(each) for each in given]
        cases = len(inputs[0])
        numbers_in_a_case = sum(each.size for each in inputs) // cases
        size = self.batch_size or max(1, _NUMBERS_IN_A_REQUEST // numbers_in_a_case)
        answers = []
        for start in range(0, cases, size):
            answers.append(self.score([each[start : start + size] for each in inputs]))
        if isinstance(answers[0], pd.DataFrame):
            return pd.concat(answers, ignore_index=True)
        return np.concatenate(answers)

    def try_on(self, table: pd.DataFrame) -> None:
        """Find out whether it reads columns by name."""
        scores = np.asarray(self(table))
        try:
            by_position = not np.allclose(np.asarray(self(table.iloc[:, ::-1])), scores)
        except RemoteError:  # it has checked the names
            by_position = False
        self.declared = replace(self.declared, by_position=by_position)

    def require_scores(self, output: np.ndarray) -> None:
        """Refuse whole numbers and words, which are a model's decisions."""
        if output.dtype.kind != "f" and output.size == len(output):
            raise InputError(
                f"its server gives classes, not probabilities. {self.gives_only_classes}"
            )


def as_json(column: pd.Series) -> list[Any]:
    """Its cells, with null for those that are missing."""
    return column.astype(object).where(column.notna(), None).tolist()
