"""Small records made by hand, for the tests of the gate and the summary."""

from functools import partial

import pandas as pd

from xaudit.record.finding import Finding, Flag
from xaudit.record.measures.catalogue import catalogue
from xaudit.record.record import (
    CheckInfo,
    CheckRun,
    CohortInfo,
    Manifest,
    ModelInfo,
    Record,
    Results,
)
from xaudit.verdicts.gate.gate import gate

CRASH = "crashed (ValueError)"


def finding(metric, value=0.5, low=None, high=None, model="a", cohort="main", **fields):
    """Without `low` and `high`, its interval is the value alone."""
    return Finding(
        metric=metric,
        value=value,
        low=value if low is None else low,
        high=value if high is None else high,
        model=model,
        cohort=cohort,
        **fields,
    )


def failed(metric, reason=CRASH, status="error", model="a", cohort="main", **fields):
    return Finding(
        metric=metric, status=status, reason=reason, model=model, cohort=cohort, **fields
    )


def flag(kind, message="It is raised.", severity="high", **fields):
    return Flag(kind=kind, severity=severity, message=message, **fields)


def ran(status="ok", reason=None, model=None, cohort=None, **where):
    return CheckRun(status=status, reason=reason, model=model, cohort=cohort, where=where)


def check(*runs, **declaration):
    return CheckInfo(name="check", runs=list(runs), **declaration)


def model(*explainers, kind="fitted", **fields):
    described = dict.fromkeys(explainers, "")
    return ModelInfo(kind=kind, description="", explainers=described, **{"protocol": ""} | fields)


def cohort(**fields):
    sizes = {"cases": 100, "subjects": 100, "class_cases": {}, "unlabelled_rows": 0}
    return CohortInfo(**sizes | {"missing_cells": 0, "digest": "same"} | fields)


def record(
    *findings,
    models=("a",),
    cohorts=("main",),
    rules=(),
    settings=None,
    measures=(),
    floors=(),
    spec=None,
    tables=None,
    seed=0,
    **results,
):
    """Models that are given by name alone are files of predictions, with no cases kept."""
    if not isinstance(models, dict):
        models = {name: model(kind="scores") for name in models}
    if not isinstance(cohorts, dict):
        cohorts = {name: cohort() for name in cohorts}
    reported = {finding.metric for finding in findings}
    known = [measure for name, measure in catalogue().items() if name in reported]
    whole_spec = {
        "data": {"subject": "id"},
        "evaluation": {"threshold": None, "pool": False},
        "gate": {"rule": list(rules)} | (settings or {}),
    }
    empty_tables = {
        "cases": pd.DataFrame({"row": [1], "subject": [0], "label": [0]}),
        "predictions": pd.DataFrame({"model": [], "cohort": []}),
    }
    return Record(
        Results(
            models=models,
            cohorts=cohorts,
            findings=list(findings),
            measures=[*known, *measures],
            **{"classes": ["no", "yes"]} | results,
        ),
        Manifest(
            created="",
            seed=seed,
            spec=whole_spec | (spec or {}),
            inputs={},
            versions={},
            hardware={},
            floors=list(floors),
        ),
        empty_tables | (tables or {}),
    )


def lines(run, baseline=None, *, asked=True):
    """The gate's checks of the spec's own rules, or of the defaults, by name."""
    checks = [check for check in gate(run, baseline).checks if check.asked is asked]
    by_name = {check.name: (check.outcome, check.detail) for check in checks}
    assert len(by_name) == len(checks)
    return by_name


def outcomes(run, baseline=None, *, asked=True):
    return {name: line[0] for name, line in lines(run, baseline, asked=asked).items()}


def judged(criterion, *findings):
    """The outcome and text of each judgement."""
    select = partial(record(*findings).select, model="a", cohort="main")
    return [(judgement.outcome, judgement.text) for judgement in criterion.judge(select)]
