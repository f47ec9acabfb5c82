"""Every criterion, in the order of the summary and of the report's table of methods."""

from xaudit.verdicts.criteria import explanations, predictions

CRITERIA = [
    predictions.discrimination,
    predictions.calibration,
    predictions.net_benefit,
    predictions.fairness,
    predictions.robustness,
    predictions.transfer,
    explanations.faithfulness,
    explanations.localisation,
    explanations.randomisation,
    explanations.stand_in,
]
