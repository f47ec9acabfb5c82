import numpy as np
import pandas as pd
import pytest
from made_up_records import finding, model, record
from scipy import stats

from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.verdicts.gate.pairing import change, has_only_scores, pairing_units

SHAP = {"explainer": "shap"}
OWNER = {"model": "a", "cohort": "main"}
STABILITY = finding("stability", where=SHAP)


def explained(values, subjects=None, findings=(STABILITY,), seed=0):
    """Beside the scores asked for are those of another model, cohort, explainer and measure."""
    subjects = np.arange(len(values)) if subjects is None else subjects
    columns = OWNER | SHAP | {"metric": "stability", "subject": subjects, "value": values}
    rows = pd.DataFrame(columns)
    decoys = [rows.assign(value=9.0, **{key: "other"}) for key in [*OWNER, *SHAP, "metric"]]
    tables = {"explanation_scores": pd.concat([rows, *decoys])}
    return record(*findings, models={"a": model("shap")}, tables=tables, seed=seed)


def predicted(labels, scores, subjects=None, classes=("no", "yes"), findings=(), **evaluation):
    cases = np.arange(len(labels))
    subjects = cases if subjects is None else subjects
    columns = {"label": labels, "subject": subjects, "case": cases, "row": cases, "fold": 1}
    rows = pd.DataFrame(OWNER | columns | scores)
    spec = {"evaluation": {"threshold": None, "pool": False} | evaluation}
    return record(*findings, tables={"predictions": rows}, classes=list(classes), spec=spec)


def test_findings_without_cases_are_compared_as_independent():
    # The arms are those of the right triangles 3, 4, 5 and 5, 12, 13.
    now = finding("ece", 20, 17, 25)
    before = finding("ece", 10, -2, 14)
    assert change(record(), record(), now, before) == pytest.approx((10, 5, 23))


@pytest.mark.parametrize(
    "about",
    [
        finding("stability", where=SHAP | {"group": "sex"}),
        finding("mdmc", where=SHAP),
        finding("auroc"),
    ],
)
def test_what_the_tables_do_not_hold_is_unpaired(about):
    run = explained([0.5, 0.5])
    assert change(run, run, about.replace(value=1, low=1, high=1), about) == (0.5, 0.5, 0.5)


def test_so_is_what_only_one_run_holds_and_a_subgroups_metric():
    now = STABILITY.replace(value=1, low=1, high=1)
    assert change(explained([0, 0]), record(), now, STABILITY) == (0.5, 0.5, 0.5)
    run = predicted([0, 1], {"p_yes": [0, 1]})
    where = {"group": "sex"}
    assert change(run, run, finding("brier", 1, where=where), finding("brier", 0, where=where)) == (
        1,
        1,
        1,
    )


def test_two_checks_that_give_one_finding_are_unpaired():
    now = STABILITY.replace(value=1, low=1, high=1)
    twins = explained([0, 0], findings=[now, now])
    assert change(twins, twins, now, STABILITY).value == 0.5
    changes = [{"metric": "iou"}, {"model": "b"}, {"cohort": "other"}, {"where": {}}]
    unlike = explained([0, 0], findings=[now, *(now.replace(**change) for change in changes)])
    assert change(unlike, unlike, now, STABILITY).value == 0


def test_scores_are_paired_by_subject_in_any_order():
    scores = np.array([0, 0.25, 0.5, 1])
    run = explained(scores[::-1] + 0.125, subjects=[3, 2, 1, 0])
    assert change(run, explained(scores), STABILITY, STABILITY) == pytest.approx((0.125,) * 3)


def test_the_interval_agrees_with_a_paired_t_test_of_the_subjects_means():
    rng = np.random.default_rng(0)
    subjects = np.arange(200).repeat(2)
    before = rng.normal(size=400)
    now = before + rng.normal(-0.1, 0.2, 200).repeat(2)
    run = explained(now, subjects)
    baseline = explained(before, subjects)
    expected = stats.ttest_1samp((now - before)[::2], 0).confidence_interval()
    value, low, high = change(run, baseline, STABILITY, STABILITY)
    assert value == pytest.approx(np.mean(now - before))
    assert (low, high) == pytest.approx(tuple(expected), abs=0.002)


def test_the_interval_rests_on_2000_resamples_under_the_runs_seed():
    gains = np.array([0, 0.25, 0.5, 1])
    weights = bootstrap(np.arange(4), 2000, seed=7).matrix[:, 1:]
    margin = stats.t.ppf(0.975, 3) * np.std(gains @ weights / 4, ddof=1)
    run = explained(gains, seed=7)
    difference = change(run, explained(0 * gains), STABILITY, STABILITY)
    assert difference == pytest.approx((0.4375, 0.4375 - margin, 0.4375 + margin), rel=1e-9)


def test_other_subjects_cannot_be_paired():
    with pytest.raises(Undefined, match="the two runs scored different cases"):
        change(explained([0, 1], [0, 1]), explained([0, 1], [0, 2]), STABILITY, STABILITY)


def test_a_metric_is_computed_again_from_the_predictions():
    run = predicted([0, 1], {"p_yes": [0.5, 0.75]})
    baseline = predicted([0, 1], {"p_yes": [0, 1]})
    brier = finding("brier")
    assert change(run, baseline, brier, brier).value == pytest.approx((0.5**2 + 0.25**2) / 2)
    # Log loss reads the negative class's probability too.
    loss = finding("log_loss")
    assert change(run, baseline, loss, loss).value == pytest.approx(-np.log(0.5 * 0.75) / 2)


def test_decisions_are_made_at_the_runs_threshold():
    run = predicted([1, 1, 0, 0], {"p_yes": [0.3, 0.1, 0.1, 0.1]}, threshold=0.2)
    baseline = predicted([1, 1, 0, 0], {"p_yes": [0.9, 0.9, 0.1, 0.1]}, threshold=0.2)
    recall = finding("recall")
    assert change(run, baseline, recall, recall).value == -0.5


@pytest.mark.parametrize(
    ("where", "expected"), [({"class": "2"}, -1), ({"class": 1}, 0), ({}, -1 / 3)]
)
def test_a_metric_of_one_class_among_three(where, expected):
    def calling(calls):
        scores = {f"p_{name}": np.equal(calls, name).astype(float) for name in range(3)}
        return predicted([0, 1, 2] * 10, scores, classes="012")

    recall = finding("recall", where=where)
    difference = change(calling([0, 1, 1] * 10), calling([0, 1, 2] * 10), recall, recall)
    assert difference == pytest.approx((expected,) * 3)


@pytest.mark.parametrize(("pool", "expected"), [(False, 0.5), (True, 0.25)])
def test_predictions_are_pooled_where_the_spec_asks(pool, expected):
    keys = {"subjects": [0, 0, 1, 1], "pool": pool}
    run = predicted([0, 0, 1, 1], {"p_yes": [0, 1, 0, 1]}, **keys)
    baseline = predicted([0, 0, 1, 1], {"p_yes": [0, 0, 1, 1]}, **keys)
    assert change(run, baseline, finding("brier"), finding("brier")).value == expected


def test_only_a_file_without_subjects_is_paired_by_row():
    rows = pd.DataFrame({"row": [7], "subject": [3]})
    anonymous = {"data": {"subject": None}}
    assert pairing_units(record(spec=anonymous), rows).tolist() == [7]
    assert pairing_units(record(), rows).tolist() == [3]
    assert pairing_units(record(spec=anonymous, models={"a": model()}), rows).tolist() == [3]
    assert not has_only_scores(record(models={"a": model(), "b": model(kind="scores")}))
