import shutil
import sys

import numpy as np
import pytest
from helpers import cli
from PIL import Image

import xaudit
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.mri import mri_cohort, write_cohort

SPEC = """
[data]
table = "t.csv"
label = "diagnosis"
subject = "subject"
[cohorts.other]
table = "other.csv"
[evaluation]
resamples = 200
checks = ["my_checks:nothing"]
[explanations]
cases = 10
[models.m]
load = "vendor.nets.main:model"
background = "background.csv"
explainers = ["attributions.npy"]
"""
WITH_ATLAS = """
[data]
table = "patients.csv"
label = "diagnosis"
features = ["age"]
image = "image"
regions = "boxes.csv"
atlas = "atlas.png"
structures = { top = [1] }
[protocol]
folds = 2
[models.m]
recipe = "logistic"
explainers = []
"""
MODULES = {
    "vendor/__init__.py": "",
    "vendor/nets/main.py": "from vendor.nets.layers import model",
    "vendor/nets/layers.py": "def model(table):\n    from late import risk\n    return risk(table)",
    "late.py": (
        "import pathlib, sys\n"
        "sys.path.insert(0, source := str(pathlib.Path(__file__).parent / 'src'))\n"
        "from hidden import risk\n"
        "sys.path.remove(source)"
    ),
    "src/hidden.py": "from xaudit.fixtures.faults import sound_model as risk",
    "my_checks.py": "def nothing(*_):\n    return []",
}
INPUTS = ["t.csv", "other.csv", "background.csv", "attributions.npy", *MODULES]


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """A project with its run, in a folder whose name is like that of installed packages."""
    folder = tmp_path_factory.mktemp("project") / "model-packages"
    (folder / "vendor/nets").mkdir(parents=True)
    (folder / "src").mkdir()
    for seed, name in enumerate(["t", "other", "background"]):
        dementia_cohort(40, seed=seed).to_csv(folder / f"{name}.csv", index=False)
    np.save(folder / "attributions.npy", np.random.default_rng(0).normal(size=(40, 12)))
    for name, source in MODULES.items():
        (folder / name).write_text(source)
    (folder / "audit.toml").write_text(SPEC)
    xaudit.run(folder / "audit.toml", folder / "run")
    return folder


@pytest.fixture
def project(audited, tmp_path, monkeypatch):
    folder = shutil.copytree(audited, tmp_path / "moved")
    monkeypatch.chdir(folder)
    return folder


def test_an_unchanged_project_verifies_also_when_moved_and_none_of_its_code_runs(project):
    verification = xaudit.verify("run", "audit.toml")
    assert verification and verification.unchecked == []
    assert not {"vendor", "late", "hidden", "my_checks"} & sys.modules.keys()
    assert xaudit.verify("run", rerun="audit.toml").checked[-1] == "its findings, recomputed"


@pytest.mark.parametrize("name", INPUTS)
def test_any_changed_input_is_named(project, name):
    with (project / name).open("ab") as file:
        file.write(b"\n")
    (problem,) = xaudit.verify("run", "audit.toml").problems
    assert problem.endswith(f"{name} is not the file that the run read.")
    assert cli("verify", "run").exit_code == 1


@pytest.mark.parametrize("name", ["attributions.npy", "background.csv", "vendor/nets/layers.py"])
def test_a_lost_input_fails_a_spec_that_was_asked_for_and_is_otherwise_named(project, name):
    (project / name).unlink()
    assert "which is not there" in cli("verify", "run", "--spec", "audit.toml").output
    assert not xaudit.verify("run", "audit.toml")
    done = cli("verify", "run")
    assert done.exit_code == 0 and "Not checked: mod" in done.output


def test_a_spec_that_names_another_file_is_not_verified(project):
    shutil.copy("attributions.npy", "new.npy")
    (project / "audit.toml").write_text(SPEC.replace("attributions.npy", "new.npy"))
    assert "new.npy, which the run did not read" in repr(xaudit.verify("run", "audit.toml"))
    assert repr(xaudit.verify("run")) == "Verified. Checked: its files."


def test_a_package_that_is_not_beside_the_spec_is_hashed_too(project, tmp_path, monkeypatch):
    library = tmp_path / "library"
    (library / "elsewhere").mkdir(parents=True)
    (library / "elsewhere/__init__.py").write_text("from elsewhere.inner import model")
    (library / "elsewhere/inner.py").write_text("from late import risk as model")
    monkeypatch.syspath_prepend(library)
    (project / "audit.toml").write_text(SPEC.replace("vendor.nets.main", "elsewhere"))
    xaudit.run("audit.toml", "second")
    assert xaudit.verify("second", "audit.toml")
    (library / "elsewhere/inner.py").write_text("model = None")
    assert "inner.py is not the file" in repr(xaudit.verify("second", "audit.toml"))


def test_forged_findings_are_found_by_rerunning(project):
    result = xaudit.load("run")
    result.findings[0] = result.findings[0].replace(value=0.99)
    result.save("forged")
    assert xaudit.verify("forged", "audit.toml")
    assert "was 0.99" in cli("verify", "forged", "--rerun", "audit.toml").output


def test_other_cases_are_found(project):
    dementia_cohort(41).to_csv("t.csv", index=False)
    assert "of cohort 'main' are not those of the run" in cli("verify", "run").output


@pytest.mark.parametrize(("old", "new"), [("vendor.nets.main", "other"), (":nothing", ":all")])
def test_a_spec_that_names_other_code_is_not_verified(project, old, new):
    (project / "audit.toml").write_text(SPEC.replace(old, new))
    (problem,) = xaudit.verify("run", "audit.toml").problems
    assert problem.endswith("is not that of the run.")


def test_data_that_are_not_at_hand_are_said_to_be_unchecked(project):
    (project / "t.csv").unlink()
    assert "Not checked: its inputs" in cli("verify", "run").output


def test_a_resumed_run_lists_the_same_modules_and_notices_a_late_import_change(project):
    first = xaudit.run("audit.toml", resume=True)
    assert xaudit.run("audit.toml", resume=True).manifest.inputs == first.manifest.inputs
    (project / "src/hidden.py").write_text("def risk(table):\n    return table.age / 200")
    changed = xaudit.run("audit.toml", resume=True)
    assert changed.findings == xaudit.run("audit.toml", cache=False).findings != first.findings


def test_each_of_two_findings_with_one_name_is_compared(project):
    source = (
        "import secrets, xaudit\n"
        "def nothing(*_):\n"
        "    yield xaudit.Finding(metric='share', value=secrets.randbits(40))\n"
        "    yield xaudit.Finding(metric='share', value=1)"
    )
    (project / "my_checks.py").write_text(source)
    xaudit.run("audit.toml", "twins")
    assert "share (m, main, {}) was" in repr(xaudit.verify("twins", rerun="audit.toml"))


def test_another_atlas_is_found_and_is_not_comparable(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_cohort(mri_cohort(12), tmp_path)
    (tmp_path / "audit.toml").write_text(WITH_ATLAS)

    def paint_atlas(rows):
        labels = np.zeros((64, 64), np.uint8)
        labels[:rows] = 1
        Image.fromarray(labels).save("atlas.png")

    paint_atlas(10)
    xaudit.run("audit.toml", "run")
    assert xaudit.verify("run", "audit.toml")
    paint_atlas(20)
    assert "The atlas of cohort 'main'" in repr(xaudit.verify("run", "audit.toml"))
    assert xaudit.gate(xaudit.run("audit.toml"), "run").outcome == "not comparable"
