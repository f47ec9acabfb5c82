"""The audit itself: every model through every design, and every check that applies."""

from collections.abc import Mapping

import numpy as np

from xaudit.engine.assemble import assemble
from xaudit.engine.cache_keys import CacheKeys
from xaudit.engine.check_across import check_across
from xaudit.engine.executors import dask
from xaudit.engine.executors.local import Executor, pickled_by_value
from xaudit.engine.inputs.input_file import Places
from xaudit.engine.inputs.listing import list_inputs
from xaudit.engine.inputs.modules import ModulesUsed
from xaudit.engine.job import Job
from xaudit.engine.manifest import make_manifest
from xaudit.engine.prepare import prepare
from xaudit.engine.progress import Progress
from xaudit.engine.run_checks import Runner
from xaudit.engine.spec import Spec
from xaudit.engine.task_graph import run_tasks
from xaudit.engine.tasks import Examined, Pair
from xaudit.models import runtime
from xaudit.record.record import ModelInfo, Record, Threshold, ThresholdSource


def run_audit(
    spec: Spec,
    places: Places,
    *,
    progress: Progress | None,
    use_cache: bool,
    resume: bool,
    scheduler: str | None,
) -> Record:
    """The arguments are those of `xaudit.run`."""
    if scheduler:
        dask.require_usable(scheduler)
    settings = runtime.Runtime(spec.device, spec.precision, use_cache)
    with runtime.using(settings):
        job = prepare(spec, places)
        inputs = list_inputs(spec, places, job.cohort)
        manifest = make_manifest(job.spec, spec.seed, inputs.digests())
        if any(candidate.on_torch for candidate in job.candidates.values()):
            manifest.hardware["device"] = str(runtime.device())

    natives = [each.model.native for each in job.candidates.values() if each.model]
    modules = ModulesUsed(spec, places, natives)
    executor = Executor(job, settings, modules, progress, resume)
    if scheduler:
        files = inputs.read_by_workers()
        executor = dask.DaskExecutor(
            job, settings, modules, progress, resume, address=scheduler, files=files
        )
    with pickled_by_value(places.own_modules().values()), executor:
        examined = run_tasks(job, CacheKeys(job, inputs, manifest), executor)

    runner = Runner(job.registry(), spec.seed, progress)
    check_across(runner, job, examined)
    manifest.inputs = modules.digests() | manifest.inputs
    return assemble(
        cohort=job.cohort,
        models={name: _model_info(job, name, examined) for name in job.candidates},
        registry=runner.registry,
        gathered=runner.gathered,
        manifest=manifest,
        acknowledged=spec.leakage.acknowledge,
    )


def _model_info(job: Job, name: str, examined: Mapping[Pair, Examined]) -> ModelInfo:
    info = job.candidates[name].info(job.reported[0])
    for design in job.reported:
        result = examined[name, design]
        info.layers |= result.layers
        if result.tuned:
            info.tuned[design.cohort] = result.tuned
    info.threshold = _threshold(job, name, examined)
    return info


def _threshold(job: Job, name: str, examined: Mapping[Pair, Examined]) -> Threshold | None:
    results = {design.cohort: examined[name, design] for design in job.reported}
    first, *_ = results.values()
    if not first.predictions.binary:
        return None
    source: ThresholdSource = "default"
    if job.spec.models[name].threshold is not None:
        source = "stated for the model"
    elif job.spec.evaluation.threshold is not None:
        source = "stated for the audit"
    elif any(result.has_own_threshold for result in results.values()):
        source = "own"

    by_fold = {
        cohort: result.predictions.threshold_of_each_fold() for cohort, result in results.items()
    }
    values = np.concatenate(list(by_fold.values()))
    if np.ptp(values) == 0:
        by_fold = {}
    return Threshold(value=float(np.median(values)), source=source, by_fold=by_fold)
