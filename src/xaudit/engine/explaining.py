"""Each explainer of a trial, through every check of explanations."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from xaudit.engine.candidates import Candidate
from xaudit.engine.recorder import Recorder
from xaudit.engine.spec import Spec
from xaudit.evaluation.check import failure, run_check
from xaudit.evaluation.protocols.trial import Trial
from xaudit.record.finding import Finding, Where
from xaudit.xai_validation.attribution import Explainer
from xaudit.xai_validation.checks import comparison
from xaudit.xai_validation.checks.agreement import agreement
from xaudit.xai_validation.checks.subgroups import subgroups
from xaudit.xai_validation.explained import CaseScores, Chosen, Explained, choose_cases
from xaudit.xai_validation.registry import MODEL_CHECKS, checks_for

_BY_GROUP = (
    "faithfulness",
    "iou",
    "box_accuracy",
    "pointing_game",
    "relevance_mass",
    "stability",
    "randomisation",
)


class Explaining:
    def __init__(self, spec: Spec, recorder: Recorder, owner: dict[str, str]) -> None:
        self.spec, self.recorder, self.owner = spec, recorder, owner
        self.scores: dict[tuple[str, bool], list[CaseScores]] = defaultdict(list)

    def run(self, candidate: Candidate, trial: Trial) -> None:
        spec, add = self.spec, self._add
        if not candidate.explainers:
            add([Finding(metric="faithfulness", status="not_run", reason="no explainer was named")])
            return
        own_seed = spec.models[candidate.name].explainer_seed
        own_seed = spec.seed if own_seed is None else own_seed
        chosen = choose_cases(
            trial, spec.explanations, spec.evaluation.resamples, spec.seed, own_seed
        )
        for fold, batch in zip(
            pd.unique(chosen.sample.predictions.folds + 1), chosen.batches, strict=True
        ):
            used = {"fold": fold, "background": batch.masker.background.index}
            self.recorder.add_table("backgrounds", pd.DataFrame(self.owner | used))
        for metric, check in MODEL_CHECKS.items():
            add(run_check(metric, check, chosen, spec.explanations, spec.seed))
        done = [
            each for explainer in candidate.explainers if (each := self._explain(explainer, chosen))
        ]
        for first, second in combinations(done, 2):
            if first.spatial == second.spatial:
                where = first.where(versus=second.explainer.name)
                add(run_check("spearman", agreement, first, second, spec.seed, where=where))
        if spec.explanations.subgroups and any(each.per_case for each in candidate.explainers):
            usable = [
                each.explainer for each in done if each.explainer.per_case and not each.spatial
            ]
            add(run_check("subgroups", subgroups, chosen, usable, spec.seed))
        for scores in self.scores.values():
            add(comparison.between_explainers(scores))

    def _explain(self, explainer: Explainer, chosen: Chosen) -> Explained | None:
        stage = f"{self.owner['model']} on {self.owner['cohort']}: {explainer.name}"
        where: Where = {"explainer": explainer.name}
        track, settings = self.recorder.track, self.spec.explanations
        try:
            attributions = [explainer.explain(batch) for batch in track(stage, chosen.batches)]
        except Exception as error:
            failed = failure("faithfulness", error, where)
            lost = ["iou"] if chosen.batches[0].model.view else ["importance", "mdmc"]
            self._add([failed, *(failed.replace(metric=metric) for metric in lost)])
            return None
        explained = Explained(
            chosen.trial, chosen.sample, chosen.batches, lambda step, items: track(f"{stage}, {step}", items),
            explainer, attributions,
        )  # fmt: skip
        self.recorder.gathered.profiles[explainer.name] = comparison.Profile.of(explained)
        if layers := attributions[0].layers:
            self.recorder.gathered.layers[explainer.name] = list(layers)
        for metric, check in track(f"{stage}, checking", checks_for(explained, settings).items()):
            self._add(
                run_check(metric, check, explained, settings, self.spec.seed, where=where),
                explained.spatial,
            )
        return explained

    def _add(self, outputs: Iterable[Any], spatial: bool = False) -> None:
        for output in outputs:
            if not isinstance(output, CaseScores):
                self.recorder.add([output], **self.owner)
                continue
            known = output.take(~np.isnan(output.values))
            cases = known.sample.predictions
            columns = {
                "fold": cases.folds + 1,
                **known.where,
                "metric": known.metric,
                "value": known.values,
            }
            self.recorder.add_rows("explanation_scores", cases.cases, self.owner | columns)
            if output.metric in _BY_GROUP or output.metric.startswith("quantus_"):
                self._add(comparison.by_group(output, self.spec.evaluation.smallest_group))
                self.scores[output.metric, spatial].append(output)
