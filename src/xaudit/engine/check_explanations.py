"""Each explainer of a trial, through every check of explanations."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from xaudit.engine.progress import track
from xaudit.engine.run_checks import Runner
from xaudit.engine.spec import Spec
from xaudit.evaluation.check import failure
from xaudit.evaluation.protocols.trial import Trial
from xaudit.record.finding import Finding, Status
from xaudit.record.flags import DEPENDS_ON_BATCH, NOT_REPEATABLE
from xaudit.record.measures.explanations import FAITHFULNESS, IMPORTANCE, IOU, MDMC
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.explained import CaseScores, Chosen, Explained, choose_cases
from xaudit.xai_validation.targets import AllExplainers, ExplainerPair


def check_explanations(
    runner: Runner, trial: Trial, explainers: Sequence[Explainer], spec: Spec, explainer_seed: int
) -> list[Explained]:
    """Returns the work of each explainer that did not fail."""
    settings = spec.explanations
    if not explainers:
        _cannot_explain(runner, "not_run", "no explainer was named")
        return []
    if _is_unsteady(runner):
        reason = "the model gives one case different scores, so any attribution would be noise"
        for explainer in explainers:
            _cannot_explain(runner.narrowed({"explainer": explainer.name}), "undefined", reason)
        return []

    chosen = choose_cases(trial, settings, spec.evaluation.resamples, spec.seed, explainer_seed)
    _keep_backgrounds(runner, chosen)
    runner.run(chosen, settings)

    scores: dict[Explained, list[CaseScores]] = {}
    for explainer in explainers:
        narrowed = runner.narrowed({"explainer": explainer.name})
        explained = _explain(narrowed, explainer, chosen)
        if explained is not None:
            scores[explained] = narrowed.run(explained, settings, f"{explainer.name}, checking")
            _keep_scores(runner, trial, scores[explained])

    for first, second in combinations(scores, 2):
        if first.spatial == second.spatial:
            pair = first.where(versus=second.explainer.name)
            runner.narrowed(pair).run(ExplainerPair(first, second), settings)
    runner.run(AllExplainers(chosen, explainers, scores, spec.evaluation.privacy_floor), settings)
    return list(scores)


def _cannot_explain(runner: Runner, status: Status, reason: str) -> None:
    runner.add(Finding(metric=FAITHFULNESS.name, status=status, reason=reason))
    runner.could_not_run(Explained, status, reason)


def _is_unsteady(runner: Runner) -> bool:
    kinds = (NOT_REPEATABLE.name, DEPENDS_ON_BATCH.name)
    return any(flag.kind in kinds and flag.severity == "high" for flag in runner.gathered.flags)


def _explain(runner: Runner, explainer: Explainer, chosen: Chosen) -> Explained | None:
    """None if the explainer fails. The findings that a reader looks for first then say why."""
    stage = f"{runner.model} on {runner.cohort}: {explainer.name}"

    def track_step(step: str, items: Iterable[Any]) -> Iterable[Any]:
        return track(runner.progress, f"{stage}, {step}", items)

    try:
        batches = track(runner.progress, stage, chosen.batches)
        attributions = [explainer.explain(batch) for batch in batches]
    except (Exception, SystemExit) as error:
        failed = failure(FAITHFULNESS.name, error, runner.where)
        runner.add(failed)
        takes_images = chosen.batches[0].model.view is not None
        for measure in [IOU] if takes_images else [IMPORTANCE, MDMC]:
            runner.add(failed.replace(metric=measure.name))
        runner.could_not_run(Explained, failed.status, failed.reason)
        return None
    return Explained(
        trial=chosen.trial,
        sample=chosen.sample,
        batches=chosen.batches,
        track=track_step,
        explainer=explainer,
        attributions=attributions,
    )


def _keep_backgrounds(runner: Runner, chosen: Chosen) -> None:
    folds = pd.unique(chosen.sample.predictions.folds + 1)
    for fold, batch in zip(folds, chosen.batches, strict=True):
        columns = {
            "model": runner.model,
            "cohort": runner.cohort,
            "fold": fold,
            "background": batch.masker.background.index,
        }
        runner.gathered.rows.append(("backgrounds", pd.DataFrame(columns)))


def _keep_scores(runner: Runner, trial: Trial, scores: Iterable[CaseScores]) -> None:
    """The gate pairs two runs by these."""
    for case_scores in scores:
        known = case_scores.take(~np.isnan(case_scores.values))
        predictions = known.sample.predictions
        columns = {
            "model": runner.model,
            "cohort": runner.cohort,
            "fold": predictions.folds + 1,
            **known.where,
            "metric": known.metric,
            "value": known.values,
        }
        runner.gathered.add_cases("explanation_scores", trial.cohort, predictions.cases, columns)
