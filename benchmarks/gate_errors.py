"""How often the gate is wrong, at 200 subjects.

Each of 4 seeds trains its own models and audits a new cohort of 400 subjects under every change.
A trial draws 200 of those subjects and gates their records, 50 times a seed.
"""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from timing import show

SEEDS, POOL, DRAWS, SUBJECTS = 4, 400, 50, 200
GATED = ("auroc", "faithfulness", "iou")


def audit(model, table, fault=None, explainer="shap", **keys):
    """Only the checks that the gate reads. `fault` spoils what the explainer is asked or says."""
    import xaudit
    from xaudit.evaluation import registry as evaluation
    from xaudit.xai_validation import registry
    from xaudit.xai_validation.explainers import registry as explainers

    for checks in (
        evaluation.PREDICTION_CHECKS,
        evaluation.TRIAL_CHECKS,
        registry.SHARED_CHECKS,
        registry.TABLE_CHECKS,
    ):
        for name in set(checks) - set(GATED):
            del checks[name]
    sound = explainers.EXPLAINERS[explainer]
    spoiled = sound.explain if fault is None else lambda batch: fault(sound.explain, batch)
    explainers.EXPLAINERS["tried"] = replace(sound, name="tried", explain=spoiled)
    sizes = {"cases": POOL, "scans": POOL}
    return xaudit.audit(
        model,
        table,
        "diagnosis",
        subject="subject",
        explainers=["tried"],
        explanations=sizes,
        **keys,
    )


def altered(change):
    return lambda explain, batch: replace(found := explain(batch), values=change(found.values))


@altered
def shuffled(values):
    random, flat = np.random.default_rng(0), values.reshape(len(values), -1)
    return np.where(
        random.random((len(flat), 1)) < 0.3, random.permuted(flat, axis=1), flat
    ).reshape(values.shape)


def wrong_class(explain, batch):
    return explain(replace(batch, targets=1 - batch.targets))


def tables(seed):
    from scipy import special

    from xaudit.fixtures.dementia import dementia_cohort
    from xaudit.models.recipes.recipe import xgboost

    cohort, training = (
        dementia_cohort(size, seed=2 * seed + at) for at, size in enumerate((POOL, 2000))
    )
    inputs = training.drop(columns=["subject", "diagnosis"])
    model, retrained = (
        xgboost()
        .set_params(classify__subsample=0.8, classify__random_state=own)
        .fit(inputs, training.diagnosis)
        for own in (seed, seed + 100)
    )
    base = audit(model, cohort)

    def halved(table):
        return special.expit(special.logit(model.predict_proba(table)[:, 1]) / 2)

    yield "harmless: another explainer seed", base, audit(model, cohort, explainer_seed=1)
    yield "harmless: retrained with another seed", base, audit(retrained, cohort)
    yield "harmless: logits halved", base, audit(halved, cohort)
    yield "fault: 30% of attributions shuffled", base, audit(model, cohort, shuffled)
    yield (
        "fault: columns misaligned",
        base,
        audit(model, cohort, altered(lambda v: np.roll(v, 1, axis=1))),
    )
    yield "fault: the wrong class explained", base, audit(model, cohort, wrong_class)
    yield "fault: constant attributions", base, audit(model, cohort, altered(np.ones_like))


def images(seed):
    from xaudit.fixtures.mri import mri_cohort
    from xaudit.fixtures.networks import shortcut_network, ventricle_network

    cohort, model = mri_cohort(POOL, shortcut=True, seed=seed), ventricle_network(seed)

    def run(network, fault=None, **keys):
        return audit(network, cohort, fault, "grad-cam", images="image", regions="region", **keys)

    halved, opposed, base = copy.deepcopy(model), copy.deepcopy(model), run(model)
    halved.head.weight.data /= 2
    # The same probabilities, from logits that oppose each other as a trained head's do.
    opposed.head.weight.data = (model.head.weight - model.head.weight.flip(0)).detach() / 2
    yield "harmless: another explainer seed", base, run(model, explainer_seed=1)
    yield "harmless: retrained with another seed", base, run(ventricle_network(seed + 100))
    yield "harmless: logits halved", base, run(halved)
    yield "fault: 30% of attributions shuffled", base, run(model, shuffled)
    yield "fault: columns misaligned", base, run(model, altered(lambda v: v.swapaxes(1, 2)))
    yield "fault: the wrong class explained", run(opposed), run(opposed, wrong_class)
    yield "fault: the wrong class, if both classes use one place", base, run(model, wrong_class)
    yield "fault: constant attributions", base, run(model, altered(np.ones_like))
    yield "fault: the wrong Grad-CAM layer", base, run(model, layer="texture")
    yield "fault: a shortcut learned", base, run(shortcut_network(seed))


def among(record, subjects):
    """The record of an audit of these subjects alone, as far as the gate reads it."""
    from scipy import stats

    from xaudit.record.record import Record

    tables = {
        name: rows[rows.subject.isin(subjects)]
        for name, rows in record.tables.items()
        if "subject" in rows
    }
    scores = tables["explanation_scores"].pivot(index="subject", columns="metric", values="value")
    control = scores.get("faithfulness_of_displaced_map", 0 * scores.faithfulness)
    own = stats.ttest_1samp(scores.faithfulness, 0)
    again = {
        "value": scores.faithfulness.mean(),
        "control": control.mean(),
        **own.confidence_interval()._asdict(),
    }
    again["p"] = stats.ttest_rel(scores.faithfulness, control).pvalue
    findings = [
        f.replace(**again) if f.metric == "faithfulness" else f
        for f in record.findings
        if f.metric in GATED
    ]
    return Record(record.results.model_copy(update={"findings": findings}), record.manifest, tables)


def trials(kind, seed):
    import xaudit

    random, rows = np.random.default_rng(seed), []
    draws = [random.permutation(POOL)[:SUBJECTS] for _ in range(DRAWS)]
    for change, base, run in kind(seed):
        rows += [
            (kind.__name__, change, xaudit.gate(among(run, own), among(base, own)).outcome)
            for own in draws
        ]
    return rows


if __name__ == "__main__":
    done = Parallel(-1)(
        delayed(trials)(kind, seed) for kind in (tables, images) for seed in range(SEEDS)
    )
    outcomes = pd.DataFrame(
        [row for rows in done for row in rows], columns=["kind", "change", "outcome"]
    )
    for kind, own in outcomes.groupby("kind", sort=False):
        shares = pd.crosstab(own.change, own.outcome, normalize="index").reindex(
            columns=["pass", "inconclusive", "fail"]
        )
        show(f"The gate on {kind}, % of {SEEDS * DRAWS} trials", (100 * shares.fillna(0)).round(1))
