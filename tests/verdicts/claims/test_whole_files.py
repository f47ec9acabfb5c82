"""Claims as users give them, through `xaudit.claims` and the command."""

from pathlib import Path

import numpy as np
from helpers import cli, risks, score
from hypothesis import given, settings
from hypothesis import strategies as st

import xaudit
from xaudit import InputError
from xaudit.reports.sections.claims import questions

PAPERS = Path(__file__).parents[3] / "examples/papers"


def judged(*claims, run=None, **test_set):
    return xaudit.claims({"test_set": test_set, "claim": list(claims)}, run).results.claims


def paper(name):
    return xaudit.claims(PAPERS / name / "claims.toml").results.claims


def test_a_mean_over_folds_need_not_be_a_whole_count():
    accuracy_by_fold = [21 / 21, 21 / 21, 21 / 21, 12 / 20, 11 / 20]
    claim = {"metric": "accuracy", "value": f"{np.mean(accuracy_by_fold):.4f}"}
    assert judged(claim, cases=103)[0].verdict == "impossible"
    assert judged(claim, cases=103, folds=5)[0].verdict == "consistent"


def test_the_papers_arithmetic():
    dgg = {(c.model, c.metric, c.where.get("class")): c for c in paper("dgg-xnet")}
    assert "43.5 of 50" in dgg["dgg-xnet", "recall", "normal"].reason
    assert "average 90.33%" in dgg["dgg-xnet", "accuracy", None].reason
    assert {c.verdict for c in dgg.values() if c.model != "dgg-xnet"} == {"consistent"}
    hybrid = [c for c in paper("densenet-hybrid") if c.stated in ("91.75%", "128")]
    assert [c.verdict for c in hybrid] == ["impossible"] * 4
    assert any("'logistic'" in c.reason and "'mobilenet'" in c.reason for c in paper("xai-bionet"))
    assert "impossible" not in {c.verdict for c in paper("hxai") + paper("fusion-ad")}


def test_against_a_run():
    run = score(risks())
    auroc = run.finding("auroc").value
    verdicts = judged(
        {"metric": "AUC", "value": f"{auroc:.3f}"},
        {"metric": "AUC", "value": f"{auroc + 0.01:.3f}"},
        {"metric": "AUC", "value": "0.99"},
        {"metric": "AUC", "value": "0.99", "dataset": "ADNI"},
        {"metric": "AUC", "value": "0.99", "protocol": "5-fold"},
        run=run,
    )
    assert [verdict.verdict for verdict in verdicts] == [
        "reproduced",
        "consistent",
        "contradicted",
        "not_checkable",
        "not_checkable",
    ]
    assert {verdict.observed.value for verdict in verdicts} == {auroc}


def test_a_run_is_read_for_the_stated_class_threshold_and_counts():
    table = risks()
    run = score(table)
    claim = {"metric": "sensitivity", "value": f"{run.finding('specificity').value:.3f}"}
    assert judged(claim, run=run, positive="0")[0].verdict == "reproduced"
    assert judged(claim, run=run, positive="1")[0].verdict == "contradicted"

    at_another_threshold = score(table, threshold=0.2)
    assert judged(claim, run=at_another_threshold, positive="0")[0].verdict == "not_checkable"

    swapped = {"0": int(table.y.sum()), "1": int((1 - table.y).sum())}
    assert judged(claim, run=run, counts=swapped)[0].verdict not in ("reproduced", "contradicted")


def test_the_command_fails_on_an_impossible_claim(tmp_path):
    done = cli("claims", PAPERS / "dgg-xnet/claims.toml", "--out", tmp_path / "out")
    assert done.exit_code == 1
    assert "Questions to put" in (tmp_path / "out/report.html").read_text()
    assert cli("verify", tmp_path / "out").exit_code == 0


def test_the_vendor_is_asked_about_each_model_and_about_an_overdrawn_class():
    asked = list(questions(xaudit.claims(PAPERS / "densenet-hybrid/claims.toml")))
    assert "128 test cases of ModerateDemented" in asked[0]
    assert sum("Which confusion matrix" in question for question in asked) == 4
    assert "".join(asked).count("91.75%") == 1


@settings(max_examples=200)
@given(
    st.text("0123456789.,%±<>/- e", max_size=8) | st.floats(),
    st.sampled_from(["accuracy", "f1", "auroc", "x"]),
)
def test_any_value_gets_a_verdict_or_a_clear_error(value, metric):
    try:
        (verdict,) = judged({"metric": metric, "value": value}, counts={"a": 7, "b": 5})
    except InputError as error:
        assert "claim.0" in str(error)  # noqa: PT017
    else:
        assert verdict.reason
