"""The samples in the docs run, and the reference pages are complete."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from xaudit.data.spec import DataSpec, OtherCohort
from xaudit.engine.spec import Spec, validated
from xaudit.evaluation.settings import Evaluation, Leakage, Protocol
from xaudit.models.recipes.recipe import RECIPES
from xaudit.models.spec import ModelSpec
from xaudit.record.flags import flag_kinds
from xaudit.reports.dossier import declarable
from xaudit.reports.glossary import entries
from xaudit.verdicts.gate.rules import GateSettings
from xaudit.xai_validation.explainers.registry import EXPLAINERS
from xaudit.xai_validation.settings import Explanations

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"


@pytest.mark.parametrize("page", ["auditor", "regulatory", "ci", "api", "architecture"])
def test_a_pages_samples_run_in_order(page, tmp_path):
    """A block with a file name is saved; Python and shell blocks are run."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    blocks = re.findall(
        r"^```(\w+) ?(\S*)\n(.*?)^```", (DOCS / f"{page}.md").read_text(), re.M | re.S
    )
    assert blocks
    for language, name, code in blocks:
        if name:
            (tmp_path / name).write_text(code)
        elif language == "toml":
            GateSettings(**tomllib.loads(code)["gate"])
        elif language in ("python", "sh"):
            command = [sys.executable, "-c"] if language == "python" else ["sh", "-ec"]
            done = subprocess.run(
                [*command, code], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, code + done.stdout + done.stderr


def test_every_key_explainer_recipe_and_finding_is_documented():
    spec = (DOCS / "spec.md").read_text()
    tables = (DataSpec, OtherCohort, ModelSpec, Protocol, Evaluation, Explanations, Leakage)
    assert [
        key
        for key in (*(k for each in tables for k in each.model_fields), *EXPLAINERS)
        if f"`{key}`" not in spec
    ] == []
    everything = "".join(path.read_text() for path in DOCS.rglob("*.md"))
    assert [
        name for name in (*RECIPES, *flag_kinds(), *declarable()) if f"`{name}`" not in everything
    ] == []
    assert [
        name for name, (_, text) in entries().items() if f"| `{name}` | {text} |" not in everything
    ] == []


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
