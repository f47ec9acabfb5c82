"""Hand-made targets for the checks of data and predictions, and a way to call one."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from xaudit.data.cohort import MAIN, Cohort
from xaudit.data.splits import Fold
from xaudit.evaluation.check import NotApplicable
from xaudit.evaluation.intervals import from_resamples
from xaudit.evaluation.predictions import Predictions, Sample
from xaudit.evaluation.protocols.design import Design
from xaudit.evaluation.protocols.trial import Fit, Trial, held_out
from xaudit.evaluation.settings import Evaluation
from xaudit.evaluation.stats.bootstrap import bootstrap
from xaudit.evaluation.targets import TestedSplit
from xaudit.models.model import Model
from xaudit.record.finding import Finding, Flag

RESAMPLES = 200


def run(check, target, seed=0, **settings):
    """All that the check yields, which must be what it declares."""
    assert isinstance(target, check.of)
    outputs = list(check(target, Evaluation(**{"resamples": RESAMPLES} | settings), seed))
    declared = {measure.name for measure in check.measures}
    assert {output.metric for output in outputs if isinstance(output, Finding)} <= declared
    assert {output.kind for output in outputs if isinstance(output, Flag)} <= set(check.flags)
    return outputs


def why_not(check, target, **settings):
    """The reason for which the check does not apply."""
    with pytest.raises(NotApplicable) as raised:
        run(check, target, **settings)
    return str(raised.value)


def select(outputs, metric):
    return [output for output in outputs if getattr(output, "metric", None) == metric]


def only(outputs, metric, where=None):
    """The one finding of this measure with exactly this `where`."""
    (finding,) = (finding for finding in select(outputs, metric) if finding.where == (where or {}))
    return finding


def bounds(finding):
    return finding.value, finding.low, finding.high


def sizes(finding):
    return finding.cases, finding.subjects


def case_weights(subjects, seed=0):
    """Cases × (1 + resamples): how often each case counts in the bootstrap of these subjects."""
    weights = bootstrap(np.asarray(subjects), RESAMPLES, seed)
    return weights.matrix[weights.units].astype(float)


def weighted_means(values, weights):
    with np.errstate(invalid="ignore"):
        return np.asarray(values, float) @ weights / weights.sum(axis=0)


def bounds_from(resampled_values, scale, sizes, alpha=0.05):
    """What `bounds` must give for a figure that a test has resampled by itself."""
    estimate = from_resamples(resampled_values, scale, sizes)
    return pytest.approx((estimate.value, *estimate.interval(alpha)))


def crashing(metric):
    """The metric with a formula that fails."""

    def formula(*arguments):
        raise ZeroDivisionError

    return replace(metric, formula=formula)


def predictions_of(labels, scores, subjects=None, folds=None, groups=None, cases=None, **fields):
    """Of the classes a, b and perhaps c. A single column of scores is the risk of b."""
    scores = np.asarray(scores, float)
    if scores.ndim == 1:
        scores = np.column_stack([1 - scores, scores])
    cases = np.arange(len(scores)) if cases is None else np.asarray(cases)
    return Predictions(
        labels=np.asarray(labels),
        scores=scores,
        classes=tuple("abc"[: scores.shape[1]]),
        subjects=cases if subjects is None else np.asarray(subjects),
        cases=cases,
        folds=np.zeros_like(cases) if folds is None else np.asarray(folds),
        groups=pd.DataFrame(
            {name: pd.Categorical(levels) for name, levels in (groups or {}).items()}
        ),
        **fields,
    )


def sample_of(*arguments, resamples=RESAMPLES, **fields):
    return Sample.resampled(predictions_of(*arguments, **fields), resamples, seed=0)


def margins_of(labels, scores, **fields):
    """A sample of scores that are no probabilities, and have no threshold."""
    return sample_of(labels, scores, probabilities=False, threshold=None, **fields)


def true_risks(size, seed=0):
    """Labels, and the risks from which they were drawn."""
    rng = np.random.default_rng(seed)
    risks = rng.uniform(0.02, 0.98, size)
    return (rng.random(size) < risks).astype(int), risks


def true_risks_of_three(size, seed=0):
    """The same for three classes."""
    rng = np.random.default_rng(seed)
    risks = rng.dirichlet([1, 1, 1], size)
    return rng.multinomial(1, risks).argmax(axis=1), risks


def cohort_with(labels, columns=None, subjects=None, sources=None, class_count=None, **fields):
    """A cohort of the classes a, b and perhaps c, whose cases stay in the order given."""
    labels = np.asarray(labels)
    cases = np.arange(len(labels))
    if sources is None:
        sources = [MAIN] * len(cases)
    return Cohort(
        table=pd.DataFrame(columns or {}, index=cases),
        labels=labels,
        classes=tuple("abc"[: class_count or max(2, labels.max() + 1)]),
        subjects=cases if subjects is None else np.asarray(subjects),
        groups=pd.DataFrame(index=cases),
        sources=pd.Categorical(sources, categories=list(dict.fromkeys(sources))),
        **{"rows": cases + 1} | fields,
    )


def fold_of(train, test, tune=()):
    return Fold(train=np.array(train, int), test=np.array(test, int), tune=np.array(tune, int))


def under_test(cohort, *folds, external=False, **fields):
    """The cohort under these folds, or all of it tested. If `external`, it is the cohort "away"."""
    folds = list(folds) or [fold_of([], range(len(cohort)))]
    design = Design(MAIN, folds, description="")
    if external:
        design = Design("away", folds, description="", internal=design)
    defaults = {"trains": True, "features": list(cohort.table), "from_class_folders": False}
    return TestedSplit(cohort=cohort, design=design, **defaults | fields)


def model_of(risk_of, features, **fields):
    """A model of two classes, from a function of its inputs."""
    return Model(
        native=risk_of,
        call=risk_of,
        features=features,
        columns=np.arange(2),
        class_count=2,
        native_names=features,
        **fields,
    )


def fit_of(cohort, fold, model):
    return Fit(fold=fold, model=model, reference=lambda: cohort.inputs.iloc[fold.train])


def trial_of(cohort, model, *folds):
    """The one model on each fold. By default, all cases are tested and stand in for training."""
    everyone = range(len(cohort))
    fits = [fit_of(cohort, fold, model) for fold in folds or [fold_of(everyone, everyone)]]
    return Trial(cohort=cohort, fits=fits, predictions=held_out(cohort, fits), trainer=None)
