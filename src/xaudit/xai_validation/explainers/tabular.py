"""Explainers of tables other than SHAP: LIME, and what a model says of itself."""

from typing import Any

import numpy as np

from xaudit import seeds
from xaudit.data.cohort import Floats
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.attribution import Attribution, Batch


def lime(batch: Batch) -> Attribution:
    """A weighted ridge regression on which features are kept (Ribeiro et al. 2016).

    The kernel's width and the penalty are those of the `lime` package. A feature that is not kept
    takes a background row's value.
    """
    masker, features = batch.masker, batch.cases.shape[1]
    rows, cases = len(masker.background), np.arange(len(batch.targets))
    keep = (
        seeds.generator(batch.explainer_seed, "lime").random(
            (rows, max(64, 2 * features), features)
        )
        < 0.5
    )
    outputs = np.hstack(
        list(
            masker.each_background(
                lambda row: masker.predict(keep[row], row)[cases, :, batch.targets]
            )
        )
    )
    design = keep.reshape(-1, features).astype(float)
    weights = np.exp(-(1 - design).sum(axis=1) / (2 * 0.75**2 * features))
    design -= np.average(design, axis=0, weights=weights)
    return Attribution(
        np.linalg.solve(
            design.T * weights @ design + np.eye(features), design.T * weights @ outputs.T
        ).T
    )


def _own(batch: Batch, method: str) -> Floats:
    if not hasattr(batch.model.native, method):
        raise Undefined(f"the model has no method `{method}`")
    return np.asarray(
        getattr(batch.model.native, method)(batch.model.native_inputs(batch.cases)), float
    )


def attention(batch: Batch, rollout: bool = False) -> Attribution:
    """What the class token attends to: the mean over layers, or their product (Abnar and Zuidema 2020)."""
    weights = _own(batch, "attention")
    if weights.ndim == 2:
        return Attribution(weights)
    combined = weights.mean(axis=1)
    pairs = combined[:, 1:, 1:].mean(axis=0)
    if rollout:
        identity = np.eye(weights.shape[-1])
        combined = identity
        for layer in weights.swapaxes(0, 1):
            combined = (layer + identity) / 2 @ combined
    return Attribution(combined[:, 0, 1:], pairs=None if rollout else pairs)


def rollout(batch: Batch) -> Attribution:
    return attention(batch, rollout=True)


def terms(batch: Batch) -> Attribution:
    return Attribution(_own(batch, "terms")[np.arange(len(batch.targets)), :, batch.native_targets])


def tree_importance(batch: Batch) -> Attribution:
    """One ranking for every case."""
    model = batch.model
    classifier: Any = model.native[-1] if hasattr(model.native, "steps") else model.native
    owners = model.encoding.owners if model.encoding else np.arange(batch.cases.shape[1])
    shares = getattr(classifier, "feature_importances_", ())
    if len(shares) != len(owners):
        raise Undefined("the model has no `feature_importances_` for these features")
    return Attribution(
        np.tile(np.bincount(owners, shares, batch.cases.shape[1]), (len(batch.targets), 1))
    )
