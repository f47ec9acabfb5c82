"""Model-agnostic Shapley values: the time to reach one error, against shap and shapiq."""

import logging
import warnings
from functools import partial
from timeit import repeat

import numpy as np
import pandas as pd
import shap
import shapiq
from sklearn.datasets import make_classification
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
)
from sklearn.neural_network import MLPClassifier
from timing import show

from xaudit.xai_validation.explainers.shapley import default_pairs, shapley_values
from xaudit.xai_validation.perturbation.table_masking import Masker
from xaudit.xai_validation.shap_values import as_model

CASES, JUDGED, BACKGROUND = 60, 6, 20  # the error is that of the first cases
STEP, LARGEST_BUDGET = 1.25, 5000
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


def ours(model, cases, background, scale, seed=0):
    frames = (pd.DataFrame(each).add_prefix("x") for each in (cases, background))
    masker = Masker(as_model(model, first := next(frames)), first, next(frames))
    return shapley_values(masker, seed, scale * default_pairs(cases.shape[1]))[0][..., 1]


def permutation(predict, cases, background, budget):
    explainer = shap.PermutationExplainer(predict, background, seed=0)
    return explainer(cases, max_evals=budget, batch_size=budget, silent=True).values


def kernel(predict, cases, background, budget):
    return shap.KernelExplainer(predict, background).shap_values(
        cases, nsamples=budget, l1_reg=False, silent=True
    )


def shapiq_kernel(predict, cases, background, budget):
    """Its SVARM is five or more times slower still, and its Regression MSR is not in every release."""
    features, values = cases.shape[1], []
    for case in cases:

        def game(keep, case=case):
            return (
                predict(np.where(keep[:, None], case, background).reshape(-1, features))
                .reshape(len(keep), -1)
                .mean(axis=1)
            )

        found = shapiq.KernelSHAP(features, pairing_trick=True, random_state=0).approximate(
            budget, game
        )
        values.append([found[(at,)] for at in range(features)])
    return np.array(values)


def compare(model, features):
    X, y = make_classification(2000, features, n_informative=min(features - 2, 15), random_state=0)
    model.fit(X[200:], y[200:])
    cases, background = X[:CASES], X[100 : 100 + BACKGROUND]
    truth = ours(model, cases[:JUDGED], background, 40, seed=1)  # exact at 10 features

    def error_of(values):
        return np.linalg.norm(values[:JUDGED] - truth) / np.linalg.norm(truth)

    def milliseconds_a_case(work, rows):
        return 1000 * min(repeat(partial(work, rows), number=1, repeat=3)) / len(rows)

    own = partial(ours, model, background=background, scale=2)
    wanted, milliseconds = error_of(own(cases)), milliseconds_a_case(own, cases)
    row = {"error": f"{wanted:.1%}", "xaudit, ms a case": f"{milliseconds:.3g}"}
    times = {}
    for peer in (permutation, kernel, shapiq_kernel):

        def work(rows, budget, peer=peer):
            return peer(lambda x: model.predict_proba(x)[:, 1], rows, background, budget)

        # Near 2**features a Kernel method's error falls faster than the root of its budget, so the
        # budget rises in small steps, and only the last is scaled.
        budget = 2 * default_pairs(features)
        while True:
            short = (error_of(work(cases[:JUDGED], budget)) / wanted) ** 2
            if short <= STEP or budget > LARGEST_BUDGET:
                break
            budget = round(budget * STEP)
        times[peer] = short * milliseconds_a_case(partial(work, budget=budget), cases[:JUDGED])
        row[peer.__name__] = f"{times[peer]:.3g}"
    return row | {"ratio to shap": f"{min(times[permutation], times[kernel]) / milliseconds:.1f}"}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    rows = {
        f"{name}, {n} features": compare(model, n)
        for name, model in MODELS.items()
        for n in (10, 32, 130)
    }
    show("Shapley values at equal error", rows)
