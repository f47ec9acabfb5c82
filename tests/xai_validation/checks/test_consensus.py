import pytest
from helpers import audit
from made_up_explanations import run

from xaudit.evaluation.check import NotApplicable
from xaudit.evaluation.targets import ModelsOnCohort
from xaudit.fixtures.dementia import SIGNAL, dementia_cohort
from xaudit.record.finding import Finding
from xaudit.xai_validation.checks.consensus import tree_consensus


def ranking(model, features, explainer="tree-importance"):
    return [
        Finding(
            metric="importance",
            model=model,
            where={"explainer": explainer, "feature": feature},
            value=-rank,
        )
        for rank, feature in enumerate(features)
    ]


def test_a_feature_that_the_models_dispute_has_a_wide_range():
    findings = ranking("one", "abc") + ranking("two", "bca") + ranking("three", "cab", "shap")
    outputs = run(tree_consensus, ModelsOnCohort({}, findings=findings))
    ranks = [(rank.where["feature"], rank.low, rank.value, rank.high) for rank in outputs]
    assert ranks == [("b", 1, 1.5, 2), ("a", 1, 2, 3), ("c", 2, 2.5, 3)]
    assert outputs[0].control == 2


def test_one_model_makes_no_consensus():
    with pytest.raises(NotApplicable):
        run(tree_consensus, ModelsOnCohort({}, findings=ranking("one", "abc")))


def test_trees_reach_a_consensus_and_rules_find_the_planted_lift():
    table = dementia_cohort(800)
    result = audit(
        {"a": "xgboost", "b": "random-forest"},
        table,
        explainers=["tree-importance"],
        evaluation={"rules": True},
    )
    first_three = result.select("consensus_rank", feature=...)[:3]
    assert {finding.where["feature"] for finding in first_three} <= set(SIGNAL)

    among_carriers = table.diagnosis[table.apoe4_alleles == 2].mean()
    planted = result.finding("lift", rule="apoe4_alleles = 2", class_="1")
    assert planted.value == pytest.approx(among_carriers / table.diagnosis.mean())
    assert planted.low > 1
    unrelated = result.finding("lift", rule="sex = male", class_="1")
    assert unrelated.low < 1 < unrelated.high
