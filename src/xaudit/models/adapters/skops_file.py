"""An estimator in a skops file, which runs no code when it is opened."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

# Saved files name these classes by module, so none of ours may move or be renamed.
_TRUSTED = [
    "xaudit.models.encoding.TableEncoder",
    "xaudit.models.frameworks.densenet_hybrid.DenseNetHybrid",
    "xaudit.models.frameworks.dgg_xnet.DggXNet",
    "xaudit.models.frameworks.fusion_ad.FusionAD",
    "xaudit.models.frameworks.hxai.HXAI",
    "xaudit.models.frameworks.xai_bionet.XaiBioNet",
    "xaudit.models.learner.Learner",
    "xaudit.models.stacking.Member",
    "xaudit.models.stacking.Stack",
    "xaudit.models.stacking.WideBoosting",
    "interpret.glassbox._ebm._ebm.ExplainableBoostingClassifier",
    "numpy.dtype",
    "sklearn.metrics.pairwise.rbf_kernel",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    # These two are walked without bounds checks, which `_check_trees` makes up for.
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
]
_UNKNOWN = np.inf  # as a number of features
_LEAF = -1  # in place of a child, in a Tree


def read(path: Path) -> Any:
    import skops.io

    estimator = skops.io.load(path, trusted=_TRUSTED)
    _check_trees(estimator, _UNKNOWN, {})
    return estimator


def _check_trees(part: Any, feature_count: float, visited: dict[tuple[int, float], Any]) -> None:
    """Refuse a malformed tree anywhere inside `part`, which is given so many features."""
    if (id(part), feature_count) in visited:
        return
    visited[id(part), feature_count] = part  # kept alive, so that no other object gets its id

    kind = type(part).__name__
    if kind in _IS_SOUND:
        if not _IS_SOUND[kind](part, feature_count):
            raise ValueError("one of its trees is malformed")
        return

    if _is_container(part):
        for item in _items(part):
            _check_trees(item, feature_count, visited)
    elif hasattr(part, "__dict__") and not callable(part):
        declared = vars(part).get("n_features_in_", _UNKNOWN)
        if kind.endswith(("TreeClassifier", "TreeRegressor")):
            declared = min(declared, feature_count)  # a forest hands its input straight to them
        _check_trees(vars(part), declared, visited)


def _is_container(part: object) -> bool:
    return isinstance(part, list | tuple | dict) or getattr(part, "dtype", None) == np.object_


def _items(container: Any) -> Iterable[Any]:
    if isinstance(container, dict):
        return container.values()
    return getattr(container, "flat", container)


def _is_sound_tree(tree: Any, feature_count: float) -> bool:
    nodes = tree.__getstate__()["nodes"]
    return _splits_are_sound(
        is_split=nodes["left_child"] != _LEAF,
        left=nodes["left_child"],
        right=nodes["right_child"],
        feature=nodes["feature"],
        feature_count=feature_count,
    )


def _is_sound_predictor(predictor: Any, feature_count: float) -> bool:
    """A tree of histogram boosting, whose splits on categories each point to a set of them."""
    nodes = predictor.__getstate__()["nodes"]
    is_split = nodes["is_leaf"] == 0
    on_categories = is_split & (nodes["is_categorical"] != 0)
    if (nodes["bitset_idx"][on_categories] >= len(predictor.raw_left_cat_bitsets)).any():
        return False
    return _splits_are_sound(
        is_split=is_split,
        left=nodes["left"],
        right=nodes["right"],
        feature=nodes["feature_idx"],
        feature_count=feature_count,
    )


def _splits_are_sound(
    *,
    is_split: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    feature: np.ndarray,
    feature_count: float,
) -> bool:
    """Each split leads forward to nodes that exist, by a feature that exists."""
    node_count = len(is_split)
    if node_count == 0 or not np.isfinite(feature_count):
        return False
    leads_forward = np.minimum(left, right) > np.arange(node_count)
    children_exist = np.maximum(left, right) < node_count
    feature_exists = (feature >= 0) & (feature < feature_count)
    return bool((leads_forward & children_exist & feature_exists)[is_split].all())


_IS_SOUND = {"Tree": _is_sound_tree, "TreePredictor": _is_sound_predictor}
