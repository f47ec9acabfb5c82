from report_helpers import record

from xaudit.record.record import CheckInfo, CheckRun
from xaudit.reports.sections.checks_run import checks_run


def run(status="ok", reason=None, model="m", cohort="main", **where):
    return CheckRun(status=status, reason=reason, model=model, cohort=cohort, where=where)


def table(**runs_by_check):
    checks = [CheckInfo(name=name, runs=runs) for name, runs in runs_by_check.items()]
    return checks_run(record(models=["m", "n"], checks=checks))


def test_checks_that_ended_alike_share_a_row():
    skipped = [run("not_run", "it needs scans"), run("not_run", "it needs scans", model="n")]
    shown = table(a=skipped, label_leaks=[run()], b=skipped, c=[run(), run(model="n")])
    assert shown.rows == [
        ["Ran", "c, label leaks", "–"],
        ["Did not run", "a, b", "It needs scans."],
    ]
    assert shown.notes == []


def test_a_check_of_tables_that_ran_is_not_listed_again_for_heatmaps():
    for_heatmap = run("not_run", "it is a check of tables", model="n", explainer="grad-cam")
    shown = table(importance=[run(explainer="shap"), for_heatmap])
    assert shown.rows == [["Ran", "importance", "–"]]
    assert "not listed again" in shown.notes[0]


def test_a_check_of_tables_that_never_ran_is_listed():
    shown = table(importance=[run("not_run", "it is a check of tables", explainer="grad-cam")])
    assert shown.rows == [["Did not run", "importance", "It is a check of tables."]]


def test_a_check_that_ran_on_one_cohort_is_not_listed_again_for_another():
    runs = [run("not_run", "it needs a training cohort"), run(cohort="other")]
    assert table(shift=runs).rows == [["Ran", "shift", "–"]]


def test_a_model_that_a_check_passed_over_is_named():
    runs = [run(explainer="shap"), run("not_run", "no explainer was named", model="n")]
    assert table(stability=runs).rows == [
        ["Ran", "stability", "–"],
        ["Did not run", "stability", "For 'n': no explainer was named."],
    ]


def test_a_crash_or_a_missing_figure_is_listed_though_the_check_ran_elsewhere():
    runs = [
        run(explainer="shap"),
        run("undefined", "too few cases", explainer="attention"),
        run("error", "crashed (KeyError)", explainer="lime"),
    ]
    assert table(stability=runs).rows == [
        ["Ran", "stability", "–"],
        ["Crashed", "stability", "For 'm, lime': crashed (KeyError)."],
        ["Gave no figure", "stability", "For 'm, attention': too few cases."],
    ]


def test_a_long_table_is_cut_short_but_keeps_its_crashes():
    skipped = {f"check{number}": [run("not_run", f"reason {number}")] for number in range(35)}
    shown = table(**skipped, last=[run("error", "crashed")])
    assert shown.rows[0] == ["Crashed", "last", "Crashed."]
    assert len(shown.rows) == 30
    assert shown.notes == ["6 more reasons are in results.json."]


def test_an_inferred_list_says_that_it_is_incomplete():
    words = "only the checks that raise flags"
    assert words in checks_run(record(checks_inferred=True)).caption
    assert words not in checks_run(record()).caption
