"""Claims and runs made by hand, for the tests of verdicts on claims."""

import pandas as pd

from xaudit.record.finding import Finding
from xaudit.record.record import CohortInfo, Manifest, ModelInfo, Record, Results
from xaudit.verdicts.claims.arithmetic import Table
from xaudit.verdicts.claims.stated import Claim, StatedSet


def claim(metric, value, of_class=None, **keys):
    return Claim(metric=metric, value=value, **{"class": of_class}, **keys)


def table(*claims, **test_set):
    return Table(dict(enumerate(claims)), StatedSet(**test_set))


def finding(metric="auroc", value=0.75, **keys):
    return Finding(metric=metric, value=value, **{"model": "net", "cohort": "main"} | keys)


def run_with(
    *findings,
    classes=("no", "yes"),
    models=("net",),
    kind="scores",
    protocol="5-fold, split by subject",
    threshold=None,
    data=None,
):
    """Cohort `main` has 600 + 400 cases in folds of 100 and 900; `other` has 30 + 20 in one."""

    def cohort(negatives, positives):
        return CohortInfo(
            cases=negatives + positives,
            subjects=negatives + positives,
            class_cases={"no": negatives, "yes": positives},
            unlabelled_rows=0,
            missing_cells=0,
            digest="",
        )

    results = Results(
        classes=list(classes),
        cohorts={"main": cohort(600, 400), "other": cohort(30, 20)},
        models={name: ModelInfo(kind=kind, description="", protocol=protocol) for name in models},
        findings=list(findings),
    )
    spec = {"data": data or {"table": "visits.csv"}, "evaluation": {"threshold": threshold}}
    manifest = Manifest(created="", seed=0, spec=spec, inputs={}, versions={}, hardware={})
    predictions = pd.DataFrame(
        {
            "model": "net",
            "cohort": ["main"] * 1000 + ["other"] * 50,
            "fold": [0] * 100 + [1] * 900 + [0] * 50,
        }
    )
    return Record(results, manifest, {"predictions": predictions})
