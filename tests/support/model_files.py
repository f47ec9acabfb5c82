"""What the tests of model files share: a table as a vendor has it, and an audit from its CSV."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_helpers import cohort_of

import xaudit
from xaudit.models.adapters import pickling
from xaudit.models.adapters.load import load_model
from xaudit.models.spec import ModelSpec


def patients(cases=120):
    """A table and its labels. No category's levels are in sorted order, and `age` is noise."""
    rng = np.random.default_rng(0)
    genotypes = ["e4", "e2", "e3"]
    sites = [30, 10, 20]
    table = pd.DataFrame(
        {
            "age": rng.normal(size=cases).round(2),
            "apoe": pd.Categorical(rng.choice(genotypes, cases), genotypes),
            "memory score": rng.normal(size=cases).round(2),
            "site": pd.Categorical(rng.choice(sites, cases), sites),
        }
    )
    risk = 2 * table["memory score"] + (table["apoe"] == "e4") * 2 - (table["site"] == 20) * 2
    return table, (risk > 0).to_numpy(int)


def as_in_a_csv(table):
    """Without its categories: text and numbers."""
    return pd.DataFrame({name: column.tolist() for name, column in table.items()})


def loaded(load, table, *, classes=("0", "1"), images=None, stated=None, **keys):
    """The Model for a cohort of these cases, as a Dask worker gets it, and the cohort's inputs."""
    labels = np.arange(len(table)) % len(classes)
    cohort = cohort_of(table, labels, classes=classes, images=images)
    spec = ModelSpec(load=load, classes=stated, **keys)
    model = load_model(spec, cohort, Path())
    return pickle.loads(pickling.dumps(model)), cohort.inputs


def scores_of(load, table, **keys):
    model, inputs = loaded(load, table, **keys)
    return model.predict(inputs)


def assert_audited_as_built(folder, load, table, labels, expected, *, data=None, **keys):
    """An audit from a CSV gives the `expected` probabilities, and finds what drives the label."""
    table.assign(label=labels).to_csv(folder / "patients.csv", index=False)
    spec = {
        "data": {"table": folder / "patients.csv", "label": "label", **(data or {})},
        "models": {"vendor": {"load": folder / load if isinstance(load, str) else load, **keys}},
        "evaluation": {"resamples": 200},
        "explanations": {"cases": 10, "costly": 4},
    }
    result = xaudit.run(spec, cache=False)

    predictions = result.tables["predictions"].sort_values("row")
    risks = predictions[f"p_{result.results.classes[1]}"].to_numpy()
    assert risks == pytest.approx(expected[:, 1], abs=1e-4)
    assert [finding for finding in result.findings if finding.status == "error"] == []
    importance = {
        feature: result.finding("importance", explainer="shap", feature=feature).value
        for feature in ("memory score", "age")
    }
    assert importance["memory score"] > importance["age"]
    return result
