"""Which tasks an audit has, and in what order they run."""

from dataclasses import replace
from functools import partial

from xaudit.engine.cache_keys import CacheKeys
from xaudit.engine.executors.local import Executor, Task
from xaudit.engine.job import Job
from xaudit.engine.tasks import Examined, Fitted, Pair, examine, fit_fold


def run_tasks(job: Job, keys: CacheKeys, executor: Executor) -> dict[Pair, Examined]:
    """Examine every model under every design, fitting only those that the cache lacks."""
    examined: dict[Pair, Examined] = {}
    examinations: dict[Pair, Task] = {}
    folds: dict[Pair, list[Task]] = {}
    for name in job.candidates:
        for number, design in enumerate(job.designs):
            task = _examination(job, keys, name, number)
            cached = executor.recall(task)
            if cached is not None:
                examined[name, design] = cached
            else:
                examinations[name, design] = task
                folds[name, design] = _folds(job, keys, name, number)

    # Every model predicts before any is explained, so that a broken one fails the run early.
    all_folds = [task for tasks in folds.values() for task in tasks]
    fitted: dict[Task, Fitted] = executor.results("Fitting and predicting", all_folds)

    for pair, task in examinations.items():
        work = partial(task.work, fitted=[fitted[fold] for fold in folds[pair]])
        examinations[pair] = replace(task, work=work)
    results = executor.results("Checking", list(examinations.values()))
    return examined | {pair: results[task] for pair, task in examinations.items()}


def _folds(job: Job, keys: CacheKeys, name: str, design_number: int) -> list[Task]:
    candidate = job.candidates[name]
    count = len(candidate.folds(job.designs[design_number]))
    return [
        Task(
            partial(fit_fold, name=name, design_number=design_number, fold_number=number),
            key=keys.of_fold(name, design_number, number),
            built_in=candidate.built_in,
            light=candidate.light,
        )
        for number in range(count)
    ]


def _examination(job: Job, keys: CacheKeys, name: str, design_number: int) -> Task:
    """Its work still lacks the fitted folds."""
    return Task(
        partial(examine, name=name, design_number=design_number),
        key=keys.of_checks(name, design_number),
        built_in=job.candidates[name].built_in and not keys.checks_run_users_code(name),
        worth_keeping=lambda result: not result.gathered.crashed,
    )
