"""The checks that span the data, several models or several cohorts, once every task is done."""

from collections.abc import Mapping

import numpy as np

from xaudit.engine.check_predictions import as_judged
from xaudit.engine.job import Job
from xaudit.engine.run_checks import Runner
from xaudit.engine.tasks import Examined, Pair
from xaudit.evaluation.predictions import Predictions
from xaudit.evaluation.protocols.design import Design
from xaudit.evaluation.targets import (
    ModelsOnCohort,
    ModelsOnCohorts,
    TestedCohort,
    TestedSplit,
    TrainedOn,
    Transfer,
)
from xaudit.xai_validation.targets import ExplainerOnCohorts, Profile


def check_across(runner: Runner, job: Job, examined: Mapping[Pair, Examined]) -> None:
    """Gather what the tasks found, and add the checks that no single task could run."""
    settings = job.spec.evaluation
    judged = {pair: as_judged(result.predictions, settings) for pair, result in examined.items()}

    for name, candidate in job.candidates.items():
        if candidate.model is not None:
            runner.about(model=name).run(candidate.model, job.spec.evaluation_of(name))

    for design in job.reported:
        on_cohort = runner.about(cohort=design.cohort)
        _check_design(on_cohort, job, design)
        for name in job.candidates:
            runner.gathered.absorb(examined[name, design].gathered)
        _compare_models(on_cohort, job, design, judged)

    if len(job.reported) > 1:
        by_model = {
            name: [judged[name, design] for design in job.reported] for name in job.candidates
        }
        runner.run(ModelsOnCohorts(by_model), settings)
        for name in job.candidates:
            _compare_cohorts(runner.about(model=name), job, name, examined)

    runner.run(job.cohort, settings)


def _check_design(runner: Runner, job: Job, design: Design) -> None:
    candidates = job.candidates.values()
    tested = TestedCohort(
        job.cohort,
        design,
        trains=any(candidate.trainer for candidate in candidates),
        features={feature for candidate in candidates for feature in candidate.features},
        from_class_folders=bool(job.spec.data.images),
    )
    _check_split(runner, job, TestedSplit(**vars(tested)))
    runner.run(tested, job.spec.evaluation)
    for number, fold in enumerate(design.folds, start=1):
        columns = {"cohort": design.cohort, "repeat": fold.repeat + 1, "fold": number}
        runner.gathered.add_cases("folds", job.cohort, fold.test, columns | {"part": "test"})
        runner.gathered.add_cases("folds", job.cohort, fold.tune, columns | {"part": "tune"})


def _check_split(runner: Runner, job: Job, split: TestedSplit) -> None:
    """Folds that were drawn for the recipes say nothing of what a fitted model was trained on."""
    tested_so = []
    for name, candidate in job.candidates.items():
        if candidate.overlap is not None:
            tested = np.concatenate([fold.test for fold in candidate.folds(split.design)])
            target = TrainedOn(
                job.cohort, tested, candidate.columns_of(job.cohort), candidate.overlap
            )
            runner.about(model=name).run(target, job.spec.evaluation)
        if candidate.trainer or not split.design.generated:
            tested_so.append(name)
        elif candidate.overlap is None:
            reason = "the model came fitted, and no `trained_on` gives its training cases"
            runner.about(model=name).could_not_run(TestedSplit, "not_run", reason)
    runner.speaking_for(tested_so).run(split, job.spec.evaluation)


def _compare_models(
    runner: Runner, job: Job, design: Design, judged: Mapping[Pair, Predictions]
) -> None:
    """With each other and, on a cohort that did not train them, each with itself."""
    settings = job.spec.evaluation
    models = ModelsOnCohort(
        predictions={name: judged[name, design] for name in job.candidates},
        recipes=[name for name, candidate in job.candidates.items() if candidate.trainer],
        design=design,
        findings=[
            finding for finding in runner.gathered.findings if finding.cohort == design.cohort
        ],
    )
    runner.run(models, settings)
    if design.internal is not None:
        for name in job.candidates:
            transfer = Transfer(judged[name, design.internal], judged[name, design])
            runner.about(model=name).run(transfer, job.spec.evaluation_of(name))


def _compare_cohorts(
    runner: Runner, job: Job, name: str, examined: Mapping[Pair, Examined]
) -> None:
    by_explainer: dict[str, dict[str, Profile]] = {}
    for design in job.reported:
        for explainer, profile in examined[name, design].profiles.items():
            by_explainer.setdefault(explainer, {})[design.cohort] = profile
    for explainer, profiles in by_explainer.items():
        target = ExplainerOnCohorts(explainer, profiles, job.spec.evaluation.resamples)
        runner.narrowed({"explainer": explainer}).run(target, job.spec.explanations)
