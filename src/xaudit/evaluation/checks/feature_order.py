"""A model that does not name its inputs cannot tell when they come in the wrong order."""

from collections.abc import Iterator

from xaudit.data.images.scan import IMAGE
from xaudit.errors import listing
from xaudit.evaluation.check import check
from xaudit.evaluation.settings import Evaluation
from xaudit.models.model import Model
from xaudit.record.finding import Flag
from xaudit.record.flags import FEATURES_BY_POSITION


@check(of=Model, flags=[FEATURES_BY_POSITION])
def feature_order(model: Model, settings: Evaluation, seed: int) -> Iterator[Flag]:
    columns = [name for name in model.features if name != IMAGE]
    if not model.by_position or len(columns) < 2:
        return
    if columns[0] == "x0":  # the user gave a bare array too, and so chose the order
        return
    yield FEATURES_BY_POSITION.flag(
        "medium",
        f"The model does not name its inputs, and got them in this order: {listing(columns)}. "
        "If it was trained on another, every figure is wrong; set the order with `features`.",
    )
