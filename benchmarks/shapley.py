"""Model-agnostic Shapley values: the time to reach one error, against shap and shapiq."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from timeit import repeat

import numpy as np
import pandas as pd
import shap
import shapiq
from sklearn.base import BaseEstimator
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
)
from sklearn.neural_network import MLPClassifier
from timing import Row, show

from xaudit.models.adapters.estimator import from_estimator
from xaudit.xai_validation.explainers.shapley import default_pairs, shapley_values
from xaudit.xai_validation.perturbation.table_masking import Masker

FEATURE_COUNTS = (10, 32, 130)
MOST_INFORMATIVE = 15
ROWS = 2000
HELD_OUT = 200  # the first half gives the cases, and the second the background
CASES = 60
JUDGED_CASES = 6  # the error is that of the first cases, and the peers explain only those
BACKGROUND_ROWS = 20
REPEATS = 3

# Multiples of xaudit's default number of coalitions.
OUR_EFFORT = 2
REFERENCE_EFFORT = 40  # exact at 10 features

# A peer's budget is its number of coalitions.
BUDGET_STEP = 1.25
LARGEST_BUDGET = 5000

MODELS = {
    "network": MLPClassifier((64, 64), max_iter=40, random_state=0),
    "stack": StackingClassifier(
        [
            ("forest", RandomForestClassifier(30, min_samples_leaf=5, random_state=0)),
            ("boosted", HistGradientBoostingClassifier(max_iter=40, max_depth=4)),
        ],
        cv=2,
    ),
}


@dataclass(frozen=True)
class Problem:
    """A fitted model, whose risks are to be explained."""

    model: BaseEstimator
    cases: np.ndarray
    background: np.ndarray

    @property
    def features(self) -> int:
        return self.cases.shape[1]

    @property
    def judged(self) -> np.ndarray:
        return self.cases[:JUDGED_CASES]

    @cached_property
    def reference(self) -> np.ndarray:
        """What is taken for the true values of the judged cases."""
        return ours(self, self.judged, REFERENCE_EFFORT, seed=1)

    def risks(self, rows: np.ndarray) -> np.ndarray:
        return self.model.predict_proba(rows)[:, 1]

    def relative_error(self, values: np.ndarray) -> float:
        errors = values[:JUDGED_CASES] - self.reference
        return np.linalg.norm(errors) / np.linalg.norm(self.reference)


# From a problem and a budget to the values of the judged cases.
Peer = Callable[[Problem, int], np.ndarray]


def make_problem(model: BaseEstimator, features: int) -> Problem:
    informative = min(features - 2, MOST_INFORMATIVE)  # two further features are redundant
    X, y = make_classification(ROWS, features, n_informative=informative, random_state=0)
    model.fit(X[HELD_OUT:], y[HELD_OUT:])
    for_cases, for_background = np.split(X[:HELD_OUT], 2)
    return Problem(model, for_cases[:CASES], for_background[:BACKGROUND_ROWS])


def ours(problem: Problem, cases: np.ndarray, effort: int, seed: int = 0) -> np.ndarray:
    table = pd.DataFrame(cases).add_prefix("x")
    background = pd.DataFrame(problem.background).add_prefix("x")
    masker = Masker(from_estimator(problem.model, table), table, background)
    values, _ = shapley_values(masker, seed, pairs=effort * default_pairs(problem.features))
    return values[..., 1]


def permutation(problem: Problem, budget: int) -> np.ndarray:
    explainer = shap.PermutationExplainer(problem.risks, problem.background, seed=0)
    return explainer(problem.judged, max_evals=budget, batch_size=budget, silent=True).values


def kernel(problem: Problem, budget: int) -> np.ndarray:
    explainer = shap.KernelExplainer(problem.risks, problem.background)
    return explainer.shap_values(problem.judged, nsamples=budget, l1_reg=False, silent=True)


def shapiq_kernel(problem: Problem, budget: int) -> np.ndarray:
    """Its SVARM is five or more times slower still, and its Regression MSR is not in every release."""

    def worth(case: np.ndarray, coalitions: np.ndarray) -> np.ndarray:
        mixed = np.where(coalitions[:, None], case, problem.background)
        risks = problem.risks(mixed.reshape(-1, problem.features))
        return risks.reshape(len(coalitions), -1).mean(axis=1)

    values = []
    for case in problem.judged:
        approximator = shapiq.KernelSHAP(problem.features, pairing_trick=True, random_state=0)
        by_coalition = approximator.approximate(budget, partial(worth, case))
        values.append([by_coalition[(feature,)] for feature in range(problem.features)])
    return np.array(values)


def milliseconds(work: Callable[[], object]) -> float:
    return 1000 * min(repeat(work, number=1, repeat=REPEATS))


def peer_milliseconds_a_case(peer: Peer, problem: Problem, wanted_error: float) -> float:
    """What the peer needs to reach this error.

    A sampling error falls with the root of the budget, so the squared ratio of two errors is the
    factor by which a budget falls short. But near 2**features a Kernel method's error falls faster.
    So the budget rises in small steps, and only the last one is scaled.
    """
    budget = 2 * default_pairs(problem.features)
    while True:
        error = problem.relative_error(peer(problem, budget))
        shortfall = (error / wanted_error) ** 2
        if shortfall <= BUDGET_STEP or budget > LARGEST_BUDGET:
            break
        budget = round(budget * BUDGET_STEP)
    return shortfall * milliseconds(partial(peer, problem, budget)) / JUDGED_CASES


def compare(problem: Problem) -> Row:
    explain = partial(ours, problem, problem.cases, OUR_EFFORT)
    error = problem.relative_error(explain())
    our_time = milliseconds(explain) / CASES
    row: Row = {"error": f"{error:.1%}", "xaudit, ms a case": f"{our_time:.3g}"}
    times = {}
    for peer in (permutation, kernel, shapiq_kernel):
        times[peer] = peer_milliseconds_a_case(peer, problem, error)
        row[peer.__name__] = f"{times[peer]:.3g}"
    best_of_shap = min(times[permutation], times[kernel])
    row["ratio to shap"] = f"{best_of_shap / our_time:.1f}"
    return row


def main() -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    rows = {}
    for name, model in MODELS.items():
        for features in FEATURE_COUNTS:
            rows[f"{name}, {features} features"] = compare(make_problem(model, features))
    show("Shapley values at equal error", rows)


if __name__ == "__main__":
    main()
