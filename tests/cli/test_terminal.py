import io
import os
import subprocess
import sys

import pytest
from helpers import cli, risks, score
from typer.testing import CliRunner

import xaudit
from xaudit.cli.main import app
from xaudit.verdicts.wording import for_console

# Turns the text round, clears the screen, and forges a line.
HOSTILE = "a\u202eb\u2067c\x1b[2J\x9b2J\rd\nGate: forged"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    table = risks(200).rename(columns={"risk": "ε4 模型"})
    out = tmp_path_factory.mktemp("terminal") / "run"
    score(table, "ε4 模型", out=out, gate={"rule": [{"metric": "auroc", "floor": 0.5}]})
    table.to_csv(out.with_name("p.csv"), index=False)
    return out


@pytest.mark.parametrize("encoding", ["cp1252", "cp437"])
def test_a_console_without_unicode_changes_no_exit_status(run, tmp_path, encoding):
    def done(*arguments):
        runner = CliRunner(charset=encoding)
        return runner.invoke(app, list(map(str, arguments)), catch_exceptions=False)

    gate = done("gate", run, "--baseline", run)
    assert gate.exit_code == 0 and r"\u6a21\u578b" in gate.output
    scores = run.with_name("p.csv"), "--label=y", "--score=ε4 模型"
    scored = done("score", *scores, "--out", tmp_path / "模型")
    assert scored.exit_code == 0 and r"\u6a21\u578b" in scored.output
    assert done("verify", tmp_path / "模型").exit_code == 0


def test_nor_does_printing_from_python_fail_on_one(run, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert for_console("−0.2 ≥ µ") == "-0.2 >= µ"
    print(xaudit.load(run), xaudit.gate(run, run), flush=True)
    assert sys.stdout.buffer.getvalue().count(rb"\u03b54 \u6a21\u578b") > 2


def test_a_unicode_console_shows_names_as_they_are(run):
    assert "ε4 模型" in cli("gate", run).output


def test_a_name_can_neither_steer_the_terminal_nor_start_a_line(tmp_path):
    table = risks(200).rename(columns={"risk": HOSTILE})
    table.to_parquet(tmp_path / "p.parquet")
    out = tmp_path / "run"
    scored = cli("score", tmp_path / "p.parquet", "--label=y", "--score", HOSTILE, "--out", out)
    result = xaudit.load(out)
    texts = [scored.output, cli("gate", out).output, str(result), repr(xaudit.gate(out, out))]
    for text in texts:
        assert "forged" in text and "\nGate: forged" not in text
        assert not set(text) & set("\u202e\u2067\x1b\x9b\r")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="There is no device that is full")
def test_a_log_on_a_full_disk_gets_a_message_and_is_no_failed_check(run):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "xaudit", "verify", run]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "Error: The output cannot be written: No space left on device.\n"
