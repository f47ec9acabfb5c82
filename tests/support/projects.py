"""A small project on disk, with a slow recipe that logs each fit, and processes that run it."""

import subprocess
import sys
import time

from xaudit.fixtures.dementia import dementia_cohort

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


def write_project(folder):
    """Returns the path of its spec."""
    dementia_cohort(100).to_csv(folder / "t.csv", index=False)
    (folder / "vendor.py").write_text(VENDOR.format(log=str(folder / "fits")))
    (folder / "fits").touch()
    (folder / "audit.toml").write_text(SPEC)
    return folder / "audit.toml"


def fits(spec):
    """The process that made each fit of the slow recipe so far."""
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


def values(result):
    return [finding.value for finding in result.findings if finding.status == "ok"]
