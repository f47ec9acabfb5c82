"""The search for the setting under which a model gives its vendor's scores."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

from xaudit.data.arrays import Floats
from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.engine.proof.outputs import pattern, rereadings
from xaudit.engine.proof.reference import Reference
from xaudit.engine.proof.suspects import (
    Keys,
    as_toml,
    can_change_view,
    feature_orders,
    image_suspects,
    plain_view,
    with_image_keys,
)
from xaudit.models.model import Model
from xaudit.models.view.image_spec import ImageSpec

_PROBES = 6  # cases on which a setting is tried
_VERIFIED_ON = 200  # and on which it is then proved
_STARTS = 6  # settings from which each other step is varied in turn
_SECONDS = 180  # the audit stops either way; only the advice depends on this
_MUCH_NEARER = 0.2  # times the distance at the start
_DEFAULTS = ImageSpec().model_dump()

Predict = Callable[[pd.DataFrame], Floats]


@dataclass(frozen=True)
class _Outcome:
    distance: float = np.inf  # from the vendor's scores, in log-odds
    largest_gap: float = np.inf
    reproduces: bool = False
    rereading: str = ""  # the mistake after the model, if there is one as well


class _Judge:
    """Holds settings against the vendor's scores."""

    def __init__(self, model: Model, cohort: Cohort, reference: Reference, ours: Floats) -> None:
        self.model = model
        self.cohort = cohort
        worst_first = np.argsort(-reference.gaps(ours), kind="stable")
        # Scores near 0 or 1 agree under any setting.
        least_sure_first = np.argsort(np.nanmin(np.abs(reference.scores - 0.5), axis=1))
        in_turn = pd.unique(np.column_stack([worst_first, least_sure_first]).ravel())
        self.probes = reference.take(in_turn[:_PROBES])
        self.many = reference.take(in_turn[:_VERIFIED_ON])

    def __call__(self, predict: Predict) -> _Outcome:
        try:
            outcome = self._on(self.probes, predict)
            return self._on(self.many, predict) if outcome.reproduces else outcome
        except Exception:  # such as a size that the network cannot take
            return _Outcome()

    def _on(self, reference: Reference, predict: Predict) -> _Outcome:
        ours = predict(self.cohort.inputs.iloc[reference.cases])
        others = rereadings(ours, self.model, self.cohort.classes, reference)
        for scores, rereading in [(ours, ""), *others]:
            if not reference.differ(scores).any():
                return _Outcome(0, 0, reproduces=True, rereading=rereading)
        edge = reference.tolerance
        mine = logit(ours[:, reference.classes].clip(edge, 1 - edge))
        theirs = logit(reference.scores.clip(edge, 1 - edge))
        distance = float(np.nanmean(np.abs(mine - theirs)))
        return _Outcome(distance, float(reference.gaps(ours).max()))


def diagnose(
    model: Model, cohort: Cohort, reference: Reference, ours: Floats, *, has_own_steps: bool
) -> str:
    """Sentences that name the cure for a mismatch or, failing that, what to ask the vendor for."""
    judge = _Judge(model, cohort, reference, ours)
    as_it_is = judge(model.predict)
    if as_it_is.reproduces and as_it_is.rereading:
        return as_it_is.rereading
    if cure := _by_feature_order(model, judge):
        return cure

    nearest = None
    if can_change_view(model) and not has_own_steps:
        keys, outcome = _nearest_view(model, judge)
        if outcome.reproduces:
            return f"{_image_cure(model, keys, 'They are reproduced')} {outcome.rereading}".strip()
        if outcome.distance < _MUCH_NEARER * as_it_is.distance:
            nearest = _image_cure(model, keys, f"They come nearest, to {outcome.largest_gap:.2g},")

    if model.view is None or has_own_steps:
        ask = "Check that the model's version, and its inputs and their units, are the vendor's."
    else:
        ask = "Ask the vendor for their own function, and name it as `preprocess`."
    shown = pattern(ours, reference)
    if shown:
        return shown
    return " ".join(filter(None, ["No usual setting reproduces them.", nearest, ask]))


def _by_feature_order(model: Model, judge: _Judge) -> str | None:
    columns = [name for name in model.features if name != IMAGE]
    if not model.by_position or len(columns) < 2:
        return None
    for order in feature_orders(columns):
        outcome = judge(partial(_predict_in_order, model, dict(zip(order, columns, strict=True))))
        if outcome.reproduces:
            cure = f"It takes its features in another order. In [data], set `{as_toml({'features': order})}`."
            return f"{cure} {outcome.rereading}".strip()
    return None


def _predict_in_order(model: Model, places: dict[str, str], table: pd.DataFrame) -> Floats:
    return model.predict(table.rename(columns=places))


def _nearest_view(model: Model, judge: _Judge) -> tuple[Keys, _Outcome]:
    """Best first: each step is varied from the nearest setting that has not been a start yet."""
    assert judge.cohort.scans is not None
    shapes = {scan.shape[1:] for scan in judge.cohort.scans}
    start = plain_view(model).model_dump()
    deadline = time.monotonic() + _SECONDS
    tried: dict[str, tuple[Keys, _Outcome]] = {}

    def outcome_of(keys: Keys) -> _Outcome:
        name = repr(start | keys)
        if name not in tried:
            tried[name] = keys, judge(lambda table: with_image_keys(model, keys).predict(table))
        return tried[name][1]

    outcome_of({})
    started: set[str] = set()
    for _ in range(_STARTS):
        name = min(tried.keys() - started, key=lambda each: (tried[each][1].distance, each))
        started.add(name)
        keys = tried[name][0]
        for suspect in image_suspects(ImageSpec(**start | keys), shapes):
            if outcome_of(keys | suspect).reproduces:
                return _fewest(keys | suspect, start, outcome_of)
            if time.monotonic() > deadline:
                break
    return min(tried.values(), key=lambda entry: entry[1].distance)


def _fewest(
    keys: Keys, start: Keys, outcome_of: Callable[[Keys], _Outcome]
) -> tuple[Keys, _Outcome]:
    """Without the changes that the search made on its way, and that turn out not to matter."""
    keys = {key: value for key, value in keys.items() if value != start[key]}
    for key in list(keys):
        without = {other: value for other, value in keys.items() if other != key}
        if outcome_of(without).reproduces:
            keys = without
    return keys, outcome_of(keys)


def _image_cure(model: Model, keys: Keys, opening: str) -> str:
    """The changes, and then the whole key, which replaces any step that the model declares."""
    start = plain_view(model).model_dump()
    changed = {key: value for key, value in keys.items() if value != start[key]}
    view = start | changed
    whole = {key: value for key, value in view.items() if value != _DEFAULTS[key]}
    if model.image.is_function or changed.keys() & {"mean", "std"}:
        whole["scale"] = view["scale"]
    whole |= {
        key: view[key]
        for key in changed.keys() & {"scale", "colours", "transpose", "channels_last"}
    }

    steps = {key: value for key, value in changed.items() if value is not None}
    described = [f"`{as_toml(steps)}`"] if steps else []
    if changed.get("resize") is not None:
        described.append("a centre crop")
    elif "resize" in changed:
        described.append("no crop")
    how = " and ".join(described) or "plain resizing"
    return f"{opening} with {how}. Set `image = {{ {as_toml(whole)} }}`."
