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
from xaudit.engine.executors import dask
from xaudit.engine.executors import local
from xaudit.evaluation.protocols.trial import Trainer
from xaudit.fixtures.dementia import dementia_cohort
from xaudit.fixtures.mri import mri_cohort, write_cohort
from xaudit.fixtures.networks import ventricle_network
from xaudit.models import runtime

from projects import SPEC, fits, start, values, wait_for_fits, write_project


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.setenv("XAUDIT_CACHE", str(tmp_path / "cache"))
    return write_project(tmp_path)


def test_a_cache_that_others_can_write_is_refused(spec):
    cache.location().mkdir(parents=True)
    cache.location().chmod(0o777)
    with pytest.raises(InputError, match="open to other users"):
        xaudit.run(spec)



def test_a_library_that_is_not_installed_has_no_version(monkeypatch):
    monkeypatch.setattr(cache, "_LIBRARIES", "numpy no-such-library")
    assert list(cache.library_versions.__wrapped__()) == ["numpy"]
