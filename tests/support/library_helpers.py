"""What the tests of the libraries' explainers share."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from model_helpers import cohort_of
from small_networks import IMAGES, cnn

from xaudit.data.splits import Fold
from xaudit.evaluation.protocols.trial import Fit, Trial, held_out
from xaudit.models.adapters.load import load_model
from xaudit.models.spec import ExplainerSpec, ModelSpec
from xaudit.xai_validation.explained import choose_cases
from xaudit.xai_validation.explainers.registry import resolve_explainer
from xaudit.xai_validation.settings import Explanations


def batch_for(load, table=None, images=None, classes=("0", "1"), **keys):
    """All the cases, in order, which are also the background."""
    if table is None:
        table = pd.DataFrame(index=range(len(images)))
    cases = np.arange(len(table))
    pixels = None if images is None else images.numpy()
    cohort = cohort_of(table, cases % len(classes), images=pixels, classes=classes)
    model = load_model(ModelSpec(load=load, **keys), cohort, Path())
    fits = [Fit(Fold(train=cases[:0], test=cases), model, lambda: cohort.inputs)]
    trial = Trial(cohort, fits, held_out(cohort, fits), None)
    settings = Explanations(background_rows=len(cases))
    return choose_cases(trial, settings, 200, seed=0, explainer_seed=0).batches[0]


def values_of(use, batch, **keys):
    return resolve_explainer(ExplainerSpec(use=use, **keys), Path()).explain(batch).values


@torch.no_grad()
def undecided(outputs=2):
    """A small network that calls half of `IMAGES` each class."""
    network = cnn(outputs).eval()
    logits = network(IMAGES)
    margins = logits[:, -1] - (logits[:, 0] if outputs == 2 else 0)
    network[-1].bias[-1] -= margins.quantile(0.5)
    return network


def with_both_outputs(single):
    """The network whose outputs are minus and plus that of `single`."""
    both = copy.deepcopy(single)
    both[-1].weight.data = torch.cat([-single[-1].weight, single[-1].weight]).detach()
    both[-1].bias.data = torch.cat([-single[-1].bias, single[-1].bias]).detach()
    return both
