"""How often the gate is wrong, at 200 subjects.

Each of 4 seeds makes its own models and audits a new cohort of 400 subjects under every change.
A trial draws 200 of those subjects and gates their records, 50 times a seed.

The models of tables are XGBoost, trained on 2,000 generated subjects. The networks for images are
those of `xaudit.fixtures.networks`, and are not trained: their filters are set by hand. Only the
two weights in the head of the ventricle network are fitted, and those of the shortcut network are
set too. So for images "retrained" means a slightly shifted threshold of brightness with a refitted
head, and "a shortcut learned" means another hand-made network. Their rates say nothing of how much
a trained network's heatmaps vary from one seed to the next.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import stats
from scipy.special import expit, logit
from timing import show

import xaudit
from xaudit.engine import registry
from xaudit.evaluation.checks.discrimination import every_metric
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.mri import mri_cohort
from xaudit.fixtures.networks import shortcut_network, ventricle_network
from xaudit.models.recipes.recipe import xgboost
from xaudit.record.measures.discrimination import AUROC
from xaudit.record.measures.explanations import FAITHFULNESS, FAITHFULNESS_OF_DISPLACED_MAP, IOU
from xaudit.record.record import Record
from xaudit.xai_validation.attribution import Attribution, Batch, Explain
from xaudit.xai_validation.checks.heatmap_faithfulness import heatmap_faithfulness
from xaudit.xai_validation.checks.localisation import localisation
from xaudit.xai_validation.checks.table_faithfulness import table_faithfulness
from xaudit.xai_validation.explainers.registry import EXPLAINERS

SEEDS = 4
AUDITED_SUBJECTS = 400
DRAWS = 50
GATED_SUBJECTS = 200
TRAINING_SUBJECTS = 2000
RETRAINING_OFFSET = 100  # added to a seed, it gives one that no other model has
SHUFFLED_SHARE = 0.3

GATED_MEASURES = (AUROC.name, FAITHFULNESS.name, IOU.name)
GATED_CHECKS = [every_metric, table_faithfulness, heatmap_faithfulness, localisation]

# It stands in for a sound explainer, and spoils what that is asked or what it answers.
Fault = Callable[[Explain, Batch], Attribution]


class Change(NamedTuple):
    title: str
    baseline: Record
    run: Record


def shuffled(explain: Explain, batch: Batch) -> Attribution:
    """In some cases, the values change places at random."""
    attribution = explain(batch)
    rng = np.random.default_rng(0)
    rows = attribution.values.reshape(len(batch), -1)
    is_shuffled = rng.random((len(batch), 1)) < SHUFFLED_SHARE
    rows = np.where(is_shuffled, rng.permuted(rows, axis=1), rows)
    return replace(attribution, values=rows.reshape(attribution.values.shape))


def misaligned(explain: Explain, batch: Batch) -> Attribution:
    """Each feature gets its neighbour's value, and a heatmap is transposed."""
    attribution = explain(batch)
    if attribution.spatial:
        return replace(attribution, values=attribution.values.swapaxes(1, 2))
    return replace(attribution, values=np.roll(attribution.values, 1, axis=1))


def constant(explain: Explain, batch: Batch) -> Attribution:
    attribution = explain(batch)
    return replace(attribution, values=np.ones_like(attribution.values))


def wrong_class(explain: Explain, batch: Batch) -> Attribution:
    return explain(replace(batch, targets=1 - batch.targets))


def audit(
    model: object,
    fault: Fault | None = None,
    *,
    cohort: pd.DataFrame,
    explainer: str,
    **options: Any,
) -> Record:
    """Run only the checks that the gate reads, and explain every subject."""
    # Sound or spoiled, the explainer has one name, by which the gate pairs two runs.
    tried = replace(EXPLAINERS[explainer], name="tried")
    if fault is not None:
        tried = replace(tried, explain=partial(fault, tried.explain))
    with (
        patch.dict(EXPLAINERS, {tried.name: tried}),
        patch.object(registry, "built_in_checks", return_value=GATED_CHECKS),
    ):
        return xaudit.audit(
            model,
            cohort,
            "diagnosis",
            subject="subject",
            explainers=[tried.name],
            explanations={"cases": AUDITED_SUBJECTS, "scans": AUDITED_SUBJECTS},
            cache=False,  # it knows nothing of the patches
            **options,
        )


