"""Checks of the explained model itself: what each kind of input adds, and how true its stand-in is."""

from collections.abc import Iterator
from math import factorial

import numpy as np

from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY
from xaudit.evaluation.check import Output, check
from xaudit.record.measures.explanations import MODALITY_SHARE, STAND_IN_AGREEMENT
from xaudit.xai_validation.explained import Chosen
from xaudit.xai_validation.settings import Explanations


@check(of=Chosen, measures=[MODALITY_SHARE])
def modality_share(chosen: Chosen, settings: Explanations, seed: int) -> Iterator[Output]:
    """Exact Shapley values with each kind of input as one player, as shares of their sizes."""
    kinds = [name if name in (IMAGE, HISTORY) else "table" for name in chosen.inputs]
    names, owners = np.unique(kinds, return_inverse=True)
    if (players := len(names)) < 2:
        return
    few = chosen.few(settings.costly, seed)
    coalitions = np.array(list(np.ndindex(*[2] * players)), bool)
    worth = np.concatenate(
        [
            b.masker.average(coalitions[:, owners])[np.arange(len(b.targets)), :, b.targets]
            for b in few.batches
        ]
    )
    weights = np.array([factorial(k) * factorial(players - k - 1) for k in range(players)] + [0])
    sizes = coalitions.sum(axis=1, keepdims=True)
    values = np.abs(worth @ np.where(coalitions, weights[sizes - 1], -weights[sizes]))
    totals = values.sum(axis=1, keepdims=True)
    for name, shares in zip(names, (values / np.where(totals > 0, totals, np.nan)).T, strict=True):
        yield few.scores("modality_share", shares, "share").finding({"input": str(name)})


@check(of=Chosen, measures=[STAND_IN_AGREEMENT])
def stand_in_agreement(chosen: Chosen, settings: Explanations, seed: int) -> Iterator[Output]:
    """The share of held-out cases that the stand-in calls as the real model does."""
    imitated = []
    for batch in chosen.batches:
        if not (batch.model.view and hasattr(batch.model.native, "imitate")):
            return
        imitated.append(batch.model.columns[batch.model.native.imitate(batch.cases).argmax(axis=1)])
    real = np.concatenate(
        [batch.model.predict(batch.cases).argmax(axis=1) for batch in chosen.batches]
    )
    same = chosen.scores("stand_in_agreement", 1.0 * (np.concatenate(imitated) == real), "rate")
    yield same.finding(control=np.bincount(real).max() / len(real))
