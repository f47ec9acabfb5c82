"""Each Quantus metric that a spec names is a check."""

from collections.abc import Iterator

from xaudit.evaluation.check import Check, NotApplicable, Output, check
from xaudit.record.measures.explanations import from_quantus
from xaudit.xai_validation.explained import CaseScores, Explained
from xaudit.xai_validation.settings import Explanations


def quantus_check(metric: str) -> Check:
    """The check for a metric named by its class, such as "MaxSensitivity"."""
    measure = from_quantus(metric)

    @check(of=Explained, name=measure.name, measures=[measure])
    def evaluate(
        explained: Explained, settings: Explanations, seed: int
    ) -> Iterator[Output | CaseScores]:
        from xaudit.xai_validation import quantus_bridge

        if not explained.explainer.per_case:
            raise NotApplicable("the explainer gives one ranking for all cases")
        yield from quantus_bridge.check(metric, explained, settings, seed)

    return evaluate
