"""The samples in the docs run, and the reference pages are complete."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import xaudit
from xaudit.data.spec import DataSpec, OtherCohort
from xaudit.engine.spec import Spec, validated
from xaudit.evaluation.settings import Evaluation, Leakage, Protocol
from xaudit.models.recipes.recipe import RECIPES
from xaudit.models.spec import ModelSpec
from xaudit.reports.checklists import declarable
from xaudit.verdicts.gate.rules import GateSettings
from xaudit.xai_validation.explainers.registry import EXPLAINERS
from xaudit.xai_validation.settings import Explanations

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


def blocks_of(page):
    """Each block of code as its language, its file name if it has one, and its text."""
    text = (DOCS / f"{page}.md").read_text()
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_sample(command, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, **variables}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, command[-1] + done.stdout + done.stderr


@pytest.mark.parametrize("page", ["auditor", "hand-over", "regulatory", "ci", "api", "explainers"])
def test_a_pages_samples_run_in_order(page, tmp_path):
    """A block with a file name is saved; Python and shell blocks are run."""
    blocks = blocks_of(page)
    assert blocks
    for language, name, code in blocks:
        if name:
            (tmp_path / name).write_text(code)
        elif language == "toml":
            GateSettings(**tomllib.loads(code)["gate"])
        elif language == "python":
            run_sample([sys.executable, "-c", code], tmp_path)
        elif language == "sh":
            run_sample(["sh", "-ec", code], tmp_path)


SCORE_TWICE = """
import xaudit
from xaudit.fixtures.dementia import dementia_cohort, true_risk

patients = dementia_cohort(400)
risks = true_risk(patients)
gate = {"rule": [{"metric": "hesitation", "margin": 0.1}]}
xaudit.score(patients.diagnosis, risks, gate=gate, resamples=200, out="sure")
xaudit.score(patients.diagnosis, 0.4 + risks / 5, gate=gate, resamples=200, out="hesitant")
"""


def test_the_new_file_in_the_architecture_page_reaches_the_report_and_the_gate(tmp_path):
    ((_, name, code),) = blocks_of("architecture")
    shutil.copytree(Path(xaudit.__file__).parent, tmp_path / "src/xaudit")
    (tmp_path / name).write_text(code)
    run_sample([sys.executable, "-c", SCORE_TWICE], tmp_path, PYTHONPATH=str(tmp_path / "src"))

    page = (tmp_path / "sure/report.html").read_text()
    calibration = page.partition('id="calibration"')[2].partition("</section>")[0]
    assert "Hesitant calls" in calibration
    assert "predicted class has a probability below 0.6" in page

    def outcomes(run, baseline):
        gate = xaudit.gate(tmp_path / run, tmp_path / baseline)
        return {check.name.split()[0]: check.outcome for check in gate.checks}

    assert outcomes("hesitant", "sure") == {"hesitation": "fail", "auroc": "pass"}
    assert outcomes("sure", "hesitant") == {"hesitation": "pass", "auroc": "pass"}


def test_the_generated_parts_are_current():
    generated = runpy.run_path(DOCS / "generate.py")["generated"]()
    stale = [path.name for path, text in generated.items() if path.read_text("utf-8") != text]
    assert stale == [], "Run `make docs`."


def test_the_architecture_page_says_where_each_core_type_is():
    rows = re.findall(
        r"^\| (`[A-Z].*?) \| (`\w+/.*?) \|", (DOCS / "architecture.md").read_text(), re.M
    )
    assert rows
    for types, files in rows:
        paths = [ROOT / "src/xaudit" / file for file in re.findall(r"`(.+?)`", files)]
        source = "".join(path.read_text() for path in paths)
        assert all(re.search(rf"class {name}\b", source) for name in re.findall(r"\w+", types))


def test_every_key_explainer_recipe_and_declaration_is_documented():
    spec = (DOCS / "spec.md").read_text()
    tables = (DataSpec, OtherCohort, ModelSpec, Protocol, Evaluation, Explanations, Leakage)
    assert [
        key
        for key in (*(k for each in tables for k in each.model_fields), *EXPLAINERS)
        if f"`{key}`" not in spec
    ] == []
    everything = "".join(path.read_text() for path in DOCS.rglob("*.md"))
    assert [name for name in (*RECIPES, *declarable()) if f"`{name}`" not in everything] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *DOCS.rglob("*.md")]:
        for path, _, heading in (
            each.partition("#") for each in re.findall(r"\]\((?!http)(.+?)\)", page.read_text())
        ):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert heading in (
                    re.sub(r"[^\w-]", "", t.lower().replace(" ", "-")) for t in titles
                ), heading


def test_the_examples_specs_are_valid():
    specs = [path for path in ROOT.glob("examples/papers/*/*.toml") if path.name != "claims.toml"]
    assert all(validated(Spec, tomllib.loads(path.read_text())).models for path in specs) and specs
