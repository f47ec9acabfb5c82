"""What several test files share."""

import subprocess
import sys

import numpy as np
import pandas as pd
from scipy.special import expit
from typer.testing import CliRunner

import xaudit
from xaudit.cli.main import app
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.fixtures.dementia import dementia_cohort

QUICK = {"evaluation": {"resamples": 200}, "explanations": {"cases": 100}, "cache": False}


def cli(*arguments, input=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False)


def modules_imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "xaudit", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def audit(model, table=None, **options):
    table = dementia_cohort(400) if table is None else table
    return xaudit.audit(model, table, "diagnosis", subject="subject", **QUICK | options)


def risks(size=1000, seed=0):
    """Calibrated predictions."""
    random = np.random.default_rng(seed)
    risk = expit(random.normal(-0.5, 1.5, size))
    columns = {"y": (random.random(size) < risk).astype(int), "risk": risk}
    return pd.DataFrame(columns | {"sex": random.choice(["f", "m"], size)})


def score(table, columns="risk", **options):
    return xaudit.score(table, columns, **{"label": "y", "resamples": 200} | options)


def predictions(labels, scores, subjects=None):
    labels, scores, rows = np.asarray(labels), np.asarray(scores, float), np.arange(len(labels))
    scores = np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores
    classes = tuple(map(str, range(scores.shape[1])))
    subjects = rows if subjects is None else np.asarray(subjects)
    return Predictions(labels, scores, classes, subjects, rows, 0 * rows)


def sample(*arguments):
    return Sample.resampled(predictions(*arguments), 200, 0)


def flagged(result, kind):
    return [flag for flag in result.flags if flag.kind == kind]


def outcome(result, topic, about=None):
    statements = result.summary().statements
    (only,) = (s for s in statements if s.topic == topic and about in (None, s.about))
    return only.outcome
