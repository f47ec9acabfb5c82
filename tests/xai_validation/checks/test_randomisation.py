import numpy as np
import pytest
import torch
from made_up_explanations import explained_scans, run
from small_networks import IMAGES, LABELS, SMALL, cnn

import xaudit
from xaudit.xai_validation.checks.randomisation import weight_randomisation


def test_a_map_that_never_asks_the_network_survives_its_scrambling():
    def brightness(model, images, targets):
        return images

    def saliency(model, images, targets):
        images.requires_grad_()
        return torch.autograd.grad(model(images)[:, 1].sum(), images)[0]

    result = xaudit.audit(cnn(), IMAGES, LABELS, explainers=[brightness, saliency], **SMALL)
    assert result.finding("randomisation", explainer="brightness").value == pytest.approx(1)
    headline = result.finding("randomisation", explainer="saliency")
    assert headline.high < 0.5
    assert (
        headline.value == result.finding("randomisation", explainer="saliency", scrambled=1).value
    )


def test_heatmaps_of_a_model_without_weights_are_not_run():
    (finding,) = run(weight_randomisation, explained_scans(np.ones((4, 2, 2))))
    assert (finding.metric, finding.status) == ("randomisation", "not_run")
