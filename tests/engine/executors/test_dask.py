"""Dask gives the findings of a plain local run."""

import os
import signal
import socket
from contextlib import ExitStack

import pytest
from projects import SPEC, fits, start, values, wait_for_fits, write_project

import xaudit
from xaudit import InputError
from xaudit.engine.executors import dask
from xaudit.fixtures.mri import mri_cohort
from xaudit.fixtures.networks import ventricle_network


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.setenv("XAUDIT_CACHE", str(tmp_path / "cache"))
    return write_project(tmp_path)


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


def test_a_worker_with_other_files_is_refused(spec):
    before = dask.environment([spec])
    spec.write_text(SPEC + "\n")
    with pytest.raises(InputError, match="files of scans"):
        dask.require_same(before, dask.environment([spec]), "A worker")


def test_a_worker_may_have_more_libraries_but_not_fewer():
    plain = {"numpy": "2.0"}
    with_torch = {"numpy": "2.0", "torch": "2.9"}
    dask.require_same(plain, with_torch, "A worker")
    with pytest.raises(InputError, match="differs from this machine in 'torch'"):
        dask.require_same(with_torch, plain, "A worker")


def test_an_unencrypted_address_is_refused():
    with pytest.raises(InputError, match="tls://"):
        dask.require_usable("tcp://scheduler.invalid:8786")
