"""Audit a file of predictions, with no model at hand."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats
from xaudit.data.build_cohort import build_cohort
from xaudit.data.cohort import MAIN, Cohort
from xaudit.data.screening import refuse_as_scores
from xaudit.data.tables.classes import find_class
from xaudit.data.tables.table import Table
from xaudit.engine.assemble import assemble
from xaudit.engine.check_predictions import as_judged, check_predictions
from xaudit.engine.inputs.input_file import Inputs, Places
from xaudit.engine.inputs.listing import named_files
from xaudit.engine.inputs.modules import module_files
from xaudit.engine.manifest import make_manifest
from xaudit.engine.options import as_tables
from xaudit.engine.progress import Progress
from xaudit.engine.registry import Registry
from xaudit.engine.run_checks import Runner
from xaudit.engine.score_columns import ScoreColumns
from xaudit.engine.spec import ScoreSpec, validated
from xaudit.engine.users_checks import resolve_checks
from xaudit.errors import InputError, listing
from xaudit.evaluation.predictions import predictions_for
from xaudit.evaluation.targets import ModelsOnCohort
from xaudit.record.record import ModelInfo, Record

_SUM_TOLERANCE = 0.02  # files hold rounded probabilities
_FEWEST_DECIMALS = 2  # to which they may be rounded, however many classes there are


def score_spec(columns: ScoreColumns, positive: Any, options: Mapping[str, Any]) -> ScoreSpec:
    """The spec that the arguments of `xaudit.score` amount to."""
    spec, _ = as_tables(options)
    spec["data"] |= {
        "table": columns.table,
        "label": columns.label,
        "positive": positive,
        "subject": columns.subject,
        "groups": columns.groups,
        "features": [*columns.models, *columns.by_class.values()],
    }
    return validated(ScoreSpec, spec)


def audit_scores(spec: ScoreSpec, columns: ScoreColumns, progress: Progress | None) -> Record:
    registry = Registry.of(spec, resolve_checks(spec))
    registry.require_gate_can_be_judged(spec)
    cohort, scores = _read(spec, columns)

    settings = spec.evaluation
    runner = Runner(registry, spec.seed, progress)
    cases = np.arange(len(cohort))
    folds = np.zeros_like(cases)
    judged = {}
    for name, own_scores in scores.items():
        predictions = predictions_for(cohort, cases, own_scores, folds, settings.threshold)
        check_predictions(runner.about(model=name, cohort=MAIN), cohort, predictions, settings)
        judged[name] = as_judged(predictions, settings)
    runner.about(cohort=MAIN).run(ModelsOnCohort(judged), settings)
    runner.run(cohort, settings)

    files = [*named_files(spec, Places(), run_users_code=True), *module_files(spec, Places())]
    info = ModelInfo(kind="scores", description="predictions supplied", protocol="scored as given")
    return assemble(
        cohort=cohort,
        models=dict.fromkeys(scores, info),
        registry=registry,
        gathered=runner.gathered,
        manifest=make_manifest(spec, spec.seed, Inputs(files).digests()),
        acknowledged={},
    )


def _read(spec: ScoreSpec, columns: ScoreColumns) -> tuple[Cohort, dict[str, Floats]]:
    """The cohort and, for each model, its scores as cases × classes."""
    table = Table(spec.data)
    by_class = columns.by_class
    distinct = set(map(table.find, by_class.values()))
    if not columns.models and len(distinct) < max(2, len(by_class)):
        raise InputError("`proba` needs a different column for each of two or more classes.")
    numbers = {name: table.numbers(name).astype(float) for name in spec.data.features or []}
    refuse_as_scores(spec.data, table)
    floor = spec.evaluation.privacy_floor
    cohort = build_cohort(spec.data, table, classes=list(by_class), privacy_floor=floor)
    if columns.models and len(cohort.classes) > 2:
        raise InputError(
            f"A score needs two classes, but '{spec.data.label}' holds {listing(cohort.classes)}. "
            "Give each class's probability with `proba`."
        )

    positions = cohort.rows - 1
    is_case = pd.Series(table.frame.index.isin(positions))
    for name, column in numbers.items():
        absent = column.isna() & is_case
        if absent.any():
            table.refuse(name, absent, "is no score. Fill it in, or remove the row.")

    scores = {}
    for name in columns.models:
        positive = numbers[name].to_numpy()[positions]
        scores[table.find(name)] = np.column_stack([1 - positive, positive])
    if by_class:
        names = [by_class[str(find_class(name, by_class))] for name in cohort.classes]
        probabilities = pd.DataFrame({name: numbers[name] for name in names})
        _require_probabilities(table, probabilities[is_case])
        scores["model"] = np.ascontiguousarray(probabilities.to_numpy()[positions])
    # Scores are not part of the cohort, so that two files on the same cases share a digest.
    return replace(cohort, table=cohort.table[[]], identifiers={}), scores


def _require_probabilities(table: Table, columns: pd.DataFrame) -> None:
    for name, column in columns.items():
        outside = ~column.between(0, 1)
        if outside.any():
            table.refuse(name, outside, "is not a probability. Give values from 0 to 1.")
    unbalanced = (columns.sum(axis=1) - 1).abs() > _sum_tolerance(columns.to_numpy())
    if unbalanced.any():
        problem = "and the other classes' probabilities do not sum to 1. Is a class left out?"
        table.refuse(columns.columns[0], unbalanced, problem)
    # Rounding moves a sum either way, but a class that is left out only lowers it.
    if 1 - columns.sum(axis=1).mean() > _SUM_TOLERANCE:
        raise InputError(
            f"{table.name}: the probabilities sum to less than 1. Is a class left out?"
        )


def _sum_tolerance(probabilities: Floats) -> float:
    """Each class's probability can be off by half of its last digit."""
    classes = probabilities.shape[1]
    is_rounded = np.allclose(probabilities, probabilities.round(_FEWEST_DECIMALS), atol=1e-6)
    decimals = _FEWEST_DECIMALS if is_rounded else _FEWEST_DECIMALS + 1
    return max(_SUM_TOLERANCE, classes * 0.5 * 10**-decimals) + 1e-6
