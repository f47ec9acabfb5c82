"""A model's output when some of a case's features are replaced by a background row's."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from xaudit.data.cohort import Floats, Mask
from xaudit.models.model import Model

_CELLS_PER_CALL = 2_000_000
T = TypeVar("T")
_pools = cache(ThreadpoolController)


class Masker:
    def __init__(self, model: Model, cases: pd.DataFrame, background: pd.DataFrame) -> None:
        self.model = model
        self.cases = cases[list(model.features)].reset_index(drop=True)
        self.background = background[list(model.features)]
        self._memory: dict[object, Floats] = {}
        self._pool = pd.concat([self.cases, self.background], ignore_index=True)

    def each_background(self, work: Callable[[int], T]) -> Iterator[T]:
        """`work(row)` for each background row in order, on all cores where the model allows."""
        rows = range(len(self.background))
        if not (self.model.encoding and self.model.encoding.thread_safe):
            yield from map(work, rows)
            return

        def on_one_core(row: int) -> T:
            with _pools().limit(limits=1, user_api="openmp"):
                return work(row)

        with _pools().limit(limits=1, user_api="blas"):
            yield from Parallel(-1, prefer="threads", return_as="generator")(
                map(delayed(on_one_core), rows)
            )

    def average(self, keep: Mask, transform: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """The mean over background rows of `transform(probabilities)`."""
        outputs = self.each_background(lambda row: transform(self.predict(keep, row)))
        return np.asarray(sum(outputs)) / len(self.background)

    def remembered(self, keep: Mask, work: Callable[[Mask], Floats], name: str) -> Floats:
        """Random orders are the same for every explainer of a model, and so are run once."""
        key = name, keep.shape, hashlib.sha256(np.packbits(keep).data).digest()
        if key not in self._memory:
            self._memory[key] = work(keep)
        return self._memory[key]

    def predict(self, keep: Mask, row: int) -> Floats:
        """Probabilities, cases × masks × classes.

        `keep` is masks × features, or cases × masks × features where each case has its own.
        """
        keep = keep if keep.ndim == 3 else keep[None]
        width = len(self.model.encoding.owners) if self.model.encoding else keep.shape[2]
        step = max(1, _CELLS_PER_CALL // (keep.shape[1] * width))
        outputs = []
        for start in range(0, len(self.cases), step):
            cases = np.arange(start, min(start + step, len(self.cases)))
            mixed = self._mix(cases, keep if len(keep) == 1 else keep[cases], len(self.cases) + row)
            outputs.append(mixed.reshape(len(cases), keep.shape[1], -1))
        return np.concatenate(outputs)

    @cached_property
    def _encoded(self) -> Floats:
        assert self.model.encoding is not None
        return np.ascontiguousarray(self.model.encoding.encode(self._pool), float)

    def _mix(self, cases: np.ndarray, keep: Mask, filler: int) -> Floats:
        if encoding := self.model.encoding:
            # Choosing by bits is exact, and several times faster than np.where on random masks.
            bits = self._encoded.view(np.int64)
            mixed = (bits[cases, None] ^ bits[filler]) * keep.take(encoding.owners, axis=2).astype(
                np.int64
            )
            mixed ^= bits[filler]
            return self.model.predict_encoded(mixed.view(float).reshape(-1, bits.shape[1]))
        # Taking cells by position keeps every column's dtype as the model knows it.
        columns = {
            name: column.array.take(np.where(keep[..., at], cases[:, None], filler).ravel())
            for at, (name, column) in enumerate(self._pool.items())
        }
        return self.model.predict(pd.DataFrame(columns, copy=False))
