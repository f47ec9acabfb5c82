"""A fitted model's scores against its vendor's. If they differ, the audit stops."""

from dataclasses import replace

import numpy as np

from xaudit.data.arrays import Floats
from xaudit.data.cohort import Cohort
from xaudit.engine.proof.reference import Reference
from xaudit.engine.proof.search import diagnose
from xaudit.engine.proof.suspects import can_change_view, with_image_keys
from xaudit.errors import ReferenceMismatch, listing
from xaudit.models import runtime
from xaudit.models.model import Model
from xaudit.models.set_up import SetUp

_ROUNDED = "Resized pixels are rounded to 8 bits, since that reproduces the vendor's scores."
_TRIED_FIRST = 8  # cases


def confirmed(
    model: Model, cohort: Cohort, readings: list[Reference], *, has_own_steps: bool
) -> Model:
    """The model, marked as confirmed.

    Args:
        model: The fitted model.
        cohort: All cases.
        readings: The vendor's scores, in each way in which they can be read.
        has_own_steps: Whether the spec gives `preprocess`, which no key of `image` can change.

    Raises:
        ReferenceMismatch: If any case differs. The message names the setting that cures it, if one does.
    """
    with runtime.using(replace(runtime.current.get(), precision="float32")):
        ours = model.predict(cohort.inputs.iloc[readings[0].cases])
        reference = min(readings, key=lambda reading: float(np.median(reading.gaps(ours))))
        if not reference.differ(ours).any():
            return _marked(model, reference, ours)
        if rounded := _with_rounding(model, cohort, reference, ours):
            return rounded
        cure = diagnose(model, cohort, reference, ours, has_own_steps=has_own_steps)
    raise ReferenceMismatch(f"{_mismatch(cohort, reference, ours)} {cure.text}", cure.image)


def _marked(model: Model, reference: Reference, ours: Floats) -> Model:
    set_up = replace(
        model.set_up,
        confirmed_cases=len(reference),
        largest_difference=float(reference.gaps(ours).max()),
    )
    return replace(model, set_up=set_up)


def _with_rounding(
    model: Model, cohort: Cohort, reference: Reference, ours: Floats
) -> Model | None:
    """Whether a library rounds as it resizes is no choice of anyone's, so it is not asked for."""
    if not can_change_view(model) or model.image.is_function or model.image.rounded:
        return None
    rounded = with_image_keys(model, {"rounded": True})
    worst = reference.take(np.argsort(-reference.gaps(ours))[:_TRIED_FIRST])
    for part in (worst, reference):
        ours = rounded.predict(cohort.inputs.iloc[part.cases])
        if part.differ(ours).any():
            return None
    rounded = replace(rounded, set_up=model.set_up + SetUp(declared=(_ROUNDED,)))
    return _marked(rounded, reference, ours)


def _mismatch(cohort: Cohort, reference: Reference, ours: Floats) -> str:
    gaps = reference.gaps(ours)
    differing = np.count_nonzero(reference.differ(ours))
    worst_row = cohort.rows[reference.cases[gaps.argmax()]]
    return (
        f"{differing:,} of {len(reference):,} scores differ from the vendor's in "
        f"{listing(reference.columns)}, by up to {gaps.max():.3g} (data row {worst_row}). "
        "It does not run here as it did for them, so it was not audited."
    )
