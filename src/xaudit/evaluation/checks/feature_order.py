"""A model that does not name its inputs cannot tell when they come in the wrong order."""

from collections.abc import Iterator

from xaudit.data.images.scan import IMAGE
from xaudit.errors import listing
from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.settings import Evaluation
from xaudit.models.model import Model
from xaudit.record.finding import Flag
from xaudit.record.flags import FEATURES_BY_POSITION


@check(of=Model, flags=[FEATURES_BY_POSITION])
def feature_order(model: Model, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a fitted model takes its features by position, which nothing can verify."""
    columns = [name for name in model.features if name != IMAGE]
    if len(columns) < 2:
        raise NotApplicable("the model takes fewer than two features")
    if not model.by_position or model.set_up.confirmed_cases:
        return
    if not model.could_mistake_columns:
        raise NotApplicable("the data came as a bare array, in the order that their owner chose")
    yield FEATURES_BY_POSITION.flag(
        "medium",
        f"The model does not name its inputs, and got them in this order: {listing(columns)}. "
        "If it was trained on another, every figure is wrong; set the order with `features`.",
    )
