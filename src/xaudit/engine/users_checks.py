"""The checks that a spec names become `Check`s like xaudit's own."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from xaudit.engine.spec import ScoreSpec, Spec
from xaudit.errors import InputError, ModelError
from xaudit.evaluation.check import Check, CheckFunction, function_name
from xaudit.evaluation.predictions import Sample
from xaudit.models.importing import import_object
from xaudit.record.finding import Finding, Flag
from xaudit.xai_validation.explained import CaseScores, Explained


def named_checks(spec: ScoreSpec) -> dict[type, list[Any]]:
    """Functions and import paths, by what a bare function is given in their table of the spec."""
    named: dict[type, list[Any]] = {Sample: spec.evaluation.checks}
    if isinstance(spec, Spec):
        named[Explained] = spec.explanations.checks
    return named


def resolve_checks(spec: ScoreSpec) -> list[Check]:
    """The user's checks, imported, and each set to work on a copy of its target."""
    checks = []
    for target_type, entries in named_checks(spec).items():
        for entry in entries:
            check = _as_check(entry, target_type)
            checks.append(replace(check, function=partial(_on_a_copy, check.function)))
    return checks


def _as_check(entry: Any, target_type: type) -> Check:
    given = import_object(entry) if isinstance(entry, str) else entry
    if not callable(given):
        raise InputError(
            f"Each of `checks` is a function (target, settings, seed), but {entry!r} is none."
        )
    if not isinstance(given, Check):
        return Check(given, name=function_name(given), of=target_type, declared=False)
    if given.of not in (Sample, Explained):
        raise InputError(
            f"The check '{given.name}' must be of `xaudit.Sample` or of `xaudit.Explained`."
        )
    return given


def _on_a_copy(
    function: CheckFunction, target: Sample | Explained, settings: Any, seed: int
) -> Iterator[Finding | Flag | CaseScores]:
    """A check may alter the predictions, inputs or attributions, and later ones must not see it."""
    if isinstance(target, Sample):
        target = _copy_of(target)
    else:
        attributions = [
            replace(attribution, values=attribution.values.copy())
            for attribution in target.attributions
        ]
        batches = [batch.with_cases(batch.cases.copy()) for batch in target.batches]
        target = replace(
            target, sample=_copy_of(target.sample), batches=batches, attributions=attributions
        )
    for output in function(target, settings, seed):
        is_scores = isinstance(output, CaseScores) and isinstance(target, Explained)
        if not (is_scores or isinstance(output, Finding | Flag)):
            raise ModelError("a check must yield only Findings and Flags")
        if isinstance(output, CaseScores) and np.isinf(output.values).any():
            raise ModelError("a case's score is infinite; use NaN to leave a case out")
        yield output


def _copy_of(sample: Sample) -> Sample:
    weights = replace(sample.weights, units=sample.weights.units.copy())
    return Sample(deepcopy(sample.predictions), weights)
