import inspect

import pytest

import xaudit
from xaudit import InputError
from xaudit.engine.options import AuditOptions, Options, as_tables
from xaudit.engine.spec import Spec
from xaudit.evaluation.settings import Evaluation
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.faults import sound_model
from xaudit.models.spec import ModelSpec

TABLE = dementia_cohort(80)
SHARED = {"subject": "subject", "groups": ["age"]}


def score(**options):
    table = TABLE.assign(model=sound_model(TABLE))
    return xaudit.score(table, "model", label="diagnosis", **SHARED, **options)


def audit(**options):
    return xaudit.audit(sound_model, TABLE, "diagnosis", explainers=[], **SHARED, **options)


def keywords_of(function, options):
    return {*inspect.signature(function).parameters, *options.__annotations__}


def test_each_key_of_a_spec_is_a_keyword():
    assert set(Evaluation.model_fields) <= keywords_of(xaudit.score, Options)
    keys = {*Evaluation.model_fields, *ModelSpec.model_fields, *Spec.model_fields}
    assert keys - keywords_of(xaudit.audit, AuditOptions) == {"recipe", "load", "url", "models"}


@pytest.mark.parametrize(
    "options",
    [
        {"threshold": 0.3, "prevalence": 0.1, "resamples": 200, "seed": 3},
        {"evaluation": {"threshold": 0.3, "resamples": 200}, "smallest_group": 5},
        {"bands": {"age": [70]}, "pool": True, "missing": [-99]},
    ],
)
def test_score_and_audit_take_an_option_in_the_same_way(options):
    scored = score(**options)
    audited = audit(**options)
    assert scored.threshold_of("model") == audited.threshold_of("model")
    assert scored.manifest.spec["evaluation"] == audited.manifest.spec["evaluation"]
    assert [finding for finding in scored.findings if finding not in audited.findings] == []


def test_the_threshold_moves_the_decisions():
    is_ill = TABLE.diagnosis == 1
    expected = (sound_model(TABLE)[is_ill] >= 0.9).mean()
    assert audit(threshold=0.9, resamples=200).finding("recall").value == pytest.approx(expected)


@pytest.mark.parametrize("function", [score, audit])
def test_a_mistyped_or_doubled_option_is_refused(function):
    with pytest.raises(InputError, match="Did you mean 'threshold'"):
        function(treshold=0.3)
    with pytest.raises(InputError, match="given twice"):
        function(threshold=0.3, evaluation={"threshold": 0.4})


def test_the_keys_for_scans_are_keywords():
    spec, model = as_tables({"intensity": [0, 4095], "regions_in": "file"})
    assert spec["data"] == {"intensity": [0, 4095], "regions_in": "file"}
    assert not model
