"""Whether predicted risks come true, and what acting on them is worth."""

from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import GAIN

BRIER = Measure(
    "brier",
    label="Brier score",
    definition="The mean squared error of the positive class's probability or, with several classes, "
    "its sum over them. Lower is better.",
    section="calibration",
    better="lower",
)

LOG_LOSS = Measure(
    "log_loss",
    label="Log loss",
    definition="The mean of minus the log of the true class's probability. A probability of 0 counts "
    "as 2.2e-16.",
    section="calibration",
    better="lower",
)

CALIBRATION_BIAS = Measure(
    "calibration_bias",
    label="Risk bias",
    definition="The mean predicted risk minus the observed rate.",
    section="calibration",
)

CALIBRATION_SLOPE = Measure(
    "calibration_slope",
    label="Calibration slope",
    definition="The slope of a logistic regression of the outcome on the predicted log-odds. Below "
    "1, risks are too extreme. Probabilities of exactly 0 or 1 are moved inward, and a "
    "note says how far.",
    section="calibration",
)

CALIBRATION_IN_THE_LARGE = Measure(
    "calibration_in_the_large",
    label="Calibration intercept",
    definition="Calibration-in-the-large: that regression's intercept with the slope fixed at 1. "
    "Below 0, risks are too high.",
    section="calibration",
)

SPIEGELHALTER_Z = Measure(
    "spiegelhalter_z",
    label="Spiegelhalter's z",
    definition="Tests whether the Brier score is what the probabilities themselves imply "
    "(Spiegelhalter 1986).",
    section="calibration",
)

ECE = Measure(
    "ece",
    label="Calibration error (ECE)",
    definition="The mean gap between predicted and observed rates over ten bins of equal width. Its "
    "control is what a perfectly calibrated model shows at this sample size.",
    section="calibration",
    better="lower",
)

NET_BENEFIT = Measure(
    "net_benefit",
    label="Net benefit",
    definition="True positives minus false positives weighted by the odds of the threshold, per case "
    "(Vickers and Elkin 2006). Its control is the better of treating everyone and "
    "treating no one.",
    section="calibration",
    better="higher",
)

NET_BENEFIT_GAIN = GAIN.of(NET_BENEFIT)
