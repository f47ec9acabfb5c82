"""How a recipe's networks learned."""

from collections.abc import Iterator

from xaudit.evaluation.check import NotApplicable, check
from xaudit.evaluation.protocols.trial import Trial
from xaudit.evaluation.settings import Evaluation
from xaudit.models.capabilities import HasTrainingCurves
from xaudit.record.finding import Curve


@check(of=Trial)
def training_curves(trial: Trial, settings: Evaluation, seed: int) -> Iterator[Curve]:
    """Those of the first fold."""
    estimator = trial.fits[0].model.native
    if not isinstance(estimator, HasTrainingCurves):
        raise NotApplicable("the model kept no training curves")
    for stage, history in estimator.histories_.items():
        yield Curve(kind="training", where={"stage": stage}, series=history)
