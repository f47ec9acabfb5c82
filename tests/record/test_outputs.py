import io
import os
import stat
from pathlib import Path
from xml.etree import ElementTree

import pytest
import skops.io
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from disks import no_room, snapshot
from helpers import cli, risks
from pypdf import PdfReader
from report_helpers import document
from sklearn.linear_model import LogisticRegression

import xaudit
from xaudit import InputError
from xaudit.record.outputs import Output, is_sealed, sealed
from xaudit.reports import formats
from xaudit.reports.render import pdf

SPEC = """
[data]
table = "table.csv"
label = "y"
[models.m]
recipe = "logistic"
"""
COMMANDS = {
    "report": "report run --format md --out",
    "findings": "report run --format csv --out",
    "explain": "explain audit.toml --case 1 --out",
    "junit": "gate run --junit",
    "markdown": "gate run --markdown",
    "sign": "sign run --key key.pem --out",
    "init": "init table.csv --label y --out",
}
ANY = Output("a test's file", lambda path: True)
posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows has no modes and no pipes")


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    risks(100).to_csv(folder / "table.csv", index=False)
    (folder / "audit.toml").write_text(SPEC)
    key = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "key.pem").write_bytes(key)
    xaudit.score(folder / "table.csv", "risk", label="y", resamples=200, out=folder / "run")
    return folder


@pytest.fixture
def project(shared_project, monkeypatch):
    monkeypatch.chdir(shared_project)
    return shared_project


def write(command, out):
    return cli(*COMMANDS[command].split(), out)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_replaces_an_input_or_writes_into_a_run(project, command):
    before = snapshot(project)
    for out in ("table.csv", "audit.toml", "key.pem", "run/report.html", "run/new.md"):
        done = write(command, out)
        assert done.exit_code == 2 and Path(out).name in done.output
    assert snapshot(project) == before


@posix_only
@pytest.mark.parametrize("command", COMMANDS)
def test_nor_an_input_under_another_name(project, tmp_path, command):
    before = snapshot(project)
    (tmp_path / "link.md").symlink_to(project / "table.csv")
    assert write(command, tmp_path / "link.md").exit_code == 2
    assert snapshot(project) == before


@pytest.mark.parametrize("command", ["report", "findings", "explain", "junit", "sign"])
def test_a_command_replaces_its_own_output_unless_it_was_edited(project, tmp_path, command):
    out = tmp_path / "new folder" / "out"
    assert [write(command, out).exit_code != 2 for _ in range(2)] == [True, True]
    other = "junit" if command != "junit" else "report"
    assert write(other, out).exit_code == 2

    edited = out.read_bytes().replace(b"\n", b",Seen by me\n", 1) + b"."
    out.write_bytes(edited)
    assert write(command, out).exit_code == 2
    assert snapshot(out.parent) == {"out": edited}


def test_the_verdicts_on_claims_replace_themselves_too(tmp_path):
    stated = {"test_set": {"cases": 10}, "claim": [{"metric": "accuracy", "value": "80%"}]}
    xaudit.claims(stated).report(tmp_path / "claims.csv")
    assert formats.REPORT.recognises(tmp_path / "claims.csv")


def test_a_gates_summary_is_added_to_the_notes_of_other_steps(project, tmp_path):
    out = tmp_path / "step_summary_1"
    out.write_text("Tests passed.")
    write("markdown", out)
    assert out.read_text().startswith("Tests passed.\n### xaudit gate")


def test_a_sealed_junit_file_is_still_xml(project, tmp_path):
    write("junit", tmp_path / "gate.xml")
    assert ElementTree.parse(tmp_path / "gate.xml").getroot().tag == "testsuites"


def test_a_sealed_pdf_opens_and_is_no_longer_ours_once_someone_adds_to_it(tmp_path):
    content = sealed(pdf.render(document()), "report")
    assert content.rstrip().endswith(b"%%EOF")
    assert "Headline." in PdfReader(io.BytesIO(content), strict=True).pages[0].extract_text()
    out = tmp_path / "dossier.pdf"
    out.write_bytes(content)
    assert is_sealed(out, "report")
    out.write_bytes(content + b"\n1 0 obj <</Type/Sig>> endobj\nstartxref\n0\n%%EOF")
    assert not is_sealed(out, "report")


@posix_only
def test_only_its_owner_can_read_a_page_about_a_patient(project, tmp_path):
    out = tmp_path / "case.html"
    write("explain", out)
    assert mode(out) == 0o600
    for earlier in (out.read_bytes(), b""):
        out.write_bytes(earlier)
        out.chmod(0o644)
        assert write("explain", out).exit_code == 0 and mode(out) == 0o600


@posix_only
def test_a_replaced_file_is_no_more_open_than_it_was_and_a_link_stays_a_link(tmp_path):
    ANY.write(tmp_path / "file", b"old")
    (tmp_path / "file").chmod(0o600)
    (tmp_path / "link").symlink_to("file")
    ANY.write(tmp_path / "link", b"new")
    assert (tmp_path / "file").read_bytes() == b"new" and mode(tmp_path / "file") == 0o600


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    ANY.write(tmp_path / "pipe", b"content")
    assert os.read(reader, 100) == b"content"
    os.close(reader)


def test_a_full_disk_is_named_and_leaves_the_earlier_file(tmp_path):
    ANY.write(tmp_path / "old", b"whole")
    for name in ("old", "new"):
        with pytest.raises(InputError, match=f"{name} cannot be written"), no_room():
            ANY.write(tmp_path / name, bytes(1000))
    assert snapshot(tmp_path) == {"old": b"whole"}


def test_a_saved_model_replaces_only_a_saved_model(project, tmp_path):
    for strength in (1, 2):
        xaudit.save_model(LogisticRegression(C=strength), tmp_path / "model.skops")
    assert skops.io.load(tmp_path / "model.skops").C == 2
    with pytest.raises(InputError, match="is not a saved model"):
        xaudit.save_model(LogisticRegression(), "table.csv")
