"""Runs tasks here or on a cluster, and keeps each result as soon as it is there."""

import logging
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import cloudpickle
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from xaudit import cache
from xaudit.engine.recorder import Progress
from xaudit.models import runtime


@dataclass(frozen=True, eq=False)
class Task:
    work: Callable[[Any], Any]  # of the job
    key: str | None = None  # covers everything that the result depends on
    built_in: bool = False  # whether it runs none of the user's code
    light: bool = False  # whether it may share this process with others


class Workers(AbstractContextManager["Workers"]):
    """On this machine."""

    def __init__(
        self, job: Any, settings: runtime.Runtime, progress: Progress | None, resume: bool
    ) -> None:
        self.job, self.settings, self.progress, self.resume = job, settings, progress, resume

    def __exit__(self, *_: object) -> None:
        pass

    def recall(self, task: Task) -> Any:
        """A key cannot cover all that a user's code reads, so that is reused only on request."""
        if not (self.settings.cache and task.key and (task.built_in or self.resume)):
            return None
        kept = cache.store().get(task.key)
        return kept and pickle.loads(kept)

    def _keep(self, task: Task, result: Any) -> None:
        if self.settings.cache and task.key and not getattr(result, "crashed", False):
            try:
                cache.store().set(task.key, cloudpickle.dumps(result))
            except (pickle.PicklingError, TypeError, OSError) as error:
                logging.getLogger("xaudit").debug("A result was not cached: %s", error)

    def map(self, stage: str, tasks: Sequence[Task]) -> list[Any]:
        results = {task: self.recall(task) for task in tasks}
        pending = [task for task in tasks if results[task] is None]
        if self.progress and pending:
            self.progress(stage, 0, len(pending))
        for done, (task, result) in enumerate(self._run(pending), 1):
            self._keep(task, result)
            results[task] = result
            if self.progress:
                self.progress(stage, done, len(pending))
        return list(results.values())

    def _run(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Any]]:
        def run(task: Task, threads: int | None) -> tuple[Task, Any]:
            settings = replace(self.settings, progress=self.progress)
            with runtime.using(settings), threadpool_limits(threads, "openmp"):
                return task, task.work(self.job)

        # Light tasks run side by side and split the cores. The others use them all, in turn.
        if light := [task for task in tasks if task.light]:
            threads = max(1, cpu_count() // len(light))
            together = Parallel(
                min(cpu_count(), len(light)), prefer="threads", return_as="generator_unordered"
            )
            with threadpool_limits(threads, "blas"):
                yield from together(delayed(run)(task, threads) for task in light)
        yield from (run(task, None) for task in tasks if not task.light)


@contextmanager
def by_value(modules: Iterable[ModuleType]) -> Iterator[None]:
    """The code beside a spec travels with its objects, so that no worker runs an older copy."""
    with ExitStack() as stack:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
