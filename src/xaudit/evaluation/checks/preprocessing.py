"""A network that is fed scans in the wrong way gives poor scores without any error."""

from collections.abc import Iterator

from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.settings import Evaluation
from xaudit.models.model import Model
from xaudit.record.finding import Flag
from xaudit.record.flags import PREPROCESSING_ASSUMED


@check(of=Model, flags=[PREPROCESSING_ASSUMED])
def preprocessing(model: Model, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether a step of a fitted model's preprocessing was assumed, and not confirmed."""
    if model.view is None:
        raise NotApplicable("the model takes no images")
    if model.set_up.assumed and not model.set_up.confirmed_cases:
        yield PREPROCESSING_ASSUMED.flag(
            "medium",
            f"The model's set-up is unconfirmed, and this was assumed. {' '.join(model.set_up.assumed)} "
            "If it was built otherwise, these figures understate it. Give `reference` or `preprocess`.",
        )
