"""The checks that need only predictions, whether from a model or from a file."""

from xaudit.data.cohort import Cohort
from xaudit.engine.run_checks import Runner
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.settings import Evaluation


def as_judged(predictions: Predictions, settings: Evaluation) -> Predictions:
    """Each case's predictions or, where the spec asks for it, each subject's mean."""
    return predictions.pooled() if settings.pool else predictions


def check_predictions(
    runner: Runner, cohort: Cohort, predictions: Predictions, settings: Evaluation
) -> None:
    """Keep one model's predictions for one cohort, and run every check of them."""
    columns: dict[str, object] = {
        "model": runner.model,
        "cohort": runner.cohort,
        "fold": predictions.folds + 1,
        "label": predictions.labels,
    }
    for target in predictions.targets:
        columns[f"p_{predictions.classes[target]}"] = predictions.scores[:, target]
        if predictions.saturated:
            columns[f"log_odds_{predictions.classes[target]}"] = predictions.log_odds(target)
    runner.gathered.add_cases("predictions", cohort, predictions.cases, columns)

    sample = Sample.resampled(as_judged(predictions, settings), settings.resamples, runner.seed)
    runner.run(sample, settings, "evaluating")
