"""How well scores rank the cases, and how good the decisions are."""

from xaudit.record.measures.measure import Measure

AUROC = Measure(
    "auroc",
    label="AUROC",
    definition="The chance that a case of the class outscores one of the rest; a tie counts half. "
    "With several classes, the mean over classes. A value below 0.5 is never flipped.",
    section="discrimination",
    better="higher",
    aliases=("auc", "roc_auc"),
)

AUROC_HAND_TILL = Measure(
    "auroc_hand_till",
    label="Hand–Till AUROC",
    definition="The mean AUROC over pairs of classes (Hand and Till 2001).",
    section="discrimination",
    better="higher",
)

AVERAGE_PRECISION = Measure(
    "average_precision",
    label="Average precision",
    definition="Precision averaged over the steps of recall, without interpolation.",
    section="discrimination",
    better="higher",
)

ACCURACY = Measure(
    "accuracy",
    label="Accuracy",
    definition="The share of cases classed correctly. Its control is always naming the commonest "
    "class.",
    section="discrimination",
    better="higher",
    aliases=("acc",),
)

BALANCED_ACCURACY = Measure(
    "balanced_accuracy",
    label="Balanced accuracy",
    definition="The mean of the classes' sensitivities.",
    section="discrimination",
    better="higher",
)

RECALL = Measure(
    "recall",
    label="Sensitivity",
    definition="The share of a class's cases that are called that class; also known as recall.",
    section="discrimination",
    better="higher",
    aliases=("sensitivity", "tpr"),
)

SPECIFICITY = Measure(
    "specificity",
    label="Specificity",
    definition="The share of other cases that are not called that class.",
    section="discrimination",
    better="higher",
    aliases=("tnr",),
)

FALSE_POSITIVE_RATE = Measure(
    "false_positive_rate",
    label="False-positive rate",
    definition="One minus specificity.",
    section="discrimination",
    better="lower",
)

PRECISION = Measure(
    "precision",
    label="Precision",
    definition="The share of positive calls that are right; also known as the positive predictive "
    "value.",
    section="discrimination",
    better="higher",
    aliases=("ppv",),
)

NEGATIVE_PREDICTIVE_VALUE = Measure(
    "negative_predictive_value",
    label="Negative predictive value",
    definition="The share of negative calls that are right.",
    section="discrimination",
    better="higher",
    aliases=("npv",),
)

F1 = Measure(
    "f1",
    label="F1",
    definition="The harmonic mean of precision and sensitivity.",
    section="discrimination",
    better="higher",
    aliases=("f1_score",),
)

SELECTION_RATE = Measure(
    "selection_rate",
    label="Positive calls",
    definition="The share of all cases that are called the class.",
    section="discrimination",
)

CONFUSION = Measure(
    "confusion",
    label="Confusion",
    definition="The share of one class's cases that are called each class.",
    section="discrimination",
)

POSITIVE_LIKELIHOOD_RATIO = Measure(
    "positive_likelihood_ratio",
    label="Positive likelihood ratio",
    definition="Sensitivity over the false-positive rate, with a MOVER interval (Donner and Zou "
    "2012).",
    section="discrimination",
    better="higher",
)

NEGATIVE_LIKELIHOOD_RATIO = Measure(
    "negative_likelihood_ratio",
    label="Negative likelihood ratio",
    definition="The false-negative rate over specificity.",
    section="discrimination",
    better="lower",
)
