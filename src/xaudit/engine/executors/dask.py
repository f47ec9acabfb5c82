"""The same tasks, on Dask."""

import pickle
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from threadpoolctl import threadpool_limits

from xaudit import cache, extras
from xaudit.engine.executors.local import Executor, Task
from xaudit.errors import InputError, listing
from xaudit.models import runtime
from xaudit.models.adapters import pickling
from xaudit.record.folder import sha256

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_SECONDS_TO_CONNECT = 15
_SECONDS_FOR_A_WORKER = 60


def require_usable(address: str) -> None:
    """Refuse a scheduler that cannot be used, before any work is done."""
    parts = urlsplit(address if "://" in address else f"tcp://{address}")
    if parts.scheme != "tls" and parts.hostname not in _LOOPBACK:
        raise InputError(f"{address} would carry patient data unencrypted. Use a tls:// address.")
    extras.require("--scheduler", "distributed")


@dataclass(eq=False, kw_only=True)
class DaskExecutor(Executor):
    """Workers get the table and the models from here, and read `files` for themselves."""

    address: str
    files: Sequence[Path]

    def __enter__(self) -> Self:
        from distributed import Client

        self._client = Client(self.address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        try:
            self._client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
            expected = environment(self.files)
            for worker, actual in self._client.run(environment, self.files).items():
                require_same(expected, actual, f"The worker {worker}")
            # As a task's result, unlike scattered data, the job outlives a worker.
            packed = _packed((self.job, self.settings, _software()))
            self._packed_job = self._client.submit(bytes, packed, pure=False)
        except BaseException:
            self._client.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def _run(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Any]]:
        from distributed import as_completed

        futures = {
            self._client.submit(_perform, self._packed_job, _packed(task.work), pure=False): task
            for task in tasks
        }
        for future in as_completed(futures, loop=self._client.loop):
            yield futures[future], pickle.loads(future.result())


def environment(files: Sequence[Path]) -> dict[str, str]:
    """All that must be the same on a worker as here, by the words that a refusal uses."""
    digests = [sha256(file) if file.is_file() else None for file in files]
    return _software() | {"files of scans, regions and weights": cache.key(digests)}


def _software() -> dict[str, str]:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"python": python, "xaudit's code": cache.source_digest(), **cache.library_versions()}


def require_same(expected: dict[str, str], actual: dict[str, str], who: str) -> None:
    """A worker may have more libraries than this machine, but not fewer or other ones."""
    differing = [name for name in expected if actual.get(name) != expected[name]]
    if differing:
        raise InputError(
            f"{who} differs from this machine in {listing(differing)}. Give it the same "
            "environment, and the same files under the same paths."
        )


def _packed(content: object) -> bytes:
    try:
        return pickling.dumps(content)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"A model cannot be sent to the workers: {error}") from error


def _perform(packed_job: bytes, packed_work: bytes) -> bytes:
    """Each task unpacks its own copy of the models, so that threads share none."""
    from distributed import get_worker

    job, settings, software = pickle.loads(packed_job)
    # A worker may have joined since the first check.
    require_same(software, _software(), "A worker")
    shares_its_cores = get_worker().state.nthreads > 1
    threads = 1 if shares_its_cores else None
    with runtime.using(settings), threadpool_limits(threads, "openmp"):
        work = pickle.loads(packed_work)
        return pickling.dumps(work(job))
