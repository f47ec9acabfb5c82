"""Scores are compared with Quantus's own, on the user's network."""

import numpy as np
import pytest
import quantus
import torch
from captum.attr import InputXGradient
from library_helpers import batch_for, undecided
from made_up_explanations import batch_of, linear_model, normal_table
from scipy.integrate import trapezoid
from small_networks import IMAGES
from torch import nn

from xaudit.errors import InputError
from xaudit.evaluation.intervals import Undefined
from xaudit.xai_validation.explainers.registry import resolve_explainer
from xaudit.xai_validation.quantus_bridge import evaluate, make_metric, require_fitting_input

GREY = IMAGES[:4]


class OfColours(nn.Module):
    """What the grey network gives for the mean of the channels."""

    def __init__(self):
        super().__init__()
        self.grey = undecided()

    def forward(self, images):
        return self.grey(images.mean(1, keepdim=True))


def scores(name, options, network, images=GREY, explainer=InputXGradient):
    batch = batch_for(network, images=images)
    explainer = resolve_explainer(explainer, None)
    values = explainer.explain(batch).values
    return evaluate(make_metric(name, options), explainer, batch, values, None), batch, values


def test_a_network_that_ends_in_a_softmax_scores_as_in_quantus():
    network = nn.Sequential(*undecided(), nn.Softmax(1)).eval()
    ours, batch, values = scores("PixelFlipping", {"features_in_step": 64}, network)
    metric = quantus.PixelFlipping(features_in_step=64, disable_warnings=True)
    theirs = metric(network, GREY.numpy(), batch.targets, values[:, None], channel_first=True)
    assert ours == pytest.approx(np.mean(theirs, axis=1), abs=1e-5)


def test_road_removes_the_same_pixels_in_colour_as_quantus_in_grey():
    options = {"percentages": [25, 50, 75], "noise": 0.0}
    ours, batch, values = scores("ROAD", options, OfColours(), IMAGES.repeat(1, 3, 1, 1))
    metric = quantus.ROAD(**options, disable_warnings=True)
    theirs = metric(undecided(), IMAGES.numpy(), batch.targets, values[:, None], channel_first=True)
    assert 0 < np.mean(ours) < 1
    assert np.mean(ours) == pytest.approx(np.mean(list(theirs.values())))


def test_irof_in_colour(monkeypatch):
    options = {"segmentation_method": "felzenszwalb", "perturb_baseline": 0.0}
    smooth = torch.kron(IMAGES[:2, :, :2, :2].round(decimals=0), torch.ones(8, 8)).contiguous()
    smooth[..., :8, :8], smooth[..., 8:, 8:] = 1.0, 0.5
    ours, batch, values = scores("IROF", options, OfColours(), smooth.repeat(1, 3, 1, 1))
    monkeypatch.setattr(np, "trapz", trapezoid, raising=False)
    metric = quantus.IROF(**options, disable_warnings=True, return_aggregate=False)
    theirs = metric(undecided(), smooth.numpy(), batch.targets, values[:, None], channel_first=True)
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_smooth_mprt_without_noise_is_mprt_of_the_audited_explainer():
    network = undecided()
    before = [weight.clone() for weight in network.state_dict().values()]
    plain, *_ = scores("MPRT", {"layer_order": "bottom_up"}, network)
    options = {
        "nr_samples": 2,
        "noise_magnitude": 0.0,
        "similarity_func": quantus.correlation_spearman,
    }
    ready, *_ = scores("SmoothMPRT", options, network, explainer=InputXGradient(network))
    assert np.mean(plain) < 0.9
    assert ready == pytest.approx(plain, abs=1e-3)
    assert all(map(torch.equal, before, network.state_dict().values()))


def test_non_sensitivity_counts_the_values_that_are_wrongly_zero():
    images = IMAGES[:2, :, :4, :4].repeat(1, 3, 1, 1)
    network = nn.Sequential(nn.Flatten(), nn.Linear(48, 1))
    network[1].weight.data.fill_(1 / 48)
    network[1].bias.data.fill_(-1)

    def half_blank(model, inputs, targets):
        return inputs * (torch.arange(4) < 2)

    ours, *_ = scores("NonSensitivity", {"perturb_baseline": -1.0}, network, images, half_blank)
    assert ours == [24, 24]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Focus", {}),
        ("InputInvariance", {}),
        ("SensitivityN", {}),
        ("NonSensitivity", {"features_in_step": 16}),
    ],
)
def test_what_can_give_no_score_is_refused_before_the_run(name, options):
    with pytest.raises(InputError, match=f"Quantus's {name}"):
        make_metric(name, options)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("IROF", "only flat images"),
        ("Continuity", "only images"),
        ("MPRT", "layers of a network"),
        ("FaithfulnessCorrelation", "`subset_size` must be below the number of inputs, 4"),
    ],
)
def test_a_metric_that_does_not_fit_a_table_is_undefined(name, reason):
    model = batch_of(normal_table(4), linear_model).model
    with pytest.raises(Undefined, match=reason):
        require_fitting_input(make_metric(name, {}), model)


def test_random_logit_draws_among_the_cohorts_classes():
    asked = []

    def spy(model, images, targets):
        asked.append(targets.numpy())
        return images

    _, batch, _ = scores("RandomLogit", {}, undecided(), IMAGES, spy)
    assert np.array_equal(asked[-1], 1 - batch.targets)
