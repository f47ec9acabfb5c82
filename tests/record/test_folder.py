import itertools
import multiprocessing
import os
import shutil
import signal
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from disks import no_room, snapshot
from helpers import cli, risks, score

import xaudit
from xaudit import InputError
from xaudit.record import folder

KEPT = Path(__file__).parent / "format-1"
CHANGES_TO_DISK = (os.mkdir, os.fsync, os.rename, os.replace, os.unlink, os.rmdir)
needs_signals = pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks, and sends signals")


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(KEPT, tmp_path / "run")


@pytest.fixture(scope="module")
def scored():
    return score(risks(100))


@pytest.fixture
def new(scored, monkeypatch):
    """A run with fewer tables than the kept one, and a report that takes no time."""
    monkeypatch.setattr(xaudit.Result, "to_html", lambda self: "<p>New</p>")
    return replace(scored, tables={"cases": scored.tables["cases"]})


def is_stopped(work, signal_number, step):
    """Whether a process doing `work` got as far as that change to the disk, and the signal."""

    def child():
        steps = itertools.count()

        def signal_at_step(frame, event, function):
            if event == "c_return" and function in CHANGES_TO_DISK and next(steps) == step:
                signal.raise_signal(signal_number)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.setprofile(signal_at_step)
        work()
        sys.setprofile(None)

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    return process.exitcode != 0


@needs_signals
@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_one_whole_run_survives_a_signal_at_any_step_of_overwriting(tmp_path, new, signal_name):
    old_findings = xaudit.load(KEPT).findings
    is_new = []
    for step in itertools.count():
        out = shutil.copytree(KEPT, tmp_path / str(step) / "run")
        overwrite = lambda out=out: new.save(out, overwrite=True)  # noqa: E731
        if not is_stopped(overwrite, getattr(signal, signal_name), step):
            break
        assert xaudit.verify(out)
        findings = xaudit.load(out).findings
        assert findings in (old_findings, new.findings)
        is_new.append(findings == new.findings)

        overwrite()
        assert set(snapshot(out)) == {"manifest.json", *new.manifest.files}
        assert list(out.parent.iterdir()) == [out]
    assert is_new == sorted(is_new) and set(is_new) == {False, True}


@needs_signals
def test_a_baseline_keeps_its_floors_though_accept_is_killed(tmp_path, scored, new):
    xaudit.accept(scored, tmp_path / "first")
    floors = xaudit.load(tmp_path / "first").manifest.floors
    assert floors
    for step in (4, 8, 11):  # while the files are written, handed in, and moved
        out = shutil.copytree(tmp_path / "first", tmp_path / str(step))
        assert is_stopped(lambda out=out: xaudit.accept(scored, out), signal.SIGKILL, step)
        assert xaudit.gate(scored, out).passed
        assert xaudit.load(out).manifest.floors == floors


@needs_signals
def test_a_first_run_appears_whole_or_not_at_all(tmp_path, new):
    for step in itertools.count():
        out = tmp_path / str(step)
        if not is_stopped(lambda out=out: new.save(out), signal.SIGKILL, step):
            break
        assert not out.exists() or xaudit.verify(out)
    assert step > 3


def test_a_full_disk_is_named_and_leaves_the_earlier_run(run, new):
    before = snapshot(run.parent)
    for out in (run, run.with_name("other")):
        with pytest.raises(InputError, match=f"{out.name} cannot be written"), no_room():
            new.save(out, overwrite=True)
    assert snapshot(run.parent) == before


def test_an_existing_folder_is_filled_without_touching_its_parent(tmp_path, new):
    out = tmp_path / "parent" / "out"
    out.mkdir(mode=0o700, parents=True)
    out.parent.chmod(0o555)
    os.utime(out.parent, ns=(0, 0))  # the mode does not hold root back, but a write would show
    before = out.stat()
    new.save(out)
    new.save(out, overwrite=True)
    assert xaudit.verify(out) and out.parent.stat().st_mtime_ns == 0
    assert (out.stat().st_ino, out.stat().st_mode) == (before.st_ino, before.st_mode)
    out.parent.chmod(0o755)


def test_a_folder_that_cannot_be_written_is_refused_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with pytest.raises(InputError, match="may not write to"):
        xaudit.claims("absent.toml", out=tmp_path / "run")


@pytest.mark.parametrize(
    "name",
    [".DS_Store", "._results.json", "Thumbs.db", "Desktop.ini", ".gitkeep", "lost+found/x"],
)
def test_what_a_system_leaves_in_any_folder_is_no_addition_and_is_kept(run, new, name):
    empty = run.with_name("empty")
    for out in (run, empty):
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text("litter")
    assert xaudit.verify(run)
    new.save(run, overwrite=True)
    new.save(empty)
    for out in (run, empty):
        assert xaudit.verify(out) and (out / name).read_text() == "litter"


@pytest.mark.parametrize("name", ["notes.txt", ".env", ".DS_Store/notes.txt", "folds.csv"])
def test_any_other_file_is_an_addition_and_stops_an_overwrite(run, new, name):
    (run / name).parent.mkdir(exist_ok=True)
    (run / name).write_text("mine")
    before = snapshot(run)
    assert not xaudit.verify(run)
    with pytest.raises(InputError, match="which its run did not write"):
        new.save(run, overwrite=True)
    assert snapshot(run) == before


def test_a_run_that_waits_to_move_in_cannot_vouch_for_the_files_on_show(run):
    shutil.copytree(KEPT, run / folder._INCOMING)
    (run / "report.html").write_text("Forged")
    assert xaudit.verify(run) and snapshot(run) == snapshot(KEPT)


def test_no_command_takes_over_a_folder_of_other_files(run, tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    risks(100).to_csv(data / "p.csv")
    before = snapshot(data)
    for command in (
        ["score", data / "p.csv", "--label=y", "--score=risk", "--overwrite", "--out"],
        ["demo", "--table", "--overwrite", "--out"],
        ["accept", run, "--baseline"],
    ):
        for out in (data, data / "p.csv"):
            assert cli(*command, out).exit_code == 2
    assert snapshot(data) == before


def test_overwriting_never_replaces_the_run_that_was_read(tmp_path, scored):
    out = tmp_path / "run"
    scored.save(out)
    before = snapshot(out)
    stated = {"test_set": {"cases": 100}, "claim": [{"metric": "auroc", "value": "0.8"}]}
    with pytest.raises(InputError, match="is an input of this one"):
        xaudit.claims(stated, out, out, overwrite=True)
    assert snapshot(out) == before

    of_its_table = replace(scored, manifest=scored.manifest.model_copy(deep=True))
    of_its_table.manifest.inputs["data.table"] = folder.sha256(out / "predictions.parquet")
    with pytest.raises(InputError, match="is an input of this one"):
        of_its_table.save(out, overwrite=True)
