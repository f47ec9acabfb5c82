"""scikit-learn walks its trees without bounds checks, so those from a file are checked first."""

from collections.abc import Iterable
from types import FunctionType
from typing import Any

import numpy as np

_UNKNOWN = np.inf  # as a number of features
_LEAF = -1  # in place of a child, in a Tree


def check_trees(estimator: object) -> None:
    """Refuse a malformed tree anywhere inside an estimator."""
    _check_trees(estimator, _UNKNOWN, {})


def _check_trees(part: Any, feature_count: float, visited: dict[tuple[int, float], Any]) -> None:
    """Check all that is inside `part`, which is given so many features."""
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
    elif hasattr(part, "__dict__") and not isinstance(part, type | FunctionType):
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


def _is_sound_search_tree(tree: Any, feature_count: float) -> bool:
    """A tree of nearest neighbours. Node i holds a range of points, and has children 2i+1, 2i+2."""
    points, order, nodes, bounds, *_, metric, _ = tree.__getstate__()
    point_count, width = points.shape
    corners = 2 if type(tree).__name__ == "KDTree" else 1  # of a box, or the centre of a ball
    _, weights, _ = metric.__getstate__()
    last_children = 2 * np.flatnonzero(nodes["is_leaf"] == 0) + 2
    return bool(
        len(nodes) > 0
        and np.array_equal(np.sort(order), np.arange(point_count))
        and bounds.shape == (corners, len(nodes), width)
        and (nodes["idx_start"] >= 0).all()
        and (nodes["idx_start"] <= nodes["idx_end"]).all()
        and (nodes["idx_end"] <= point_count).all()
        and (last_children < len(nodes)).all()
        and (type(metric).__name__ != "MinkowskiDistance64" or len(weights) in (0, width))
    )


_IS_SOUND = {
    "Tree": _is_sound_tree,
    "TreePredictor": _is_sound_predictor,
    "KDTree": _is_sound_search_tree,
    "BallTree": _is_sound_search_tree,
}
