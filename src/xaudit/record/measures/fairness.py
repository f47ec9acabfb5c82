"""The gaps between the levels of a group."""

from xaudit.record.measures.discrimination import AUROC, F1, FALSE_POSITIVE_RATE, RECALL
from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import GAP

EQUALISED_ODDS = Measure(
    "equalised_odds",
    label="Equalised-odds gap",
    definition="The largest difference between two levels of a group in sensitivity or "
    "false-positive rate. The control of every gap is its mean over 999 shuffles of the "
    "levels between subjects.",
    section="fairness",
    better="lower",
)

DEMOGRAPHIC_PARITY = Measure(
    "demographic_parity",
    label="Demographic-parity gap",
    definition="The largest difference between two levels in the share of positive calls. Levels "
    "that differ in prevalence differ here even under a perfect model.",
    section="fairness",
    better="lower",
)

CALIBRATION_GAP = Measure(
    "calibration_gap",
    label="Risk-bias gap",
    definition="The largest difference between two levels in risk bias.",
    section="fairness",
    better="lower",
)

AUROC_GAP = GAP.of(AUROC)
RECALL_GAP = GAP.of(RECALL)
FALSE_POSITIVE_RATE_GAP = GAP.of(FALSE_POSITIVE_RATE)
F1_GAP = GAP.of(F1)
