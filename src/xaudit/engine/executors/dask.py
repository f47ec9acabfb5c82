"""The same tasks, on Dask."""

import pickle
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import cloudpickle

from xaudit import cache
from xaudit.engine.executors.local import Task, Workers
from xaudit.errors import InputError, listing
from xaudit.models import runtime
from xaudit.record.folder import sha256

_PATIENCE = 60  # seconds


class Cluster(Workers):
    """Workers get the table and the models from here, and read the scans themselves."""

    def __init__(self, address: str, files: Sequence[Path], *local: Any) -> None:
        super().__init__(*local)
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.scheme != "tls" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
            raise InputError(
                f"{address} would carry patient data unencrypted. Use a tls:// address."
            )
        try:
            import distributed
        except ImportError as error:
            raise InputError(
                "--scheduler needs Dask. Install xaudit with its `dask` extra."
            ) from error
        self._address, self._files, self._dask = address, files, distributed

    def __enter__(self) -> "Cluster":
        self._client = self._dask.Client(self._address, timeout=15, set_as_default=False)
        try:
            self._client.wait_for_workers(1, _PATIENCE)
            self._expected = fingerprint(self._files)
            for worker, found in self._client.run(fingerprint, self._files).items():
                _require_same(self._expected, found, f"The worker {worker}")
            # As a task's result, unlike scattered data, the job outlives a worker.
            self._job = self._client.submit(
                bytes, _packed((self.job, self.settings, self._expected)), pure=False
            )
        except BaseException:
            self._client.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def _run(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Any]]:
        futures = {
            self._client.submit(_perform, self._job, _packed(task.work), pure=False): task
            for task in tasks
        }
        for future in self._dask.as_completed(futures, loop=self._client.loop):
            yield futures[future], pickle.loads(future.result())


def fingerprint(files: Sequence[Path]) -> dict[str, str]:
    contents = [sha256(file) if file.is_file() else None for file in files]
    python = ".".join(map(str, sys.version_info[:2]))
    own = {
        "python": python,
        "xaudit's code": cache.source_digest(),
        "image and region files": cache.key(contents),
    }
    return own | cache.library_versions()


def _require_same(expected: dict[str, str], found: dict[str, str], who: str) -> None:
    if differing := [name for name in found if found[name] != expected.get(name)]:
        raise InputError(
            f"{who} differs from this machine in {listing(differing)}. Give it the same "
            "environment, and the same files under the same paths."
        )


def _packed(content: Any) -> bytes:
    try:
        return cloudpickle.dumps(content)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"A model cannot be sent to the workers: {error}") from error


def _perform(packed_job: bytes, packed_work: bytes) -> bytes:
    """Each task unpacks its own copy of the models, so that threads share none."""
    from distributed import get_worker
    from threadpoolctl import threadpool_limits

    job, settings, expected = pickle.loads(packed_job)
    # A worker may have joined since the first check.
    _require_same(
        expected, {"xaudit's code": cache.source_digest(), **cache.library_versions()}, "A worker"
    )
    with (
        runtime.using(settings),
        threadpool_limits(1 if get_worker().state.nthreads > 1 else None, "openmp"),
    ):
        return cloudpickle.dumps(pickle.loads(packed_work)(job))
