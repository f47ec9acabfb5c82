"""A model's output when some of a case's features are replaced by a background row's."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from typing import TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from xaudit.data.arrays import Floats, Ints, Mask
from xaudit.models.model import Model

_CELLS_PER_CALL = 2_000_000

T = TypeVar("T")

_thread_pools = cache(ThreadpoolController)  # making one searches all loaded libraries


class Masker:
    """Mixes cases with background rows, and asks the model.

    A mask `keep` says which features keep the case's value. It is masks × features, or
    cases × masks × features where each case has its own.
    """

    def __init__(self, model: Model, cases: pd.DataFrame, background: pd.DataFrame) -> None:
        self.model = model
        self.cases = cases[list(model.features)].reset_index(drop=True)
        self.background = background[list(model.features)]
        self._all_rows = pd.concat([self.cases, self.background], ignore_index=True)
        self._memory: dict[object, Floats] = {}

    def predict(self, keep: Mask, row: int) -> Floats:
        """Probabilities against one background row: cases × masks × classes."""
        if keep.ndim == 2:
            keep = keep[None]
        is_shared = len(keep) == 1
        _, masks, width = keep.shape
        if self.model.encoding is not None:
            width = len(self.model.encoding.owners)
        mix = self._mix_frames if self.model.encoding is None else self._mix_encoded
        filler = len(self.cases) + row

        cases_per_call = max(1, _CELLS_PER_CALL // (masks * width))
        outputs = []
        for start in range(0, len(self.cases), cases_per_call):
            cases = np.arange(start, min(start + cases_per_call, len(self.cases)))
            probabilities = mix(cases, keep if is_shared else keep[cases], filler)
            outputs.append(probabilities.reshape(len(cases), masks, -1))
        return np.concatenate(outputs)

    def average(self, keep: Mask, transform: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """The mean over background rows of `transform(probabilities)`."""
        outputs = self.each_background(lambda row: transform(self.predict(keep, row)))
        return np.asarray(sum(outputs)) / len(self.background)

    def each_background(self, work: Callable[[int], T]) -> Iterator[T]:
        """`work(row)` for each background row in order, on all cores where the model allows."""
        rows = range(len(self.background))
        if self.model.encoding is None or not self.model.encoding.thread_safe:
            yield from map(work, rows)
            return

        from joblib import Parallel, delayed

        # OpenMP's limit holds for one thread, and that of BLAS for the whole process.
        def on_one_core(row: int) -> T:
            with _thread_pools().limit(limits=1, user_api="openmp"):
                return work(row)

        with _thread_pools().limit(limits=1, user_api="blas"):
            threads = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
            yield from threads(delayed(on_one_core)(row) for row in rows)

    def remembered(self, keep: Mask, work: Callable[[Mask], Floats], name: str) -> Floats:
        """`work(keep)`, which is run once for each `name` of the work and each mask.

        Random orders are the same for every explainer of a model, and so are shared.
        """
        digest = hashlib.sha256(np.packbits(keep).data).digest()
        key = (name, keep.shape, digest)
        if key not in self._memory:
            self._memory[key] = work(keep)
        return self._memory[key]

    def _mix_frames(self, cases: Ints, keep: Mask, filler: int) -> Floats:
        """`cases` and `filler` are positions in `_all_rows`."""
        columns = {}
        for feature, (name, column) in enumerate(self._all_rows.items()):
            sources = np.where(keep[..., feature], cases[:, None], filler)
            # Taking cells by position keeps the column's dtype as the model knows it.
            columns[name] = column.array.take(sources.ravel())
        return self.model.predict(pd.DataFrame(columns, copy=False))

    def _mix_encoded(self, cases: Ints, keep: Mask, filler: int) -> Floats:
        """The same after the model's first step, which then runs only once."""
        assert self.model.encoding is not None
        # Choosing by bits is exact, and several times faster than np.where on random masks:
        # ((case ^ filler) * kept) ^ filler is the case where kept is 1, and the filler where 0.
        bits = self._encoded.view(np.int64)
        kept = keep.take(self.model.encoding.owners, axis=2).astype(np.int64)
        mixed = (bits[cases, None] ^ bits[filler]) * kept
        mixed ^= bits[filler]
        return self.model.predict_encoded(mixed.view(float).reshape(-1, bits.shape[1]))

    @cached_property
    def _encoded(self) -> Floats:
        assert self.model.encoding is not None
        return np.ascontiguousarray(self.model.encoding.encode(self._all_rows), float)
