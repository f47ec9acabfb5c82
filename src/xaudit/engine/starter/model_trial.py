"""The keys under which a fitted model runs, found by trying it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from xaudit.data.cohort import Cohort
from xaudit.data.tables.classes import sorted_classes
from xaudit.engine.candidates import Candidate, resolve
from xaudit.engine.prepare import confirm_set_up, read_cohort
from xaudit.engine.spec import Spec, validated
from xaudit.errors import ModelError, ReferenceMismatch, UnknownClasses, UnknownSize, about_model
from xaudit.models import runtime
from xaudit.models.importing import importing_from

NAME = "vendor"
_SIDES = {2: (224, 256, 128, 64, 299, 150, 96, 32, 384, 512), 3: (96, 64, 128, 32)}
_CASES_TRIED = 4
_ASSUMED = {
    "classes": "The model does not name its classes. They are taken in sorted order.",
    "image": "The model does not say its size. This is the first usual one at which it runs.",
}


@dataclass
class Tried:
    """A model's table of a spec, with what the trial showed."""

    keys: dict[str, Any]
    assumed: dict[str, str] = field(default_factory=dict)  # by key, why its value is a guess
    defaults: tuple[str, ...] = ()  # what else was assumed, for want of a key
    confirmed_cases: int = 0


def try_model(data: Mapping[str, Any], given: Mapping[str, Any], folder: Path) -> Tried:
    """Run a model on a few cases, and add the keys that it turns out to need.

    Args:
        data: The spec's [data].
        given: The model's keys that the user has given.
        folder: That of the spec.
    """

    def spec_with(keys: Mapping[str, Any]) -> Spec:
        return validated(Spec, {"data": data, "models": {NAME: keys}})

    tried = Tried(dict(given))
    settings = runtime.Runtime(device="auto", precision="float32", cache=True)
    with importing_from(folder), runtime.using(settings):
        cohort = read_cohort(spec_with(given), folder, cached=True)
        sizes = _usual_sizes(cohort) if "preprocess" not in given else []
        first_failure = None
        with about_model(NAME):
            while True:
                try:
                    candidate = _running(spec_with(tried.keys), cohort, folder)
                    break
                except UnknownClasses:
                    _assume(tried, "classes", sorted_classes(cohort.classes))
                except (UnknownSize, ModelError) as error:
                    if isinstance(error, ModelError):
                        first_failure = first_failure or error
                    if not sizes:
                        raise first_failure or error from None
                    _assume(tried, "image", {"size": sizes.pop(0)})
            if "reference" in given:
                _prove(tried, candidate, spec_with(tried.keys), cohort, folder)
            else:
                assert candidate.model is not None
                tried.defaults = candidate.model.set_up.assumed
    return tried


def _assume(tried: Tried, key: str, value: object) -> None:
    tried.keys[key] = value
    tried.assumed[key] = _ASSUMED[key]


def _usual_sizes(cohort: Cohort) -> list[list[int]]:
    if cohort.scans is None:
        return []
    rank = len(cohort.scans[0].shape) - 1
    return [[side] * rank for side in _SIDES[rank]]


def _running(spec: Spec, cohort: Cohort, folder: Path) -> Candidate:
    candidate = resolve(NAME, spec, cohort, folder)
    assert candidate.model is not None
    candidate.model.predict(cohort.inputs[:_CASES_TRIED])
    return candidate


def _prove(tried: Tried, candidate: Candidate, spec: Spec, cohort: Cohort, folder: Path) -> None:
    """Compare it with the vendor's scores, and take the steps of `image` that reproduce them."""
    try:
        candidate = confirm_set_up(candidate, spec, cohort, folder)
    except ReferenceMismatch as mismatch:
        if mismatch.image is None:
            raise
        tried.keys["image"] = mismatch.image
        spec = validated(Spec, {"data": spec.data, "models": {NAME: tried.keys}})
        candidate = confirm_set_up(_running(spec, cohort, folder), spec, cohort, folder)
    assert candidate.model is not None
    tried.confirmed_cases = candidate.model.set_up.confirmed_cases
    tried.assumed.clear()
