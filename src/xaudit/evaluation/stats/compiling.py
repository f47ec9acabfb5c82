"""Numba's compiler, with a cache whose faults cost time and nothing else."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


class _ForgivingCache(FunctionCache):
    """Numba's own raises if a file of it is damaged, or the disk is full."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise nearly anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # saving reads the index again, which may still be damaged
            super().save_overload(signature, compiled)


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Like `njit(cache=True, nogil=True, **options)`."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = njit(nogil=True, **options)(function)
        with suppress(RuntimeError):  # no folder can be written, as in a read-only container
            dispatcher._cache = _ForgivingCache(function)
        return dispatcher

    return compiled
