"""How long work says how far it is."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# progress(stage, steps done, steps in all)
Progress = Callable[[str, int, int], None]


def track(progress: Progress | None, stage: str, items: Iterable[T]) -> Iterator[T]:
    """Each item in turn, with a call of `progress` before each and after the last."""
    steps = list(items)
    for done, item in enumerate(steps):
        if progress:
            progress(stage, done, len(steps))
        yield item
    if progress and steps:
        progress(stage, len(steps), len(steps))
