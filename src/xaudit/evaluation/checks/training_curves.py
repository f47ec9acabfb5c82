"""How a recipe's networks learned."""

from collections.abc import Iterator

from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.protocols.trial import Trial
from xaudit.evaluation.settings import Evaluation
from xaudit.models.capabilities import HasTrainingCurves
from xaudit.record.finding import Curve


@check(of=Trial, fails_as="training_curves")
def training_curves(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Curve]:
    """How a recipe's networks learned from epoch to epoch, on the first fold."""
    estimator = trial.fits[0].model.native
    if not isinstance(estimator, HasTrainingCurves) or not estimator.histories_:
        raise NotApplicable("the model kept no training curves")
    for stage, history in estimator.histories_.items():
        yield Curve(kind="training", where={"stage": stage}, series=history)
