import json
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import cli

import xaudit

KEPT = Path(__file__).parent / "format-1"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(KEPT, tmp_path / "run")


@pytest.mark.parametrize("name", sorted(path.name for path in KEPT.iterdir()))
def test_any_edited_or_missing_file_is_found(run, name):
    (run / name).write_bytes((run / name).read_bytes() + b" ")
    edited = cli("verify", run)
    (run / name).unlink()
    assert all(done.exit_code == 1 and name in done.output for done in (edited, cli("verify", run)))


def test_an_added_file_or_a_link_is_found(run):
    (run / "note.txt").touch()
    (run / "results.json").unlink()
    (run / "results.json").symlink_to(KEPT / "results.json")
    assert "note.txt has been added.\nresults.json has been edited" in cli("verify", run).output
    with pytest.raises(xaudit.InputError):
        xaudit.load(run)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is the independent check")
def test_a_signature_holds_for_one_key_and_one_run_and_openssl_agrees(run, tmp_path):
    def openssl(line):
        subprocess.run(["openssl", *line.split()], cwd=tmp_path, check=True, capture_output=True)

    for name in "ab":
        openssl(f"genpkey -algorithm ed25519 -out {name}.pem")
        openssl(f"pkey -in {name}.pem -pubout -out {name}.pub")
    assert cli("sign", run, "--key", tmp_path / "a.pem").exit_code == 0
    openssl("pkeyutl -verify -pubin -inkey a.pub -rawin -in run/manifest.json -sigfile run.sig")
    assert [cli("verify", run, "--key", tmp_path / f"{name}.pub").exit_code for name in "ab"] == [
        0,
        1,
    ]
    forged = xaudit.load(run)
    forged.findings.pop()
    forged.save(run, overwrite=True)
    assert [cli("verify", run, *key).exit_code for key in ([], ["--key", tmp_path / "a.pub"])] == [
        0,
        1,
    ]


def test_a_newer_format_is_not_called_edited(run):
    manifest = json.loads((run / "manifest.json").read_text())
    (run / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    done = cli("verify", run)
    assert done.exit_code == 2 and "newer xaudit" in done.output
