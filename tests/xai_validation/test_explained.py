from dataclasses import replace

import numpy as np
import pytest
from helpers import audit
from made_up_explanations import (
    chosen_of,
    explain,
    explained_table,
    linear_model,
    normal_table,
    table_cohort,
    true_terms,
)

from xaudit.data.splits import Fold
from xaudit.errors import ModelError
from xaudit.evaluation.protocols.trial import Trainer
from xaudit.fixtures import faults
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.models.spec import ModelSpec
from xaudit.xai_validation.explained import background_of
from xaudit.xai_validation.settings import Explanations


@pytest.mark.parametrize(("wanted", "drawn"), [(8, 8), (100, 20)])
def test_a_background_is_drawn_from_the_training_fold_alone(wanted, drawn):
    cohort = table_cohort(normal_table(40))
    fold = Fold(train=np.arange(20, 40), test=np.arange(16), tune=np.arange(16, 20))
    fit = Trainer(ModelSpec(recipe="logistic"), tuning_folds=2, seed=0)(cohort, fold)
    background = background_of(fit, Explanations(background_rows=wanted), seed=0, fold=0)
    assert len(set(background.x0)) == drawn
    assert set(background.x0) <= set(cohort.table.x0[20:])


def test_no_background_of_an_audit_holds_a_subject_of_its_test_fold():
    table = dementia_cohort(30, visits=2)[["subject", "diagnosis", "age", "memory_score"]]
    result = audit("logistic", table, protocol={"folds": 3}, explanations={"background_rows": 15})
    backgrounds = result.tables["backgrounds"]
    tested = result.tables["folds"].query("part == 'test'")
    subject_of_case = tested.set_index("case").subject
    assert backgrounds.groupby("fold").size().to_dict() == {1: 15, 2: 15, 3: 15}
    for fold, rows in backgrounds.groupby("fold"):
        in_background = set(subject_of_case[rows.background])
        assert in_background.isdisjoint(tested.subject[tested.fold == fold])


def test_values_inputs_and_sample_stay_in_step_over_folds_and_in_a_smaller_sample():
    table = normal_table(30)
    chosen = chosen_of(table_cohort(table), linear_model, linear_model, linear_model, cases=20)
    explained = explain(chosen, lambda batch: 2 * batch.cases.to_numpy())
    for target, size in [(explained, 20), (explained.few(7, seed=0), 7)]:
        expected = table.to_numpy()[target.sample.predictions.cases]
        assert len(target) == size
        assert np.array_equal(target.inputs, expected)
        assert np.array_equal(target.values, 2 * expected)


def test_the_predicted_class_is_explained_and_never_the_label():
    table = normal_table()
    (batch,) = chosen_of(table_cohort(table), linear_model).batches
    assert np.array_equal(batch.targets == 1, linear_model(table) >= 0.5)


def test_a_case_without_a_score_is_left_out_of_the_mean():
    explained = explained_table(true_terms, normal_table(4), subjects=[0, 0, 1, 2])
    finding = explained.scores("made_up", [1, 2, 6, np.nan]).finding({"k": 2})
    assert (finding.value, finding.cases, finding.subjects) == (3, 3, 2)
    assert finding.where == {"explainer": "made up", "k": 2}
    assert explained.scores("made_up", [np.nan] * 4).finding().status == "undefined"


@pytest.mark.parametrize("values", [0.5, [1, 2, 3], np.ones((4, 4)), np.ones((4, 1))])
def test_scores_are_refused_unless_there_is_one_for_each_case(values):
    explained = explained_table(true_terms, normal_table(4))
    with pytest.raises(ModelError, match="one value for each of the 4 explained cases"):
        explained.scores("made_up", values)


def test_scores_that_are_not_numbers_are_refused_without_quoting_them():
    explained = explained_table(true_terms, normal_table(4))
    with pytest.raises(ModelError) as refusal:
        explained.scores("made_up", ["S001"] * 4)
    assert refusal.value.problem == "the scores of 'made_up' are not numbers (ValueError)"


def test_a_users_check_with_too_few_scores_is_an_error_that_says_so():
    def by_feature(explained, settings, seed):
        yield explained.scores("size", explained.values.mean(axis=0)).finding()

    result = audit(
        faults.sound_model,
        dementia_cohort(30),
        explainers=[faults.sound_explainer],
        explanations={"checks": [by_feature], "background_rows": 1},
    )
    (error,) = (finding for finding in result.findings if finding.status == "error")
    assert "one value for each of the 30 explained cases" in error.reason


def test_only_the_main_cohort_has_data_rows():
    cohort = table_cohort(normal_table(4))
    sources = cohort.sources.add_categories("other")
    sources[2:] = "other"
    (batch,) = chosen_of(replace(cohort, sources=sources), linear_model).batches
    assert batch.rows.tolist() == [1, 2, 0, 0]
