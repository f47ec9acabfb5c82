"""What changes from one cohort to another, and what leakage would add."""

from xaudit.record.measures.discrimination import ACCURACY, AUROC, BALANCED_ACCURACY
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import DROP, INFLATION

COHORT_SHIFT = Measure(
    "cohort_shift",
    label="Feature shift",
    definition="The total variation distance between a feature's binned values in training and test "
    "cohorts: 0 is the same, 1 is no overlap.",
    section="transfer",
)

LABEL_SHIFT = Measure(
    "label_shift",
    label="Label shift",
    definition="The same distance between the cohorts' shares of classes.",
    section="transfer",
)

AUROC_DROP = DROP.of(AUROC)
BALANCED_ACCURACY_DROP = DROP.of(BALANCED_ACCURACY)

AUROC_INFLATION = INFLATION.of(AUROC)
ACCURACY_INFLATION = INFLATION.of(ACCURACY)
