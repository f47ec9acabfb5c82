"""Repeatable results from code that draws on the global generators."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

_GLOBAL_GENERATORS = threading.RLock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For code that draws from the global generators, which are left as they were."""
    with _GLOBAL_GENERATORS, torch.random.fork_rng():
        numpy_state = np.random.get_state()
        try:
            np.random.seed(seed)
            torch.manual_seed(seed)
            yield
        finally:
            np.random.set_state(numpy_state)
