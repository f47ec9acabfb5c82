import pytest
from made_up_claims import claim, finding, run_with

from xaudit import InputError
from xaudit.verdicts.claims.counterpart import counterpart, names_another_model

TWO = ("no", "yes")
THREE = ("no", "yes", "maybe")
NARROWINGS = [
    {},
    {"class": "no"},
    {"class": "yes"},
    {"average": "macro"},
    {"group": "sex", "level": "f"},
]


@pytest.mark.parametrize(
    ("stated", "positive", "classes", "where"),
    [
        (claim("f1", "0.9"), None, TWO, {}),
        (claim("f1", "0.9", "No"), "yes", TWO, {"class": "no"}),
        (claim("f1", "0.9"), "Yes", TWO, {}),
        (claim("f1", "0.9"), "No", TWO, {"class": "no"}),
        (claim("f1", "0.9"), "yes", THREE, {"class": "yes"}),
        (claim("average_precision", "0.9"), "no", TWO, {"class": "no"}),
        (claim("false_positive_rate", "0.9"), "no", TWO, {"class": "no"}),
        (claim("accuracy", "0.9"), "no", TWO, {}),
        (claim("f1", "0.9", average="macro"), "no", TWO, {"average": "macro"}),
        (claim("f1", "0.9", average="macro"), "no", THREE, {}),
        (claim("f1", "0.9", where=NARROWINGS[-1]), None, TWO, NARROWINGS[-1]),
    ],
)
def test_the_finding_is_narrowed_as_the_claim_is(stated, positive, classes, where):
    findings = [finding(stated.metric, where=narrowing) for narrowing in NARROWINGS]
    run = run_with(finding("brier"), *findings, classes=classes)
    assert counterpart(stated, positive, run) == finding(stated.metric, where=where)


@pytest.mark.parametrize(
    "stated",
    [
        claim("brier", "0.9"),
        claim("f1", "0.9", "unheard of"),
        claim("f1", "0.9", average="weighted"),
        claim("f1", "0.9", model="forest"),
    ],
)
def test_a_run_may_have_no_such_figure(stated):
    run = run_with(finding("f1"), finding("f1", model=None, cohort="other"), classes=THREE)
    assert counterpart(stated, None, run) is None


@pytest.mark.parametrize(("dataset", "cohort"), [(None, "main"), ("Other", "other"), ("x", "main")])
def test_the_model_and_cohort_are_those_named(dataset, cohort):
    findings = [finding(model=m, cohort=c) for m in ("net", "forest") for c in ("main", "other")]
    run = run_with(*findings, models=["net", "forest"])
    stated = claim("auroc", "0.9", model="Forest", dataset=dataset)
    assert counterpart(stated, None, run) == finding(model="forest", cohort=cohort)


def test_a_figure_about_all_models_is_about_each():
    shared = finding("friedman", model=None)
    assert counterpart(claim("friedman", "3"), None, run_with(shared)) == shared


def test_an_explainer_may_go_unsaid_if_there_is_only_one():
    shap, lime = (finding("iou", where={"explainer": name}) for name in ("shap", "lime"))
    assert counterpart(claim("iou", "0.5"), None, run_with(shap)) == shap
    assert counterpart(claim("iou", "0.5", where=lime.where), None, run_with(shap, lime)) == lime
    with pytest.raises(InputError, match="matches several explainers"):
        counterpart(claim("iou", "0.5"), None, run_with(shap, lime))

    agreement = finding("spearman", where={"explainer": "shap", "versus": "lime"})
    assert counterpart(claim("spearman", "0.5"), None, run_with(agreement)) == agreement


def test_a_doubt_about_the_model_or_the_positive_class_is_refused():
    with pytest.raises(InputError, match="Give each claim its `model`"):
        counterpart(claim("f1", "0.9"), None, run_with(models=["net", "forest"]))
    with pytest.raises(
        InputError, match="`positive` is 'AD', but the run's classes are 'no', 'yes'"
    ):
        counterpart(claim("f1", "0.9"), "AD", run_with())


@pytest.mark.parametrize(("model", "another"), [(None, False), ("Net", False), ("forest", True)])
def test_whether_a_claim_names_another_model(model, another):
    assert names_another_model(claim("f1", "0.9", model=model), run_with()) is another
