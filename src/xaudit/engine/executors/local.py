"""Runs tasks on this machine, and caches each result as soon as it is there."""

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
from xaudit.engine.inputs.modules import ModulesUsed
from xaudit.engine.job import Job
from xaudit.engine.progress import Progress
from xaudit.models import runtime


@dataclass(frozen=True, eq=False)
class Task:
    work: Callable[..., Any]  # a function of the job
    key: str | None = None  # covers everything that the result depends on
    built_in: bool = False  # whether it runs none of the user's code
    light: bool = False  # whether it may share this process with others
    worth_keeping: Callable[[Any], bool] = lambda result: True


@dataclass(eq=False)
class Executor(AbstractContextManager["Executor"]):
    job: Job
    settings: runtime.Runtime
    modules: ModulesUsed
    progress: Progress | None = None
    resume: bool = False

    def __exit__(self, *_: object) -> None:
        pass

    def recall(self, task: Task) -> Any:
        """The cached result, or None."""
        # A key cannot cover all that a user's code reads, so that is reused only on request.
        is_trusted = task.built_in or self.resume
        if not (self.settings.cache and task.key and is_trusted):
            return None
        entry = cache.store().get(task.key)
        if entry is None:
            return None
        modules, pickled = pickle.loads(entry)
        return pickle.loads(pickled) if self.modules.adopt(modules) else None

    def results(self, stage: str, tasks: Sequence[Task]) -> dict[Task, Any]:
        """Each task's result, from the cache or by running it."""
        results = {task: self.recall(task) for task in tasks}
        pending = [task for task in tasks if results[task] is None]
        if self.progress and pending:
            self.progress(stage, 0, len(pending))
        for done, (task, result) in enumerate(self._run(pending), start=1):
            self._keep(task, result)
            results[task] = result
            if self.progress:
                self.progress(stage, done, len(pending))
        return results

    def _keep(self, task: Task, result: Any) -> None:
        if not (self.settings.cache and task.key and task.worth_keeping(result)):
            return
        modules = {} if task.built_in else self.modules.digests()
        try:
            pickled = cloudpickle.dumps(result)
        except (pickle.PicklingError, TypeError, OSError) as error:
            logging.getLogger("xaudit").debug("A result was not cached: %s", error)
            return
        # The result is unpickled only once its modules are known to be unchanged.
        cache.store().keep({task.key: pickle.dumps((modules, pickled))})

    def _run(self, tasks: Sequence[Task]) -> Iterator[tuple[Task, Any]]:
        """Light tasks run side by side and split the cores. The others use them all, in turn."""
        light = [task for task in tasks if task.light]
        if light:
            threads = max(1, cpu_count() // len(light))
            side_by_side = Parallel(
                n_jobs=min(cpu_count(), len(light)),
                prefer="threads",
                return_as="generator_unordered",
            )
            with threadpool_limits(threads, "blas"):
                yield from side_by_side(delayed(self._perform)(task, threads) for task in light)
        for task in tasks:
            if not task.light:
                yield self._perform(task, threads=None)

    def _perform(self, task: Task, threads: int | None) -> tuple[Task, Any]:
        settings = replace(self.settings, progress=self.progress)
        with runtime.using(settings), threadpool_limits(threads, "openmp"):
            return task, task.work(self.job)


@contextmanager
def pickled_by_value(modules: Iterable[ModuleType]) -> Iterator[None]:
    """The code beside a spec travels with its objects, so that no worker runs an older copy."""
    with ExitStack() as stack:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield
