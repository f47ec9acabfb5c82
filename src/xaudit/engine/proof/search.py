"""The search for the setting under which a model gives its vendor's scores."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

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
    can_change_view,
    changes_in,
    feature_orders,
    framings,
    plain_view,
    scalings,
    volume_pipelines,
    whole_image_key,
    with_image_keys,
)
from xaudit.engine.toml_text import as_toml
from xaudit.models.model import Model
from xaudit.models.spec import MOST_TOLERANCE
from xaudit.models.view.image_spec import ImageSpec

_PROBES = 6  # cases on which a setting is tried
_VERIFIED_ON = 200  # and on which it is then proved
_STARTS = 3  # settings from which each step is varied, before the pairs and again after them
_SECONDS = 180  # the audit stops either way; only the advice depends on this
_MUCH_NEARER = 0.2  # times the largest difference at the start
_NEAR = 10  # times the tolerance

Predict = Callable[[pd.DataFrame], Floats]


@dataclass(frozen=True)
class _Outcome:
    distance: float = np.inf  # from the vendor's scores, in log-odds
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

    def is_near_on_one(self, predict: Predict) -> bool:
        """A cheap first test, on the case of which the vendor is least sure."""
        case = self.probes.take(np.abs(self.probes.scores[:, 0] - 0.5).argsort()[:1])
        try:
            ours = predict(self.cohort.inputs.iloc[case.cases])
        except Exception:
            return False
        return bool(case.gaps(ours)[0] <= _NEAR * case.tolerance)

    def largest_gap(self, predict: Predict) -> float:
        """Over many cases, since a search can fit its few probes by chance."""
        return float(self.many.gaps(predict(self.cohort.inputs.iloc[self.many.cases])).max())

    def _on(self, reference: Reference, predict: Predict) -> _Outcome:
        ours = predict(self.cohort.inputs.iloc[reference.cases])
        others = rereadings(ours, self.model, self.cohort, reference)
        for scores, rereading in [(ours, ""), *others]:
            if not reference.differ(scores).any():
                return _Outcome(0, reproduces=True, rereading=rereading)
        edge = reference.tolerance
        mine = logit(ours[:, reference.classes].clip(edge, 1 - edge))
        theirs = logit(reference.scores.clip(edge, 1 - edge))
        distance = float(np.nanmean(np.abs(mine - theirs)))
        return _Outcome(distance)


@dataclass(frozen=True)
class Cure:
    text: str  # names the setting or, failing that, what to ask the vendor for
    image: Keys | None = None  # the whole key `image`, if that alone reproduces the scores


def diagnose(
    model: Model, cohort: Cohort, reference: Reference, ours: Floats, *, has_own_steps: bool
) -> Cure:
    """Try the usual mistakes on a model whose scores, `ours`, differ from its vendor's."""
    judge = _Judge(model, cohort, reference, ours)
    as_it_is = judge(model.predict)
    if as_it_is.reproduces and as_it_is.rereading:
        return Cure(as_it_is.rereading)
    if text := _by_feature_order(model, judge):
        return Cure(text)

    advice = "Check that the model's version, and its inputs and their units, are the vendor's."
    if can_change_view(model) and not has_own_steps:
        advice = "Ask the vendor for their own function, and name it as `preprocess`."
        keys, outcome = _ViewSearch(model, judge).nearest()
        image = whole_image_key(model, keys)
        how = f"with {_in_words(model, keys)}. Set `image = {{ {as_toml(image)} }}`."
        if outcome.reproduces and outcome.rereading:
            return Cure(f"They are reproduced {how} {outcome.rereading}")
        if outcome.reproduces:
            return Cure(f"They are reproduced {how}", image)
        if outcome.distance < as_it_is.distance:
            gap = judge.largest_gap(with_image_keys(model, keys).predict)
            if gap < min(_MUCH_NEARER * reference.gaps(ours).max(), MOST_TOLERANCE):
                return Cure(
                    f"No usual setting reproduces them. {advice} They come to within {gap:.2g} "
                    f"{how} Then, if the vendor's hardware or image decoder explains the rest, "
                    "allow it with `reference_tolerance`."
                )
    return Cure(f"No usual setting reproduces them. {pattern(ours, reference) or advice}")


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


class _ViewSearch:
    """The search among the keys of `image`. A setting is a dict of those that it changes."""

    def __init__(self, model: Model, judge: _Judge) -> None:
        assert judge.cohort.scans is not None
        self._model = model
        self._judge = judge
        self._shapes = {scan.shape[1:] for scan in judge.cohort.scans}
        self._axes = judge.cohort.scans[0].reading.axes
        self._start = plain_view(model).model_dump()
        self._tried: dict[str, tuple[Keys, _Outcome]] = {}
        self._varied: set[str] = set()

    def nearest(self) -> tuple[Keys, _Outcome]:
        deadline = time.monotonic() + _SECONDS
        for keys in self._settings():
            if self._outcome(keys).reproduces:
                keys = self._fewest(keys)
                return keys, self._outcome(keys)
            if time.monotonic() > deadline:
                break
        return min(self._tried.values(), key=lambda entry: entry[1].distance)

    def _settings(self) -> Iterator[Keys]:
        """Mostly each cure brings the scores nearer. Where two help only together, pairs find them."""
        view = ImageSpec(**self._start)
        yield {}
        yield from self._around_the_nearest()
        yield from self._promising(volume_pipelines(view, self._shapes, self._axes))
        for _ in range(_STARTS - 1):
            yield from self._around_the_nearest()
        pairs = product(scalings(view), framings(view, self._shapes))
        yield from self._promising(scaling | framing for scaling, framing in pairs)
        for _ in range(_STARTS):
            yield from self._around_the_nearest()

    def _around_the_nearest(self) -> Iterator[Keys]:
        """Each step is varied, from the nearest setting that has not been varied yet."""
        fresh = [name for name in self._tried if name not in self._varied]
        name = min(fresh, key=lambda each: self._tried[each][1].distance)
        self._varied.add(name)
        keys = self._tried[name][0]
        view = ImageSpec(**self._start | keys)
        for suspect in [*scalings(view), *framings(view, self._shapes)]:
            yield keys | suspect

    def _promising(self, settings: Iterator[Keys]) -> Iterator[Keys]:
        """A setting that fails on a first case yields no change."""
        for keys in settings:
            yield keys if self._judge.is_near_on_one(self._predict(keys)) else {}

    def _predict(self, keys: Keys) -> Predict:
        return lambda table: with_image_keys(self._model, keys).predict(table)

    def _outcome(self, keys: Keys) -> _Outcome:
        name = repr(self._start | keys)
        if name not in self._tried:
            self._tried[name] = keys, self._judge(self._predict(keys))
        return self._tried[name][1]

    def _fewest(self, keys: Keys) -> Keys:
        """Without the changes that the search made on its way, and that do not matter."""
        keys = changes_in(self._model, keys)
        for key in list(keys):
            without = {other: value for other, value in keys.items() if other != key}
            if self._outcome(without).reproduces:
                keys = without
        return keys


def _in_words(model: Model, keys: Keys) -> str:
    changed = changes_in(model, keys)
    steps = {key: value for key, value in changed.items() if value is not None}
    described = [f"`{as_toml(steps)}`"] if steps else []
    if "resize" in changed:
        described.append("no crop" if changed["resize"] is None else "a centre crop")
    return " and ".join(described) or "plain resizing"
