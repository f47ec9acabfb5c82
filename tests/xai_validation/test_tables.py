"""Checks of explanations, against a known truth and planted faults."""

import numpy as np
import pytest
from helpers import audit, outcome

from xaudit.fixtures import faults
from xaudit.fixtures.dementia import SIGNAL, dementia_cohort
from xaudit.xai_validation.checks.faithfulness import relevance_gain

FAULTY = [faults.misaligned_explainer, faults.wrong_class_explainer, faults.wrong_patient_explainer]


@pytest.fixture(scope="module")
def sound():
    return audit(faults.sound_model, explanations={"cases": 300})


def test_shap_ranks_the_signal_first_and_holds_up(sound):
    ranked = sound.select("importance", explainer="shap", feature=...)
    assert {each.where["feature"] for each in ranked[:5]} == set(SIGNAL)
    assert outcome(sound, "Explanations") == "holds"
    assert sound.finding("mdmc_gain", explainer="shap").low > 0.05


@pytest.mark.parametrize("explainer", FAULTY)
def test_a_faulty_explainer_fails(explainer):
    result = audit(faults.sound_model, explainers=[explainer], explanations={"cases": 300})
    assert outcome(result, "Explanations") == "fails"


def test_constant_attributions_score_as_chance():
    result = audit(faults.sound_model, explainers=[lambda model, x, y: np.ones(x.shape)])
    found = result.finding("faithfulness", explainer=...)
    assert found.low < 0 < found.high


def test_relevance_gain_by_hand():
    most, least = np.array([[4.0, 0, 0]]), np.array([[4.0, 4, 0]])
    assert relevance_gain(most, least, np.array([0, 0.5, 1])) == pytest.approx([0.5])


def test_refitting_sees_that_a_copied_feature_is_replaceable():
    table = dementia_cohort(600)[["subject", "diagnosis", "memory_score", "bmi"]]
    table["copy"] = table.memory_score
    result = audit("logistic", table, explanations={"refit": True, "top": 2})
    one, both = (result.finding("mdmc_refit", explainer="shap", k=k).value for k in (1, 2))
    assert abs(one) < 0.01 and both > 0.15


def test_an_explainer_that_crashes_is_an_error_that_quotes_no_data():
    def broken(model, inputs, targets):
        raise ValueError("patient S000001")

    result = audit(faults.sound_model, explainers=[broken])
    assert result.crashed and outcome(result, "Explanations") == "unknown"
    assert "S000001" not in result.results.model_dump_json()
