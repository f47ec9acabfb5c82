"""Small targets for the checks of explanations, made by hand and without an audit."""

from dataclasses import replace

import numpy as np
import pandas as pd
from hand_made_cohort import cohort_of
from scipy.special import expit

from xaudit.data.arrays import column_of
from xaudit.data.images.scan import Scan
from xaudit.data.regions.region import Painted
from xaudit.data.splits import Fold
from xaudit.evaluation.protocols.trial import Fit, Trial, held_out
from xaudit.models.adapters.estimator import from_estimator
from xaudit.record.finding import Curve, Finding
from xaudit.xai_validation.attribution import Attribution, Explainer
from xaudit.xai_validation.explained import Explained, choose_cases
from xaudit.xai_validation.settings import Explanations

SLOPES = np.array([3.0, 1.0, 0.3, 0.0])


def normal_table(cases=40, features=4):
    values = np.random.default_rng(0).normal(size=(cases, features))
    return pd.DataFrame(values).add_prefix("x")


def linear_model(table):
    return expit(table.to_numpy() @ SLOPES)


def true_terms(batch):
    """What each feature adds to the log-odds of the predicted class under `linear_model`."""
    signs = np.where(batch.targets == 1, 1, -1)
    return batch.cases.to_numpy() * SLOPES * signs[:, None]


def table_cohort(table, labels=None, subjects=None, **fields):
    """Without labels, the classes take turns."""
    if labels is None:
        labels = np.arange(len(table)) % 2
    return replace(cohort_of(labels, subjects), table=table, **fields)


def scan_cohort(images, regions=None, table=None, **fields):
    """From cases × height × width. A region is a mask, or None."""
    if table is None:
        table = pd.DataFrame(index=range(len(images)))
    if regions is not None:
        fields["regions"] = column_of(() if mask is None else (Painted(mask),) for mask in regions)
    scans = column_of(Scan(image[None].astype(np.float32)).identified() for image in images)
    return table_cohort(table, scans=scans, **fields)


def pixels_of(table):
    return np.array([scan.pixels()[0] for scan in table["image"]])


def trial_of(cohort, *models):
    """A fold for each model. A single model is tested on all cases, and trained on none."""
    cases = np.arange(len(cohort))
    fits = []
    for number, model in enumerate(models):
        tested = cases % len(models) == number
        fold = Fold(train=cases[~tested], test=cases[tested])
        reference = cohort.inputs.iloc[fold.train] if len(models) > 1 else cohort.inputs
        fits.append(Fit(fold, from_estimator(model, cohort.inputs), reference.copy))
    return Trial(cohort, fits, held_out(cohort, fits), trainer=None)


def chosen_of(cohort, *models, **settings):
    settings = Explanations(**{"background_rows": 5} | settings)
    return choose_cases(trial_of(cohort, *models), settings, 200, seed=0, explainer_seed=0)


def batch_of(table, model, **settings):
    return chosen_of(table_cohort(table), model, **settings).batches[0]


def explainer_of(source, name="made up", **traits):
    """From a function of a batch, or from an array with a row for each case of the cohort."""

    def explain(batch):
        values = source(batch) if callable(source) else np.asarray(source, float)[batch.rows - 1]
        return values if isinstance(values, Attribution) else Attribution(values)

    return Explainer(name, "", explain, **traits)


def explain(chosen, explainer):
    if not isinstance(explainer, Explainer):
        explainer = explainer_of(explainer)
    attributions = [explainer.explain(batch) for batch in chosen.batches]
    return Explained(
        chosen.trial, chosen.sample, chosen.batches, chosen.track, explainer, attributions
    )


def explained_table(explainer, table=None, model=linear_model, **cohort):
    if table is None:
        table = normal_table()
    return explain(chosen_of(table_cohort(table, **cohort), model), explainer)


def explained_scans(heatmaps, regions=None, **cohort):
    """Blank scans, which a model calls all alike."""
    cohort = scan_cohort(np.zeros_like(heatmaps), regions, **cohort)
    return explain(chosen_of(cohort, lambda table: np.full(len(table), 0.9)), heatmaps)


class Outputs(list):
    """All that a check yielded."""

    def findings(self, metric, **where):
        findings = [output for output in self if isinstance(output, Finding)]
        return [
            finding
            for finding in findings
            if finding.metric == metric and finding.is_narrowed_to(where)
        ]

    def finding(self, metric, **where):
        """The one that is narrowed to these keys and, but for its explainer, to no others."""
        (only,) = (
            finding
            for finding in self.findings(metric, **where)
            if finding.where.keys() - {"explainer"} == where.keys() - {"explainer"}
        )
        return only

    def curves(self, kind):
        return [output for output in self if isinstance(output, Curve) and output.kind == kind]


def run(check, target, **settings):
    outputs = Outputs(check(target, Explanations(**settings), 0))
    emitted = {output.metric for output in outputs if not isinstance(output, Curve)}
    assert emitted <= {measure.name for measure in check.measures}
    return outputs
