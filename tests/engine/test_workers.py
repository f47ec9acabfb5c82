"""The cache, resuming and Dask give the findings of a plain local run."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from helpers import audit, cli

import xaudit
from xaudit import InputError, cache
from xaudit.engine.executors import dask as cluster
from xaudit.engine.executors import local as workers
from xaudit.evaluation.protocols.trial import Trainer
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.mri import mri_cohort, write_cohort
from xaudit.fixtures.networks import ventricle_network
from xaudit.models import runtime

VENDOR = """
import os, time
from pathlib import Path
from sklearn.linear_model import LogisticRegression

class Slow(LogisticRegression):
    def fit(self, X, y):
        with open({log!r}, "a") as log:
            print(os.getpid(), file=log)
        time.sleep(0.5)
        return super().fit(X, y)
"""
SPEC = """
[data]
table = "t.csv"
label = "diagnosis"
subject = "subject"
features = ["memory_score", "daily_living", "age"]
[models.own]
recipe = "vendor:Slow"
[models.boosted]
recipe = "xgboost"
"""


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.setenv("XAUDIT_CACHE", str(tmp_path / "cache"))
    dementia_cohort(100).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "vendor.py").write_text(VENDOR.format(log=str(tmp_path / "fits")))
    (tmp_path / "fits").touch()
    (tmp_path / "audit.toml").write_text(SPEC)
    return tmp_path / "audit.toml"


def fits(spec):
    return [int(pid) for pid in spec.with_name("fits").read_text().split()]


def wait_for_fits(spec, count):
    deadline = time.monotonic() + 120
    while len(fits(spec)) < count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def start(stack, module, *arguments):
    process = subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)])
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def test_only_what_changed_is_recomputed_and_users_code_only_on_request(spec, monkeypatch):
    trained, train = [], Trainer.__call__
    monkeypatch.setattr(Trainer, "__call__", lambda *a: trained.append(1) or train(*a))

    def folds_trained(**options):
        trained.clear()
        return xaudit.run(spec, **options).findings, len(trained)

    first, _ = folds_trained()
    assert folds_trained() == (first, 5) and folds_trained(resume=True) == (first, 0)
    spec.write_text(SPEC + "[explanations]\ntop = 1\n")
    findings, count = folds_trained(resume=True)
    assert count == 0 and findings != first
    vendor = spec.with_name("vendor.py")
    vendor.write_text(vendor.read_text().replace("0.5", "0"))
    assert folds_trained(resume=True)[1] == 5
    dementia_cohort(100, seed=1).to_csv(spec.with_name("t.csv"), index=False)
    assert folds_trained(resume=True)[1] == 10
    assert " 0 entries" in cli("cache", "--clear").output


BACKBONES = """
[data]
table = "patients.csv"
label = "diagnosis"
image = "image"
features = []
[protocol]
folds = 2
tuning_folds = 2
[evaluation]
noise = []
[models.given]
recipe = "densenet-hybrid"
params = { head = "naive-bayes", size = [32, 32], backbone = "test_byobnet@a.pth" }
explainers = []
[models.tuned]
recipe = "densenet-hybrid"
params = { head = "naive-bayes", size = [32, 32] }
tune = { backbone = ["test_byobnet@b.pth"] }
explainers = []
"""


def test_new_weights_beside_the_spec_are_never_answered_from_the_cache(tmp_path):
    import timm
    import torch

    def with_weights(name, seed):
        torch.manual_seed(seed)
        torch.save(timm.create_model("test_byobnet").state_dict(), tmp_path / f"{name}.pth")

    write_cohort(mri_cohort(24), tmp_path)
    (spec := tmp_path / "audit.toml").write_text(BACKBONES)
    with_weights("a", 0), with_weights("b", 1)
    before = xaudit.run(spec)
    assert str(tmp_path) not in before.to_html() + before.results.model_dump_json()
    for seed, name in enumerate("ab", 2):
        with_weights(name, seed)
        after = xaudit.run(spec)
        assert before.findings != after.findings == xaudit.run(spec, cache=False).findings
        before = after


def test_a_cache_that_others_can_write_is_refused(spec):
    cache.location().mkdir(parents=True)
    cache.location().chmod(0o777)
    with pytest.raises(InputError, match="open to other users"):
        xaudit.run(spec)


def test_a_killed_run_resumes_to_the_same_findings(spec):
    with ExitStack() as stack:
        run = start(stack, "xaudit", "run", spec, "--out", spec.with_name("run"))
        wait_for_fits(spec, 3)
        run.kill()
    assert not spec.with_name("run").exists()
    before, resumed = len(fits(spec)), xaudit.run(spec, resume=True)
    assert len(fits(spec)) - before <= 3
    assert resumed.findings == xaudit.run(spec, cache=False).findings


def test_dask_gives_the_local_findings_though_a_worker_is_killed(spec):
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, quiet = f"tcp://127.0.0.1:{port}", ["--host", "127.0.0.1", "--no-dashboard"]
    with ExitStack() as stack:
        start(
            stack, "dask", "scheduler", "--port", port, "--dashboard-address", "127.0.0.1:0", *quiet
        )
        both = [
            start(stack, "dask", "worker", address, "--nthreads", 1, "--no-nanny", *quiet).pid
            for _ in range(2)
        ]
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, 60)
        run = start(
            stack,
            "xaudit",
            "run",
            spec,
            "--out",
            spec.with_name("run"),
            "--no-cache",
            "--scheduler",
            address,
        )
        wait_for_fits(spec, 2)
        os.kill(fits(spec)[-1], signal.SIGKILL)
        assert run.wait(120) == 0 and set(fits(spec)) <= set(both)

        images = {
            "table": mri_cohort(12),
            "label": "diagnosis",
            "image": "image",
            "features": [],
            "regions": "region",
        }
        network = {"data": images, "models": {"m": {"load": ventricle_network()}}}
        remote = xaudit.run(network, scheduler=address)
    assert xaudit.load(spec.with_name("run")).findings == xaudit.run(spec, cache=False).findings
    assert values(remote) == pytest.approx(values(xaudit.run(network)), abs=1e-4)


def values(result):
    return [each.value for each in result.findings if each.status == "ok"]


def test_a_worker_with_other_files_and_an_unencrypted_address_are_refused(spec):
    before = cluster.fingerprint([spec])
    spec.write_text(SPEC + "\n")
    with pytest.raises(InputError, match="image and region files"):
        cluster._require_same(before, cluster.fingerprint([spec]), "A worker")
    with pytest.raises(InputError, match="tls://"):
        cluster.Cluster("tcp://scheduler.invalid:8786", [], None, None, None, False)


def test_worker_count_and_label_names_change_nothing(monkeypatch):
    table = dementia_cohort(120, classes=3)
    plain = audit("logistic", table)
    monkeypatch.setattr(workers, "cpu_count", lambda: 1)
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


def test_help_imports_no_heavy_library():
    from helpers import modules_imported_by

    assert not modules_imported_by("--help") & {"numpy", "pydantic"}
    assert Path(xaudit.__file__).with_name("py.typed").exists()
