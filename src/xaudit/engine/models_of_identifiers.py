"""A fitted model that was trained on an identifier, which the audit has kept from it."""

from collections.abc import Iterator
from contextlib import contextmanager

from xaudit.data.cohort import Cohort
from xaudit.errors import InputError, listing
from xaudit.models.capabilities import KnowsFeatureCount, has
from xaudit.models.model import Model


@contextmanager
def naming_left_out(cohort: Cohort) -> Iterator[None]:
    """Add to any InputError from this block which columns were not made inputs, and the remedy."""
    try:
        yield
    except InputError as error:
        if not cohort.left_out:
            raise
        raise InputError(
            f"{error} The audit's features leave out what looks like an identifier or a row "
            f"number: {listing(cohort.left_out)}. A model that was trained on one should be "
            "trained again without it. To audit it as it is, list the column under `keep`."
        ) from error


def require_all_inputs(model: Model, cohort: Cohort) -> None:
    """A model that takes columns by position cannot name the one that it lacks."""
    if not cohort.left_out or not model.by_position or not has(model.native, KnowsFeatureCount):
        return
    wanted = model.native.n_features_in_
    if wanted > len(model.features):
        raise InputError(f"it takes {wanted} features, and would get {len(model.features)}.")
