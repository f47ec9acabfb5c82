import pytest
from small_networks import SMALL, audited_batch
from torch import nn

from xaudit.xai_validation.explainers.gradient_shap import gradient_shap


def test_a_linear_network_gets_its_weights_times_the_distance_from_the_background():
    model = nn.Sequential(nn.Flatten(), nn.Linear(16 * 16, 2))
    batch = audited_batch(model, explanations=SMALL["explanations"] | {"background_rows": 1})
    (images,) = batch.model.network.tensors(batch.cases)
    (background,) = batch.model.network.tensors(batch.masker.background)
    weights = model[1].weight.detach()[batch.targets].reshape(-1, 16, 16)
    expected = weights * (images - background)[:, 0]
    assert gradient_shap.explain(batch).values == pytest.approx(expected.numpy(), abs=1e-6)
