"""What noise, missing inputs and the luck of the folds do, and where the errors lie."""

from xaudit.record.measures.discrimination import ACCURACY, AUROC
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import LOSS

AUROC_SPREAD = Measure(
    "auroc_spread",
    label="AUROC spread over folds",
    definition="The standard deviation of the folds' AUROCs. Its control is what the sizes of their "
    "test sets alone would give.",
    section="robustness",
    better="lower",
)

DECISIONS_CHANGED = Measure(
    "decisions_changed",
    label="Decisions changed",
    definition="The share of cases whose predicted class changes when the inputs are disturbed.",
    section="robustness",
    better="lower",
)

ERROR_RATE = Measure(
    "error_rate",
    label="Error rate",
    definition="The share of these cases that are classed wrongly.",
    section="robustness",
    better="lower",
)

CONFIDENT_ERRORS = Measure(
    "confident_errors",
    label="Confident errors",
    definition="The share of errors made with a probability of 0.9 or more.",
    section="robustness",
    better="lower",
)

AUROC_LOSS = LOSS.of(AUROC)
ACCURACY_LOSS = LOSS.of(ACCURACY)
