"""The measures that a confusion matrix determines, and what tables call them."""

from xaudit.record.measures.catalogue import catalogue, usual_name
from xaudit.record.measures.discrimination import (
    ACCURACY,
    BALANCED_ACCURACY,
    F1,
    NEGATIVE_PREDICTIVE_VALUE,
    PRECISION,
    RECALL,
    SELECTION_RATE,
    SPECIFICITY,
)

# Papers print these, but no check emits them.
KAPPA = "kappa"
MCC = "mcc"
PREVALENCE = "prevalence"
DETECTION_RATE = "detection_rate"
NO_INFORMATION_RATE = "no_information_rate"

CHANCE_CORRECTED = (KAPPA, MCC)  # which reach down to -1
OF_ALL_CLASSES = (ACCURACY.name, BALANCED_ACCURACY.name, NO_INFORMATION_RATE, *CHANCE_CORRECTED)
OF_A_CLASS = (
    RECALL.name,
    SPECIFICITY.name,
    PRECISION.name,
    NEGATIVE_PREDICTIVE_VALUE.name,
    F1.name,
    SELECTION_RATE.name,
    PREVALENCE,
    DETECTION_RATE,
)
WITHOUT_TRUE_NEGATIVES = (PRECISION.name, RECALL.name, F1.name)

_LABELS = {
    KAPPA: "Cohen's kappa",
    MCC: "Matthews correlation",
    PREVALENCE: "Prevalence",
    DETECTION_RATE: "Detection rate",
    NO_INFORMATION_RATE: "No-information rate",
}
_SPELLINGS = {
    ACCURACY.name: ["overall_accuracy"],
    BALANCED_ACCURACY.name: ["bacc", "balanced_acc", "bal_acc"],
    RECALL.name: ["sens", "sen", "rec", "true_positive_rate"],
    SPECIFICITY.name: ["spec", "spe", "true_negative_rate"],
    PRECISION.name: ["prec", "positive_predictive_value", "pos_pred_value"],
    NEGATIVE_PREDICTIVE_VALUE.name: ["neg_pred_value"],
    F1.name: ["f_score", "f_measure", "f1_measure", "f1score"],
    SELECTION_RATE.name: ["detection_prevalence"],
    KAPPA: ["cohen's_kappa", "cohen’s_kappa", "cohens_kappa", "cohen_kappa", "kappa_score", "κ"],
    MCC: ["matthews_correlation", "matthews_correlation_coefficient", "matthews_corrcoef"],
}
_NAME_OF = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}


def measure_name(spelling: str) -> str:
    """The one name of a measure: "Pos Pred Value" gives "precision"."""
    name = usual_name(spelling)
    return _NAME_OF.get(name, name)


def is_known(name: str) -> bool:
    """Whether a run or a confusion matrix can give a measure of this name."""
    return name in catalogue() or name in _LABELS


def label_of(name: str) -> str:
    """What a report calls the measure."""
    if name in catalogue():
        return catalogue()[name].label
    return _LABELS.get(name, name)
