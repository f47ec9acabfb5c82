"""Whether explanations are faithful, stable and in the right place."""

import re

from xaudit.record.measures.measure import Measure
from xaudit.record.measures.variants import GAIN, REFIT

IMPORTANCE = Measure(
    "importance",
    label="Importance",
    definition="The mean absolute attribution toward the predicted class.",
    section="explanations",
)

ATTRIBUTION_ERROR = Measure(
    "attribution_error",
    label="Attribution sampling error",
    definition="The typical standard error of one sampled Shapley value, given the background.",
    section="explanations",
    better="lower",
)

FAITHFULNESS = Measure(
    "faithfulness",
    label="Faithfulness",
    definition="For each case, the area under the predicted class's log-odds when the least relevant "
    "inputs are removed first, minus that when the most relevant go first, over the "
    "curves' range (after Blücher et al. 2024). A random order scores 0.",
    section="explanations",
    better="higher",
    broken_down=True,
)

FAITHFULNESS_OF_ONE_RANKING = Measure(
    "faithfulness_of_one_ranking",
    label="Faithfulness of one ranking for all",
    definition="The same score when every case is given the same order. An explanation that does not "
    "beat it says nothing about the individual.",
    section="explanations",
)

FAITHFULNESS_OF_DISPLACED_MAP = Measure(
    "faithfulness_of_displaced_map",
    label="Faithfulness of the displaced map",
    definition="The same score for the same heatmap shifted to a random place, and so just as "
    "smooth. Removed pixels are filled in from their surroundings, after Rong et al. "
    "2022.",
    section="explanations",
)

FAITHFULNESS_GAIN = Measure(
    "faithfulness_gain",
    label="Faithfulness over its rival",
    definition="The paired difference from one ranking for all or, for a heatmap, from the displaced "
    "map.",
    section="explanations",
    better="higher",
)

COMPLETENESS_ERROR = Measure(
    "completeness_error",
    label="Completeness error",
    definition="How far the sum of Integrated Gradients misses the change in the score, as a share "
    "of that change.",
    section="explanations",
    better="lower",
)

IOU = Measure(
    "iou",
    label="IoU",
    definition="The intersection over the union of the region and the heatmap's positive part, cut "
    "at a share of its peak that is fixed beforehand. An empty or constant map scores 0.",
    section="explanations",
    better="higher",
    broken_down=True,
)

BOX_ACCURACY = Measure(
    "box_accuracy",
    label="Box accuracy",
    definition="The share of cases with an IoU of 0.5 or more.",
    section="explanations",
    better="higher",
    broken_down=True,
)

BOX_IOU = Measure(
    "box_iou",
    label="Box IoU",
    definition="The IoU of the bounding boxes of the cut heatmap and of the region.",
    section="explanations",
    better="higher",
)

POINTING_GAME = Measure(
    "pointing_game",
    label="Pointing game",
    definition="The share of cases whose heatmap peaks inside the region. A plateau counts by its "
    "share inside.",
    section="explanations",
    better="higher",
    broken_down=True,
)

RELEVANCE_MASS = Measure(
    "relevance_mass",
    label="Relevance mass",
    definition="The share of the heatmap's positive sum that lies inside the region.",
    section="explanations",
    better="higher",
    broken_down=True,
)

STABILITY = Measure(
    "stability",
    label="Stability",
    definition="The correlation of a case's attributions before and after a little Gaussian noise is "
    "added to its inputs.",
    section="explanations",
    better="higher",
    broken_down=True,
)

FOLD_CONSISTENCY = Measure(
    "fold_consistency",
    label="Consistency across folds",
    definition="The correlation of a case's attributions under its own fold's model and under the "
    "next fold's.",
    section="explanations",
    better="higher",
)

COHORT_CONSISTENCY = Measure(
    "cohort_consistency",
    label="Consistency across cohorts",
    definition="The correlation of two cohorts' mean absolute attributions.",
    section="explanations",
    better="higher",
)

RANDOMISATION = Measure(
    "randomisation",
    label="Likeness after scrambling",
    definition="The rank correlation of absolute attributions before and after the network's weights "
    "are replaced by noise (Adebayo et al. 2018). Lower is better.",
    section="explanations",
    better="lower",
    broken_down=True,
)

MODALITY_SHARE = Measure(
    "modality_share",
    label="Share of the evidence",
    definition="The absolute Shapley value of one kind of input, taken as a whole, over that of all "
    "kinds.",
    section="explanations",
)

STAND_IN_AGREEMENT = Measure(
    "stand_in_agreement",
    label="Agreement of the stand-in",
    definition="Where the model has no gradients, Grad-CAM goes through a linear head fitted to "
    "imitate it. This is the share of held-out cases that both call alike.",
    section="explanations",
    better="higher",
)

MDMC = Measure(
    "mdmc",
    label="MDMC",
    definition="The mean AUROC lost after removing the 1, 2, … K most important features, by masking "
    "or by refitting (an adaptation of Zhang et al. 2021). Its control removes features "
    "at random.",
    section="explanations",
    better="higher",
)

IOU_GAIN = GAIN.of(IOU)

MDMC_REFIT = REFIT.of(MDMC)

LOCALISATION = (IOU, BOX_ACCURACY, BOX_IOU, POINTING_GAME, RELEVANCE_MASS)


def from_quantus(metric: str) -> Measure:
    """The measure of a Quantus metric, named as in "MaxSensitivity" or "max_sensitivity"."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", metric).lower()
    return Measure(
        f"quantus_{name}",
        label=f"Quantus {name.replace('_', ' ')}",
        definition="As Quantus defines it (Hedström et al. 2023), for each case.",
        section="explanations",
        broken_down=True,
    )
