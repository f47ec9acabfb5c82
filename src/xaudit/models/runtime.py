"""Where networks run, how precisely, and whether their results are kept."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xaudit.errors import InputError

if TYPE_CHECKING:
    import torch

_PIXELS_ON_CPU = 200_000  # a batch whose activations fit the processor's cache is the fastest
_PIXELS_ON_GPU = 3_200_000
_MAX_BATCH = 4096


@dataclass(frozen=True)
class Runtime:
    """Settings that reach code inside an estimator, whose `fit` cannot be handed them."""

    device: str = "auto"
    precision: str = "float32"
    cache: bool = True  # whether results outlast this process
    progress: Callable[[str, int, int], None] | None = None  # gets a title, done and total


current: ContextVar[Runtime] = ContextVar("runtime", default=Runtime())  # noqa: B039 (frozen)


@contextmanager
def using(runtime: Runtime) -> Iterator[None]:
    """Make `runtime` the current one inside the block."""
    token = current.set(runtime)
    try:
        yield
    finally:
        current.reset(token)


def device() -> "torch.device":
    """The device that the current runtime names. "auto" is the fastest on this machine."""
    import torch

    available = {  # fastest first
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    name = current.get().device
    if name == "auto":
        name = next(kind for kind in available if available[kind])
    kind = name.partition(":")[0]  # "cuda:1" names one of several
    if not available[kind]:
        raise InputError(f'`device` is "{name}", which this machine lacks. Use "auto".')
    return torch.device(name)


def batch_size(pixels: int) -> int:
    """How many images of so many pixels to run at once."""
    budget = _PIXELS_ON_CPU if device().type == "cpu" else _PIXELS_ON_GPU
    return min(max(budget // pixels, 1), _MAX_BATCH)
