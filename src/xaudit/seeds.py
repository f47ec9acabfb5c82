"""Randomness comes from the seed and a task's name, so no result depends on what ran before."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_GLOBAL_GENERATORS = threading.RLock()


def derive(seed: int, *task: object) -> int:
    digest = hashlib.sha256("\0".join(map(str, (seed, *task))).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1  # 31 bits: the most that every library accepts


def generator(seed: int, *task: object) -> np.random.Generator:
    return np.random.default_rng(derive(seed, *task))


@contextmanager
def global_numpy(seed: int) -> Iterator[None]:
    """For code that draws from NumPy's global generator, which is left as it was.

    Only one thread is inside at a time.
    """
    with _GLOBAL_GENERATORS:
        state = np.random.get_state()
        try:
            np.random.seed(seed)
            yield
        finally:
            np.random.set_state(state)
