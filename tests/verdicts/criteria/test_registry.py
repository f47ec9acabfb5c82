from made_up_records import judged

from xaudit.discovery import declared_in
from xaudit.verdicts.criteria import explanations, predictions
from xaudit.verdicts.criteria.criterion import Criterion
from xaudit.verdicts.criteria.registry import CRITERIA


def test_every_criterion_is_listed_once():
    declared = [
        *declared_in(predictions.__name__, Criterion),
        *declared_in(explanations.__name__, Criterion),
    ]
    assert declared == CRITERIA


def test_a_criterion_says_nothing_without_its_findings():
    assert [judged(criterion) for criterion in CRITERIA] == [[]] * len(CRITERIA)


def test_the_rules_that_the_report_prints():
    assert {criterion.topic: criterion.rule for criterion in CRITERIA} == {
        "Discrimination": "The AUROC's interval lies above 0.5. It fails if it ends below 0.6 and "
        "does not.",
        "Calibration": "The slope's interval lies within 0.75 to 1.33, and the intercept's within "
        "±0.3. It fails if either is outside its range and differs from its ideal.",
        "Net benefit": "At the decision threshold, it beats both treating everyone and treating "
        "no one.",
        "Fairness": "Every level can be judged, and the interval of the equalised-odds gap lies "
        "below 0.1. It fails if the gap is over 0.1 and larger than chance makes it "
        "(Holm-adjusted p < 0.05).",
        "Robustness": "Under the strongest noise, the interval of the AUROC lost lies below 0.02. "
        "It fails if the loss is over that and differs from zero.",
        "Transfer": "On another cohort, the interval of the AUROC lost lies below 0.05. It fails "
        "if the loss is over that and differs from zero.",
        "Explanations": "Faithfulness lies above 0.25 and above one ranking for every case; a "
        "heatmap's, above 0 and above the same map displaced. It fails if it lies below either.",
        "Localisation": "The heatmap's IoU with the region lies above a fixed central blob's. It "
        "fails if it lies below.",
        "Randomisation": "With all weights scrambled, the attributions' rank correlation with the "
        "original lies below 0.8. It fails if it lies above.",
        "Stand-in": "Where Grad-CAM passes through a stand-in head, that calls over 80% of cases "
        "as the model does. It fails if it calls fewer.",
    }
