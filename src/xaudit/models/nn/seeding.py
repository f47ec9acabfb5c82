"""Repeatable results from code that draws on the global generators."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from xaudit import seeds


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For code that draws from the global generators, which are left as they were."""
    with seeds.global_numpy(seed), torch.random.fork_rng():
        torch.manual_seed(seed)
        yield
