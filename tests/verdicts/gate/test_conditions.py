import pandas as pd
import pytest
from made_up_records import cohort, model, record

from xaudit.verdicts.gate.conditions import differences

FITTED = {"models": {"a": model()}}
CASES = "the cases of 'main' (their values, labels, images or subjects) differ"


def file_of(subjects, labels, subject="id"):
    cases = pd.DataFrame({"row": range(len(labels)), "subject": subjects, "label": labels})
    return record(tables={"cases": cases}, spec={"data": {"subject": subject}})


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        ({"models": ["a"]}, "the kind of run is predictions, but models in the baseline"),
        ({"seed": 1}, "`seed` is 1, but 0 in the baseline"),
        (
            {"cohorts": ["main", "extra"]},
            "the list of cohorts is ['extra', 'main'], but ['main'] in the baseline",
        ),
        (
            {"classes": ["yes", "no"]},
            "the list of classes is ['yes', 'no'], but ['no', 'yes'] in the baseline",
        ),
        ({"features": ["b", "a"]}, "the list of features is ['a', 'b'], but [] in the baseline"),
        (
            {"cohorts": {"main": cohort(cases=99)}},
            "the number of cases in 'main' is 99, but 100 in the baseline",
        ),
        ({"cohorts": {"main": cohort(region_digest="new")}}, "the regions of 'main' differ"),
        ({"cohorts": {"main": cohort(digest="new")}}, CASES),
        (
            {"models": {"a": model(protocol="5-fold")}},
            "the protocol of 'a' is 5-fold, but  in the baseline",
        ),
        ({"models": {"a": model(background_digest="new")}}, "the background rows of 'a' differ"),
    ],
)
def test_each_condition_is_named(changed, reason):
    assert list(differences(record(**FITTED | changed), record(**FITTED))) == [reason]


@pytest.mark.parametrize("table", ["protocol", "evaluation", "explanations"])
def test_a_setting_that_moves_figures_differs(table):
    run, baseline = (record(spec={table: {"same": 0, "cases": cases}}) for cases in (1, 2))
    assert list(differences(run, baseline)) == [f"`{table}.cases` is 1, but 2 in the baseline"]


def test_settings_that_move_no_figure_may_differ():
    keys = ["resamples", "checks", "rules", "subgroups", "refit", "prevalence"]
    keys += ["meaningful_difference", "shap_error"]
    run, baseline = (record(spec={"evaluation": dict.fromkeys(keys, value)}) for value in (1, 2))
    assert list(differences(run, baseline)) == []


def test_a_model_that_only_one_run_has_is_left_to_the_rules():
    assert list(differences(record(models=["a", "b"]), record(models=["a", "c"]))) == []


def test_files_of_predictions_need_the_same_subjects_and_labels_in_any_order():
    baseline = file_of([0, 0, 1], [0, 1, 1])
    differ = ["the subjects or their labels differ"]
    assert list(differences(file_of([1, 0, 0], [1, 1, 0]), baseline)) == []
    assert list(differences(file_of([0, 0, 1], [1, 1, 0]), baseline)) == differ
    assert list(differences(file_of([0, 1, 1], [0, 1, 1]), baseline)) == differ
    assert list(differences(record(cohorts={"main": cohort(digest="new")}), record())) == []


def test_without_subjects_they_need_the_same_rows():
    baseline = file_of([0, 1], [0, 1], subject=None)
    assert list(differences(file_of([1, 0], [0, 1], subject=None), baseline)) == []
    assert len(list(differences(file_of([1, 0], [1, 0], subject=None), baseline))) == 1
