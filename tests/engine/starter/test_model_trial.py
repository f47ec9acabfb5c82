import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch
import vendors
from PIL import Image
from typer.testing import CliRunner

import xaudit
from xaudit.cli.main import app


def prepare(path):
    picture = Image.open(path).resize((64, 64), Image.Resampling.NEAREST)
    return np.asarray(picture).transpose(2, 0, 1) / 255


@pytest.fixture
def handed_over(tmp_path, monkeypatch):
    """A network that takes 64 pixels alone, its scans, and a table that names them by number."""
    monkeypatch.chdir(tmp_path)
    Path("scans").mkdir()
    model, table = vendors.built_with(vendors.write_pictures(Path("scans"), cases=12), prepare)
    torch.save(model, "net.pt")
    table.assign(scan=range(12)).drop(columns="path").to_csv("t.csv", index=False)
    return table


def init(*arguments):
    return CliRunner().invoke(app, ["init", *arguments, "--out", "specs/audit.toml"])


def written():
    text = Path("specs/audit.toml").read_text()
    return text, tomllib.loads(text)


def run():
    with Path("specs/audit.toml").open("a") as spec:
        spec.write("explainers = []\n")
    return xaudit.run("specs/audit.toml", cache=False)


def test_the_scans_the_size_and_the_interpolation_are_found(handed_over):
    done = init("net.pt", "scans", "t.csv", "--allow-pickle", "--reference", "vendor")
    assert "vendor's scores on all 12 cases" in done.output
    text, spec = written()
    assert spec["data"]["image"] == "../scans/{scan}.png"
    assert spec["models"]["vendor"]["image"]["interpolation"] == "nearest"
    assert "ASSUMED" not in text
    assert vendors.scores(run()) == pytest.approx(handed_over.vendor, abs=1e-4)


def test_class_folders_give_a_spec_that_runs_and_marks_its_guesses(handed_over):
    for row in handed_over.itertuples():
        folder = Path("sorted", ["healthy", "dementia"][row.label])
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(row.path, folder)
    asked = init("sorted", "--model", "net.pt", "--allow-pickle")
    assert asked.exit_code == 2
    assert "--positive" in asked.output

    done = init("sorted", "--model", "net.pt", "--allow-pickle", "--positive", "dementia")
    assert "Check the assumed" in done.output
    text, spec = written()
    assert spec["models"]["vendor"]["classes"] == ["dementia", "healthy"]
    assert spec["models"]["vendor"]["image"] == {"size": [64, 64]}
    assert text.count("ASSUMED") == 4  # these two, the resizing and the scale
    assert "by bilinear interpolation" in text
    assert not run().crashed


def test_a_file_that_can_run_code_still_needs_consent_and_no_spec_is_left(handed_over):
    refused = init("t.csv", "scans", "net.pt")
    assert refused.exit_code == 2
    assert "allow_pickle" in refused.output
    assert not Path("specs/audit.toml").exists()
