"""Time and peak memory of a piece of work, each in a process of its own.

That process imports the benchmark's file again. So a benchmark imports xaudit and its peers inside
the functions that use them, and neither side's peak memory holds the other's libraries.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

Work = Callable[[], Any]
Row = dict[str, object]

# macOS reports the peak in bytes, and Linux in KiB.
_PEAK_UNITS_PER_MIB = 2**20 if sys.platform == "darwin" else 2**10


class Measurement(NamedTuple):
    seconds: float  # of the fastest repeat
    peak_mib: float  # of the whole process
    result: Any  # of the last repeat


def measure(prepare: Callable[..., Work], *arguments: object, repeats: int = 1) -> Measurement:
    """Time the function that `prepare(*arguments)` returns. Preparing it is not timed."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(_measure_here, prepare, arguments, repeats).result()


def _measure_here(prepare: Callable[..., Work], arguments: tuple, repeats: int) -> Measurement:
    work = prepare(*arguments)
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Measurement(min(seconds), peak / _PEAK_UNITS_PER_MIB, result)


def time_python(
    *arguments: str | Path, repeats: int = 1, env: Mapping[str, str] | None = None
) -> float:
    """The seconds that `python ARGUMENTS` takes, at its fastest."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], capture_output=True, check=True, env=env)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def cost(measurement: Measurement) -> Row:
    """A table's row for work that has no peer."""
    return {"seconds": f"{measurement.seconds:.1f}", "MiB": round(measurement.peak_mib)}


def versus(ours: Measurement, peer: Measurement) -> Row:
    """A table's row for two ways to compute the same numbers."""
    largest_difference = np.abs(ours.result - peer.result).max()
    return {
        "xaudit, s": f"{ours.seconds:.3g}",
        "peer, s": f"{peer.seconds:.3g}",
        "ratio": f"{peer.seconds / ours.seconds:.1f}",
        "largest difference": f"{largest_difference:.1g}",
        "xaudit, MiB": round(ours.peak_mib),
        "peer, MiB": round(peer.peak_mib),
    }


def show(title: str, table: pd.DataFrame | dict[str, Row]) -> None:
    """Print a table in Markdown. A dict holds its rows by name."""
    if isinstance(table, dict):
        table = pd.DataFrame(table).T
    header = ["", *table.columns]
    print(f"\n{title}\n")
    _print_row(header)
    _print_row(["---"] * len(header))
    for row in table.itertuples():
        _print_row(row)


def _print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def public_data() -> Path:
    """The folder of public data sets. Without it, the benchmark ends here."""
    folder = os.environ.get("XAUDIT_DATA")
    if not folder:
        sys.exit("Skipped: this benchmark needs the public data in XAUDIT_DATA.")
    return Path(folder)