def table_changes(seed: int) -> Iterator[Change]:
    cohort = dementia_cohort(AUDITED_SUBJECTS, seed=2 * seed)
    training = dementia_cohort(TRAINING_SUBJECTS, seed=2 * seed + 1)
    run = partial(audit, cohort=cohort, explainer="shap")

    def trained(random_state: int) -> Any:
        recipe = xgboost().set_params(classify__subsample=0.8, classify__random_state=random_state)
        return recipe.fit(training.drop(columns=["subject", "diagnosis"]), training.diagnosis)

    model = trained(seed)
    retrained = trained(seed + RETRAINING_OFFSET)

    def halved(table: pd.DataFrame) -> np.ndarray:
        risks = model.predict_proba(table)[:, 1]
        return expit(logit(risks) / 2)

    baseline = run(model)
    yield Change("harmless: another explainer seed", baseline, run(model, explainer_seed=1))
    yield Change("harmless: retrained with another seed", baseline, run(retrained))
    yield Change("harmless: logits halved", baseline, run(halved))
    yield Change("fault: 30% of attributions shuffled", baseline, run(model, shuffled))
    yield Change("fault: columns misaligned", baseline, run(model, misaligned))
    yield Change("fault: the wrong class explained", baseline, run(model, wrong_class))
    yield Change("fault: constant attributions", baseline, run(model, constant))


def image_changes(seed: int) -> Iterator[Change]:
    cohort = mri_cohort(AUDITED_SUBJECTS, shortcut=True, seed=seed)
    run = partial(audit, cohort=cohort, explainer="grad-cam", images="image", regions="region")

    model = ventricle_network(seed)
    retrained = ventricle_network(seed + RETRAINING_OFFSET)
    weights = model.head.weight.detach()
    halved = copy.deepcopy(model)
    halved.head.weight.data = weights / 2
    # The same probabilities, from logits that oppose each other as a trained head's do.
    opposed = copy.deepcopy(model)
    opposed.head.weight.data = (weights - weights.flip(0)) / 2

    baseline = run(model)
    yield Change("harmless: another explainer seed", baseline, run(model, explainer_seed=1))
    yield Change("harmless: retrained with another seed", baseline, run(retrained))
    yield Change("harmless: logits halved", baseline, run(halved))
    yield Change("fault: 30% of attributions shuffled", baseline, run(model, shuffled))
    yield Change("fault: columns misaligned", baseline, run(model, misaligned))
    yield Change("fault: the wrong class explained", run(opposed), run(opposed, wrong_class))
    yield Change(
        "fault: the wrong class, if both classes use one place", baseline, run(model, wrong_class)
    )
    yield Change("fault: constant attributions", baseline, run(model, constant))
    yield Change("fault: the wrong Grad-CAM layer", baseline, run(model, layer="texture"))
    yield Change("fault: a shortcut learned", baseline, run(shortcut_network(seed)))


CHANGES = {"tables": table_changes, "images": image_changes}


def among(record: Record, subjects: np.ndarray) -> Record:
    """The record of an audit of these subjects alone, as far as the gate reads it."""
    tables = {}
    for name, table in record.tables.items():
        if "subject" in table:
            tables[name] = table[table.subject.isin(subjects)]

    figures = faithfulness_figures(tables["explanation_scores"])
    findings = []
    for finding in record.findings:
        if finding.metric == FAITHFULNESS.name:
            findings.append(finding.replace(**figures))
        elif finding.metric in GATED_MEASURES:
            findings.append(finding)
    results = record.results.model_copy(update={"findings": findings})
    return Record(results, record.manifest, tables)


def faithfulness_figures(explanation_scores: pd.DataFrame) -> dict[str, float]:
    """The mean with its t interval, tested against the displaced map or, for a table, against 0."""
    scores = explanation_scores.pivot(index="subject", columns="metric", values="value")
    faithfulness = scores[FAITHFULNESS.name]
    control = scores.get(FAITHFULNESS_OF_DISPLACED_MAP.name, default=0 * faithfulness)
    interval = stats.ttest_1samp(faithfulness, 0).confidence_interval()
    return {
        "value": faithfulness.mean(),
        "low": interval.low,
        "high": interval.high,
        "control": control.mean(),
        "p": stats.ttest_rel(faithfulness, control).pvalue,
    }


def trials(kind: str, seed: int) -> pd.DataFrame:
    """The gate's outcome for each change and each draw of subjects."""
    rng = np.random.default_rng(seed)
    draws = [rng.permutation(AUDITED_SUBJECTS)[:GATED_SUBJECTS] for _ in range(DRAWS)]
    rows = []
    for change in CHANGES[kind](seed):
        for subjects in draws:
            gate = xaudit.gate(among(change.run, subjects), among(change.baseline, subjects))
            rows.append({"kind": kind, "change": change.title, "outcome": gate.outcome})
    return pd.DataFrame(rows)


def main() -> None:
    jobs = [delayed(trials)(kind, seed) for kind in CHANGES for seed in range(SEEDS)]
    outcomes = pd.concat(Parallel(n_jobs=-1)(jobs), ignore_index=True)
    for kind, of_kind in outcomes.groupby("kind", sort=False):
        shares = pd.crosstab(of_kind.change, of_kind.outcome, normalize="index")
        shares = shares.reindex(columns=["pass", "inconclusive", "fail"], fill_value=0.0)
        show(f"The gate on {kind}, % of {SEEDS * DRAWS} trials", (100 * shares).round(1))


if __name__ == "__main__":
    main()
