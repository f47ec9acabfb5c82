import pytest
from made_up_records import CRASH, check, flag, lines, ran, record

NOT_RAISED = ("pass", "It is not raised.")
NOT_LOOKED_FOR = ("fail", "No check of this run looks for it.")
LOOKED_FOR = check(ran(), flags=["label_leak"])


def blocking(kind, *checks, flags=(), **settings):
    settings = {"block": [kind], **settings}
    return record(models=["a", "b"], checks=list(checks), flags=list(flags), settings=settings)


def line(run, baseline=None):
    (only,) = lines(run, baseline).values()
    return only


def test_a_raised_flag_fails_with_its_message():
    flags = [flag("small_sample", "Few."), flag("label_leak", "It leaks.")]
    assert lines(blocking("label_leak", LOOKED_FOR, flags=flags)) == {
        "label_leak": ("fail", "It leaks.")
    }
    assert line(blocking("label_leak", LOOKED_FOR, flags=flags[:1])) == NOT_RAISED


def test_only_the_baselines_acknowledgement_of_that_very_flag_excuses_it():
    def raising(kind="label_leak", **fields):
        return blocking("label_leak", LOOKED_FOR, flags=[flag(kind, **fields)])

    known = raising(about="bmi", acknowledged="Meant.")
    assert line(known) == line(raising(about="bmi"), known) == NOT_RAISED
    for baseline in (
        raising(about="bmi"),
        raising(about="age", acknowledged="Meant."),
        raising("small_sample", about="bmi", acknowledged="Meant."),
    ):
        assert line(known, baseline) == ("fail", "It is raised.")


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([ran()], NOT_RAISED),
        ([], NOT_LOOKED_FOR),
        ([ran(), ran("error", CRASH)], ("fail", f"Its check did not finish: {CRASH}.")),
        (
            [
                ran("not_run", "no split"),
                ran("undefined", "too few", "b", "main", explainer="shap"),
            ],
            (
                "fail",
                "Its check did not finish for model 'b', cohort 'main', explainer 'shap': too few.",
            ),
        ),
        (
            [ran("not_run", "no split"), ran("not_run", "no scans")],
            ("fail", "Its check did not run: no split."),
        ),
        (
            [ran("not_run", "it trains", cohort="main"), ran(cohort="other")],
            ("pass", "It is not raised. Its check did not apply for cohort 'main': it trains."),
        ),
        ([ran("not_run", "no scans", cohort="main"), ran(cohort="main")], NOT_RAISED),
    ],
)
@pytest.mark.parametrize("kind", ["label_leak", "mine"])
def test_a_declared_flag_passes_only_if_it_was_looked_for(kind, runs, expected):
    others = [check(ran("error", "another"), flags=["other"]), check(ran(), declared=False)]
    assert line(blocking(kind, *others, check(*runs, flags=[kind]))) == expected


def test_only_the_runs_for_gated_models_count():
    mixed = check(ran("ok", None, "a"), ran("error", CRASH, "b"), flags=["mine"])
    assert line(blocking("mine", mixed, models=["a"])) == NOT_RAISED
    only_a = check(ran("ok", None, "a"), flags=["mine"])
    assert line(blocking("mine", only_a, models=["b"])) == NOT_LOOKED_FOR


def test_a_bare_function_does_not_answer_for_a_flag_of_xaudits_own():
    assert line(blocking("label_leak", check(ran(), declared=False))) == NOT_LOOKED_FOR


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([], NOT_LOOKED_FOR),
        ([ran(), ran()], NOT_RAISED),
        ([ran(), ran("error", CRASH)], ("fail", f"Its check did not finish: {CRASH}.")),
        ([ran(), ran("not_run", "no scans")], ("fail", "Its check did not finish: no scans.")),
    ],
)
def test_an_undeclared_flag_needs_every_bare_function_to_have_finished(runs, expected):
    bare = [check(run, declared=False) for run in runs]
    assert line(blocking("mine", LOOKED_FOR, *bare)) == expected
