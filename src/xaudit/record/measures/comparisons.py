"""Differences between models."""

from xaudit.record.measures.calibration import BRIER
from xaudit.record.measures.discrimination import ACCURACY, AUROC, AVERAGE_PRECISION, F1
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import DIFFERENCE

FOLD_AUROC_DIFFERENCE = Measure(
    "fold_auroc_difference",
    label="AUROC difference over folds",
    definition="Compares two recipes, not two fitted models, by the corrected resampled t-test "
    "(Nadeau and Bengio 2003).",
    section="comparisons",
)

WILCOXON = Measure(
    "wilcoxon",
    label="Wilcoxon statistic",
    definition="The signed-rank test of AUROCs over folds or cohorts. Over folds, its variance is "
    "inflated as in the corrected t-test.",
    section="comparisons",
)

FRIEDMAN = Measure(
    "friedman",
    label="Friedman statistic",
    definition="The rank test of whether any of three or more models differs, over folds or cohorts.",
    section="comparisons",
)

COCHRAN_Q = Measure(
    "cochran_q",
    label="Cochran's Q",
    definition="Tests whether any of three or more models differs in accuracy.",
    section="comparisons",
)

AUROC_DIFFERENCE = DIFFERENCE.of(AUROC)
AVERAGE_PRECISION_DIFFERENCE = DIFFERENCE.of(AVERAGE_PRECISION)
ACCURACY_DIFFERENCE = DIFFERENCE.of(ACCURACY)
F1_DIFFERENCE = DIFFERENCE.of(F1)
BRIER_DIFFERENCE = DIFFERENCE.of(BRIER)
