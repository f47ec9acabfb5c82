"""Resuming, the number of cores and the size of batches change no finding."""

from contextlib import ExitStack

import pytest
from helpers import audit
from projects import fits, start, values, wait_for_fits, write_project

import xaudit
from xaudit import InputError
from xaudit.engine.executors import local
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.mri import mri_cohort
from xaudit.fixtures.networks import ventricle_network
from xaudit.models import runtime


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.setenv("XAUDIT_CACHE", str(tmp_path / "cache"))
    return write_project(tmp_path)


def test_a_killed_run_resumes_to_the_same_findings(spec):
    with ExitStack() as stack:
        run = start(stack, "xaudit", "run", spec, "--out", spec.with_name("run"))
        wait_for_fits(spec, 3)
        run.kill()
    assert not spec.with_name("run").exists()
    before, resumed = len(fits(spec)), xaudit.run(spec, resume=True)
    assert len(fits(spec)) - before <= 3
    assert resumed.findings == xaudit.run(spec, cache=False).findings


def test_worker_count_and_label_names_change_nothing(monkeypatch):
    table = dementia_cohort(120, classes=3)
    plain = audit("logistic", table)
    monkeypatch.setattr(local, "cpu_count", lambda: 1)
    assert values(audit("logistic", table)) == pytest.approx(values(plain))
    renamed = audit("logistic", table.replace({"diagnosis": {"dementia": "z"}}))
    for metric in ("auroc", "brier", "balanced_accuracy"):
        assert renamed.finding(metric).low == pytest.approx(plain.finding(metric).low, abs=1e-4)


def on_scans(**keys):
    return audit(ventricle_network(), mri_cohort(20), images="image", regions="region", **keys)


def test_batch_size_changes_nothing(monkeypatch):
    plain = on_scans()
    monkeypatch.setattr(runtime, "batch_size", lambda pixels: 3)
    assert values(on_scans()) == pytest.approx(values(plain), abs=1e-3)


def test_bfloat16_is_refused_where_it_moves_the_outputs(monkeypatch):
    monkeypatch.setattr("xaudit.models.nn.network.BFLOAT16_TOLERANCE", 1e-6)
    with pytest.raises(InputError, match="bfloat16 moves"):
        on_scans(precision="bfloat16")
    monkeypatch.setattr("xaudit.models.nn.network.BFLOAT16_TOLERANCE", 0.5)
    assert on_scans(precision="bfloat16").finding("auroc").value > 0.9
