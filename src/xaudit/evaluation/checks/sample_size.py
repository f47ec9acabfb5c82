"""Whether each class was tested on enough people."""

from collections.abc import Iterator

from xaudit.data.arrays import count
from xaudit.evaluation.check import check
from xaudit.evaluation.predictions import Predictions
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import ModelsOnCohort
from xaudit.record.finding import Flag
from xaudit.record.flags import SMALL_SAMPLE

_ENOUGH_SUBJECTS = 100  # with the event and without, for a validation (Collins et al. 2016)
_VERY_FEW_SUBJECTS = 30


@check(of=ModelsOnCohort, flags=[SMALL_SAMPLE])
def sample_size(models: ModelsOnCohort, settings: Evaluation, seed: int) -> Iterator[Flag]:
    """Whether each class was tested on enough subjects."""
    least_tested = min(models.predictions.values(), key=Predictions.sizes)
    fewest, rarest_class = min(
        (count(least_tested.subjects[least_tested.labels == label]), name)
        for label, name in enumerate(least_tested.classes)
    )
    if fewest >= _ENOUGH_SUBJECTS:
        return
    subjects = "1 subject" if fewest == 1 else f"{fewest} subjects"
    yield SMALL_SAMPLE.flag(
        "medium" if fewest < _VERY_FEW_SUBJECTS else "low",
        f"Class '{rarest_class}' was tested on only {subjects}. With fewer than about "
        f"{_ENOUGH_SUBJECTS}, intervals are wide and calibration is hard to judge.",
    )
