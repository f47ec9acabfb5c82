"""A small sample of benchmarks/claims_errors.py."""

import importlib
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(HERE.parents[2] / "benchmarks")
    return importlib.import_module("claims_errors")


def test_no_true_table_is_accused_and_most_wrong_digits_are_caught(benchmark):
    rng = np.random.default_rng(0)
    matrices = [benchmark.random_matrix(rng) for _ in range(8)]
    by_caret = (HERE / "formats/caret_output/random.txt").read_text().split("\f")
    summaries = list(map(benchmark.Printout, by_caret))
    reports = [benchmark.by_scikit_learn(matrix, digits=2) for matrix in matrices]
    quoted = list(map(benchmark.without_matrix, summaries, matrices))

    tally = benchmark.sweep(reports + summaries + quoted)
    assert (tally["tables"], tally["accused"], tally["unsettled"]) == (24, 0, 0)
    assert tally["last caught"] + tally["earlier caught"] >= 20
