"""Each is compared with a direct call of Captum on the user's own network."""

import numpy as np
import pandas as pd
import pytest
import torch
from captum import attr
from library_helpers import batch_for, undecided, values_of, with_both_outputs
from sklearn.linear_model import LogisticRegression
from small_networks import IMAGES, LABELS, SMALL, assert_same_maps
from torch import nn

import xaudit
from xaudit.errors import InputError
from xaudit.models.nn.seeding import seeded

NETWORK = undecided()
BATCH = batch_for(NETWORK, images=IMAGES)
TARGETS = BATCH.targets.tolist()
QUADRANTS = torch.arange(4).reshape(1, 2, 2).repeat_interleave(8, 1).repeat_interleave(8, 2)


def direct(explainer, images=IMAGES, targets=TARGETS, **options):
    values = explainer.attribute(images.clone().requires_grad_(), target=targets, **options)
    if values.shape[2:] != images.shape[2:]:
        values = attr.LayerAttribution.interpolate(values, images.shape[2:], "bilinear")
    return values.sum(1).detach().numpy()


@pytest.mark.filterwarnings("ignore:Setting .* hooks")
@pytest.mark.parametrize(
    ("name", "options", "in_captum"),
    [
        ("Saliency", {}, {}),
        ("InputXGradient", {}, {}),
        ("DeepLift", {}, {}),
        ("DeepLiftShap", {}, {"baselines": IMAGES}),
        ("GuidedBackprop", {}, {}),
        ("IntegratedGradients", {"n_steps": 3, "baselines": 0.5}, {"n_steps": 3, "baselines": 0.5}),
        ("Occlusion", {}, {"sliding_window_shapes": (1, 2, 2), "strides": (1, 2, 2)}),
        ("Occlusion", {"sliding_window_shapes": [1, 15, 15]}, {"sliding_window_shapes": (1, 15, 15)}),
        ("ShapleyValues", {"feature_mask": QUADRANTS.tolist()}, {"feature_mask": QUADRANTS[None]}),
    ],
)  # fmt: skip
def test_a_named_method_gives_what_captum_gives(name, options, in_captum):
    assert set(TARGETS) == {0, 1}
    ours = values_of(f"captum.attr:{name}", BATCH, options=options)
    assert_same_maps(ours, direct(getattr(attr, name)(NETWORK), **in_captum))


@pytest.mark.filterwarnings("ignore:Setting .* hooks")
@pytest.mark.parametrize("kind", [attr.LayerGradCam, attr.LayerConductance, attr.GuidedGradCam])
def test_a_layer_is_named_or_found_or_comes_with_the_instance(kind):
    assert_same_maps(values_of(kind, BATCH), direct(kind(NETWORK, NETWORK[4])))
    expected = direct(kind(NETWORK, NETWORK[3]))
    assert_same_maps(values_of(kind, BATCH, layer="3"), expected)
    assert_same_maps(values_of(kind(NETWORK, NETWORK[3]), BATCH), expected)


def test_a_noise_tunnel_takes_its_method_as_an_option():
    options = {"attribution_method": "captum.attr:InputXGradient", "stdevs": 0.0}
    ours = values_of(attr.NoiseTunnel, BATCH, options=options)
    assert_same_maps(ours, direct(attr.InputXGradient(NETWORK)))
    noisy = [values_of(attr.NoiseTunnel(attr.Saliency(NETWORK)), BATCH) for _ in range(2)]
    assert np.array_equal(*noisy)


@pytest.mark.parametrize("kind", [attr.InputXGradient, attr.Saliency])
def test_one_output_and_one_head_explain_the_called_class(kind):
    single = undecided(outputs=1)
    batch = batch_for(single, images=IMAGES)
    expected = direct(kind(with_both_outputs(single)), targets=batch.targets.tolist())
    assert_same_maps(values_of(kind, batch), expected)
    assert_same_maps(values_of(kind(single), batch), expected)

    labels = nn.Sequential(single, nn.Linear(1, 3, bias=False))
    labels[1].weight.data = torch.tensor([[5.0], [-2.0], [1.0]])
    batch = batch_for(labels, images=IMAGES, output_key=2)
    assert_same_maps(values_of(kind, batch), expected)
    assert_same_maps(values_of(kind(labels), batch), expected)


class WithAge(nn.Module):
    def __init__(self):
        super().__init__()
        self.scan = undecided()

    def forward(self, images, table):
        return self.scan(images) * table


def test_the_table_beside_a_scan_is_held():
    ages = pd.DataFrame({"age": np.arange(1.0, 9.0)})
    network = WithAge()
    batch = batch_for(network, ages, IMAGES)
    table = torch.tensor(ages.to_numpy(np.float32))
    expected = direct(attr.IntegratedGradients(network), additional_forward_args=table)
    assert_same_maps(values_of(attr.IntegratedGradients, batch), expected)
    assert_same_maps(values_of(attr.IntegratedGradients(network), batch), expected)


def test_lrp_on_a_table_and_ablation_without_a_network():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 3))).add_prefix("x")
    inputs = torch.tensor(table.to_numpy(np.float32))
    with seeded(0):
        network = nn.Sequential(nn.Linear(3, 5), nn.ReLU(), nn.Linear(5, 2)).eval()
    batch = batch_for(network, table)
    expected = attr.LRP(network).attribute(inputs.requires_grad_(), batch.targets.tolist())
    assert_same_maps(values_of(attr.LRP, batch), expected.detach().numpy())

    fitted = LogisticRegression().fit(table, table.x0 > 0)
    batch = batch_for(fitted, table)
    loss = fitted.predict_proba(table) - fitted.predict_proba(table.assign(x0=0))
    expected = loss[np.arange(8), batch.targets]
    assert values_of(attr.FeatureAblation, batch)[:, 0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("captum.attr:NeuronGradient", "does not attribute a class's score"),
        ({"use": attr.IntegratedGradients, "options": {"n_step": 3}}, "Did you mean 'n_steps'"),
        ({"use": attr.IntegratedGradients, "n_steps": 3}, "go under `options`"),
        ({"use": "shap", "options": {"nsamples": 3}}, "`options` does not apply"),
        ({"name": "mine"}, "use"),
    ],
)
def test_a_mistake_is_refused_before_the_run(entry, message):
    with pytest.raises(InputError, match=message):
        xaudit.audit(NETWORK, IMAGES, LABELS, explainers=entry)


def test_a_whole_audit_scrambles_the_weights_that_they_read():
    entries = [attr.Saliency(NETWORK), {"use": "captum.attr:LayerGradCam", "name": "cam"}]
    result = xaudit.audit(NETWORK, IMAGES, LABELS, explainers=entries, **SMALL)
    assert not result.crashed
    assert result.results.models["model"].layers == {"cam": ["4"]}
    for name in ("Saliency", "cam"):
        assert result.finding("randomisation", explainer=name).value < 0.9
