import numpy as np
import pytest
from helpers import audit, outcome
from made_up_explanations import SLOPES, explained_table, normal_table, run, true_terms
from scipy.special import expit

from xaudit.evaluation.intervals import Undefined
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import SIGNAL
from xaudit.xai_validation.checks.table_faithfulness import table_faithfulness

FAULTY = [faults.misaligned_explainer, faults.wrong_class_explainer, faults.wrong_patient_explainer]


def faithfulness(explainer, **options):
    return run(table_faithfulness, explained_table(explainer, **options)).finding("faithfulness")


def test_explaining_the_wrong_class_reverses_the_score():
    right = faithfulness(true_terms)
    wrong = faithfulness(lambda batch: -true_terms(batch))
    assert right.low > 0.3
    assert wrong.value == pytest.approx(-right.value)


def test_halved_logits_score_the_same():
    halved = faithfulness(true_terms, model=lambda table: expit(table.to_numpy() @ SLOPES / 2))
    assert halved.value == pytest.approx(faithfulness(true_terms).value)


def test_one_ranking_for_all_gains_nothing_over_its_rival():
    outputs = run(table_faithfulness, explained_table(np.tile(SLOPES, (40, 1))))
    assert outputs.finding("faithfulness").low > 0
    assert outputs.finding("faithfulness_gain").value == 0


def test_a_constant_model_and_a_single_feature_are_undefined():
    with pytest.raises(Undefined, match="does not change"):
        faithfulness(true_terms, model=lambda table: np.full(len(table), 0.9))
    with pytest.raises(Undefined, match="single feature"):
        faithfulness(np.ones((40, 1)), table=normal_table(40, 1), model=expit)


def test_shap_ranks_the_signal_first_and_holds_up():
    result = audit(faults.sound_model, explanations={"cases": 300})
    ranked = result.select("importance", explainer="shap", feature=...)
    assert {finding.where["feature"] for finding in ranked[:5]} == set(SIGNAL)
    assert outcome(result, "Explanations") == "holds"
    assert result.finding("mdmc_gain", explainer="shap").low > 0.05


@pytest.mark.parametrize("explainer", FAULTY)
def test_a_faulty_explainer_fails(explainer):
    result = audit(faults.sound_model, explainers=[explainer], explanations={"cases": 300})
    assert outcome(result, "Explanations") == "fails"


def test_constant_attributions_score_as_chance():
    def constant(model, inputs, targets):
        return np.ones(inputs.shape)

    finding = audit(faults.sound_model, explainers=[constant]).finding(
        "faithfulness", explainer=...
    )
    assert finding.low < 0 < finding.high
