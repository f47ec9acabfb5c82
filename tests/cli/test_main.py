import pytest
from helpers import cli, modules_imported_by, risks

import xaudit
from xaudit import extras
from xaudit.fixtures.dementia import dementia_cohort

SPEC = """
[data]
table = "table.csv"
label = "diagnosis"
subject = "subject"
[models.m]
recipe = "logistic"
"""


@pytest.fixture
def project(tmp_path):
    dementia_cohort(60).to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "audit.toml").write_text(SPEC)
    return tmp_path


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("label =", "lable =", "Did you mean 'label'"),
        ('"diagnosis"', '"diagnoses"', "no column 'diagnoses'"),
        ("[models.m]", "[protocol]\nfolds = 99\n[models.m]", "99 folds need at least 99 subjects"),
        ("logistic", "logistik", "Did you mean 'logistic'"),
        ('recipe = "logistic"', 'load = "absent:model"', "Cannot import"),
        ("[data]", "[data", "not valid TOML"),
    ],
)
def test_a_bad_spec_exits_2_with_the_cause(project, old, new, message):
    (project / "audit.toml").write_text(SPEC.replace(old, new))
    done = cli("run", project / "audit.toml", "--out", project / "run")
    assert done.exit_code == 2 and message in done.output
    assert not (project / "run").exists()


def test_init_then_run_then_load_and_no_overwriting(project):
    spec, out = project / "new.toml", project / "run"
    assert cli("init", project / "table.csv", "--out", spec).exit_code == 0
    assert cli("run", spec, "--out", out).exit_code == 0
    assert set(xaudit.load(out).to_frame().model.dropna()) == {"logistic", "boosted"}
    assert "already holds a run" in cli("run", spec, "--out", out).output


def test_score_imports_no_library_of_models(tmp_path):
    risks().to_csv(path := tmp_path / "p.csv")
    loaded = modules_imported_by(
        "score", path, "--label=y", "--score=risk", "--out", tmp_path / "run"
    )
    assert "pandas" in loaded and not loaded & {"torch", "shap", "sklearn"}


def test_help_imports_no_heavy_library():
    assert not modules_imported_by("--help") & {"numpy", "pydantic"}


def test_a_class_named_twice_is_refused(tmp_path):
    risks().to_csv(path := tmp_path / "p.csv")
    done = cli("score", path, "--label=y", "--proba=1=risk", "--proba=1=y", "--out", tmp_path / "r")
    assert done.exit_code == 2 and "once for each class" in done.output


def test_without_torch_the_demo_audits_a_table_and_finds_its_planted_faults(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "is_installed", lambda library: library != "torch")
    assert cli("demo", "--out", tmp_path / "demo").exit_code == 0
    statements = xaudit.load(tmp_path / "demo").summary().statements
    failures = {(each.about, each.topic) for each in statements if each.outcome == "fails"}
    assert {("faulty", "Calibration"), ("faulty", "Explanations")} <= failures
    assert "sound" not in {about for about, _ in failures}
    assert "xaudit[torch]" in cli("demo", "--scans", "--out", tmp_path / "scans").output


def test_without_xgboost_init_writes_a_spec_that_does_not_need_it(project, monkeypatch):
    monkeypatch.setattr(extras, "is_installed", lambda library: False)
    cli("init", project / "table.csv", "--out", project / "new.toml")
    assert 'recipe = "random-forest"' in (project / "new.toml").read_text()
