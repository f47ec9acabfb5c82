"""What the move from one cohort to another costs."""

from collections.abc import Iterator

from xaudit.evaluation import metrics
from xaudit.evaluation.check import check, failure
from xaudit.evaluation.estimates import estimate
from xaudit.evaluation.intervals import unpaired_difference
from xaudit.evaluation.metrics import Metric
from xaudit.evaluation.predictions import Sample
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.targets import Transfer
from xaudit.record.finding import Finding
from xaudit.record.measures.variants import DROP

# Neither depends on the prevalence, which often differs between cohorts.
_COMPARED = (metrics.auroc, metrics.balanced_accuracy)


@check(of=Transfer, measures=[DROP.of(metric.measure) for metric in _COMPARED])
def drop_on_other_cohort(transfer: Transfer, settings: Evaluation, seed: int) -> Iterator[Finding]:
    """How much worse the model does on another cohort than on held-out cases of its own."""
    internal = Sample.resampled(transfer.internal, settings.resamples, seed)
    external = Sample.resampled(transfer.external, settings.resamples, seed)
    for metric in _COMPARED:
        yield _drop(metric, internal, external)


def _drop(metric: Metric, internal: Sample, external: Sample) -> Finding:
    name = DROP.of(metric.measure).name
    try:
        drop = unpaired_difference(estimate(metric, internal), estimate(metric, external))
        return drop.finding(name, p=drop.p(), control=0.0)
    except Exception as error:
        return failure(name, error, where={})
