"""The audit itself: every model through every design, and every check that applies."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

from xaudit import cache
from xaudit.engine import manifest as provenance
from xaudit.engine import prepare as preparing
from xaudit.engine.executors.dask import Cluster
from xaudit.engine.executors.local import Task, Workers, by_value
from xaudit.engine.recorder import Gathered, Progress, Recorder
from xaudit.engine.spec import Spec
from xaudit.engine.tasks import Job, examine, fit_fold
from xaudit.evaluation.check import run_check
from xaudit.evaluation.checks import cohort_table as description
from xaudit.evaluation.checks import folds as across
from xaudit.evaluation.checks import leakage, transfer
from xaudit.evaluation.predictions import Predictions
from xaudit.evaluation.protocols.design import Design, fold_flags
from xaudit.models import runtime
from xaudit.record.finding import Finding
from xaudit.record.record import Manifest, Record
from xaudit.xai_validation.checks.agreement import consensus
from xaudit.xai_validation.checks.comparison import between_cohorts

Pair = tuple[str, Design]  # a model's name, and a design


def run_audit(
    spec: Spec,
    places: preparing.Places,
    progress: Progress | None,
    *,
    use_cache: bool,
    resume: bool,
    scheduler: str | None,
) -> Record:
    settings = runtime.Runtime(spec.device, spec.precision, use_cache)
    with runtime.using(settings):
        job, inputs = preparing.prepare(spec, places)
        manifest = provenance.manifest(
            spec.model_copy(update={"protocol": job.spec.protocol}), inputs
        )
        if any(each.on_torch for each in job.candidates.values()):
            manifest.hardware["device"] = str(runtime.device())
    local = job, settings, progress, resume
    workers = (
        Cluster(scheduler, preparing.image_files(job.cohort), *local)
        if scheduler
        else Workers(*local)
    )
    with by_value(places.own_modules().values()), workers:
        gathered = _run_tasks(job, manifest, workers)
    return _Assembly(
        job, gathered, Recorder(job.cohort, job.spec.evaluation, spec.seed, progress)
    ).record(manifest)


def _reported(job: Job) -> list[Design]:
    return list(job.designs[: len(job.cohort.sources.categories)])


def _run_tasks(job: Job, manifest: Manifest, workers: Workers) -> dict[Pair, Gathered]:
    """Every model predicts before any is explained, so that a broken one fails the run early."""
    told = manifest.spec
    shared: tuple[object, ...] = (
        cache.source_digest(),
        manifest.versions,
        manifest.hardware.get("device"),
        preparing.fingerprint(job.cohort),
    )
    shared += tuple(told[part] for part in ("seed", "precision", "protocol"))
    checks = [told[part] for part in ("evaluation", "explanations", "leakage")]
    trials: dict[Pair, Task] = {}
    folds: dict[Pair, list[Task]] = {}
    for name, candidate in job.candidates.items():
        given = job.spec.models[name]
        files = {role: manifest.inputs.get(role) for role in candidate.inputs}
        files |= {
            role: digest
            for role, digest in manifest.inputs.items()
            if role.startswith("module") and not candidate.built_in
        }
        fitting = {
            key: value for key, value in dict(given).items() if not key.startswith("explainer")
        }
        # An object given from Python has no name that stands for its content.
        can_key = provenance.is_plain(fitting)
        own_checks = bool(job.spec.evaluation.checks) or any(
            each.reads == "native" for each in candidate.explainers
        )
        for number, design in enumerate(job.designs):
            key = cache.key(shared, fitting, files, number)
            folds[name, design] = [
                Task(
                    partial(fit_fold, name, number, at),
                    cache.key(key, at) if can_key else None,
                    candidate.built_in,
                    candidate.light,
                )
                for at in range(len(candidate.folds(design)))
            ]
            named = (
                can_key
                and provenance.is_plain(given.explainers)
                and "<" not in repr(told["evaluation"]["checks"])
            )
            trials[name, design] = Task(
                partial(examine, name, number, design in _reported(job)),
                cache.key(
                    key,
                    name,
                    given.explainers,
                    given.explainer_seed,
                    checks,
                    own_checks and manifest.inputs,
                )
                if named
                else None,
                candidate.built_in and not own_checks,
            )

    gathered = {pair: workers.recall(task) for pair, task in trials.items()}
    pending = [pair for pair, found in gathered.items() if found is None]
    fitted = iter(
        workers.map("Fitting and predicting", [task for pair in pending for task in folds[pair]])
    )
    tasks = [
        Task(
            partial(trials[pair].work, [next(fitted) for _ in folds[pair]]),
            trials[pair].key,
            trials[pair].built_in,
        )
        for pair in pending
    ]
    return gathered | dict(zip(pending, workers.map("Checking", tasks), strict=True))


class _Assembly:
    """Adds the checks that span the data, several models or several cohorts."""

    def __init__(self, job: Job, gathered: dict[Pair, Gathered], recorder: Recorder) -> None:
        self.job, self.gathered, self.recorder = job, gathered, recorder
        self.spec, self.cohort, self.designs = job.spec, job.cohort, _reported(job)

    def record(self, manifest: Manifest) -> Record:
        models = {name: each.info(self.designs[0]) for name, each in self.job.candidates.items()}
        self.recorder.add(flag for each in self.job.candidates.values() for flag in each.flags())
        for design in self.designs:
            self._check_design(design)
            for name, info in models.items():
                found = self.gathered[name, design]
                self.recorder.gathered.absorb(found)
                info.layers |= found.layers
                info.tuned |= {design.cohort: found.tuned} if found.tuned else {}
            self._compare(design)
        if len(self.designs) > 1:
            self._across_cohorts()
        return self.recorder.record(models, manifest, self.spec.leakage.acknowledge)

    def _predictions(self, name: str, design: Design) -> Predictions:
        predictions = self.gathered[name, design].predictions
        assert predictions is not None
        return predictions

    def _judged(self, name: str, design: Design) -> Predictions:
        return self.recorder.judged(self._predictions(name, design))

    def _check_design(self, design: Design) -> None:
        add, spec, cohort = partial(self.recorder.add, cohort=design.cohort), self.spec, self.cohort
        trains = any(each.trainer for each in self.job.candidates.values())
        own = cohort.take(cohort.cases_of(design.cohort))
        add(run_check("feature_mean", description.cohort_table, own, spec.evaluation, spec.seed))
        add(run_check("lift", description.rules, own, spec.evaluation, spec.seed))
        used = {name for each in self.job.candidates.values() for name in each.features}
        own = replace(own, table=own.table.loc[:, own.table.columns.isin(used)])
        add(run_check("label_leak", leakage.label_leaks, own, spec.seed, bool(spec.data.images)))
        add(fold_flags(cohort, design))
        add(leakage.split_leaks(cohort, design, trains=trains))
        if design.internal:
            add(
                run_check(
                    "cohort_shift",
                    transfer.shift,
                    cohort,
                    design.folds[0],
                    spec.evaluation,
                    spec.seed,
                )
            )
        for number, fold in enumerate(design.folds, 1):
            columns = {"cohort": design.cohort, "repeat": fold.repeat + 1, "fold": number}
            self.recorder.add_rows("folds", fold.test, columns | {"part": "test"})
            self.recorder.add_rows("folds", fold.tune, columns | {"part": "tune"})

    def _compare(self, design: Design) -> None:
        add, candidates = partial(self.recorder.add, cohort=design.cohort), self.job.candidates
        self.recorder.compare(
            {name: self._predictions(name, design) for name in candidates}, design.cohort
        )
        recipes = {
            name: self._judged(name, design) for name, each in candidates.items() if each.trainer
        }
        if len(recipes) > 1 and len(design.folds) > 1:
            add(
                run_check(
                    "fold_auroc_difference", across.across_folds, recipes, design.test_to_train
                )
            )
        outputs = (each for name in candidates for each in self.gathered[name, design].outputs)
        trees = (
            f
            for f in outputs
            if isinstance(f, Finding) and f.where.get("explainer") == "tree-importance"
        )
        add(
            consensus(
                [each for each in trees if each.metric == "importance" and each.status == "ok"]
            )
        )
        for name in candidates if design.internal else ():
            sides = [self._judged(name, each) for each in (design.internal, design) if each]
            add(
                run_check(
                    "auroc_drop", transfer.drop, *sides, self.spec.evaluation, self.spec.seed
                ),
                model=name,
            )

    def _across_cohorts(self) -> None:
        by_model = {
            name: [self._judged(name, each) for each in self.designs]
            for name in self.job.candidates
        }
        if len(by_model) > 1:
            self.recorder.add(run_check("wilcoxon", across.across_cohorts, by_model))
        for name in by_model:
            by_explainer: dict[str, dict] = defaultdict(dict)
            for design in self.designs:
                for explainer, profile in self.gathered[name, design].profiles.items():
                    by_explainer[explainer][design.cohort] = profile
            for explainer, profiles in by_explainer.items():
                arguments = explainer, profiles, self.spec.evaluation.resamples, self.spec.seed
                self.recorder.add(
                    run_check("cohort_consistency", between_cohorts, *arguments), model=name
                )
