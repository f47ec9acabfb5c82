"""Whole audits of networks whose workings are known."""

import numpy as np
import pytest
import torch
from helpers import outcome
from small_networks import audit_scans
from torch.nn import functional

from xaudit.fixtures import networks
from xaudit.fixtures.mri import mri_cohort


@pytest.fixture(scope="module")
def known():
    return audit_scans(
        {"sound": networks.ventricle_network(), "shortcut": networks.shortcut_network()},
        mri_cohort(60, shortcut=True),
        explainers=["grad-cam", networks.edge_detector],
        groups=["site"],
    )


@pytest.mark.parametrize(
    ("model", "explainer", "expected"),
    [
        ("sound", "grad-cam", ["holds", "holds", "holds"]),
        ("shortcut", "grad-cam", ["holds", "fails", "holds"]),
        ("sound", "edge_detector", ["unknown", "fails", "fails"]),
    ],
)
def test_known_networks_get_the_right_verdicts(known, model, explainer, expected):
    outcomes = {
        statement.topic: statement.outcome
        for statement in known.summary().statements
        if statement.about == model and explainer in statement.text
    }
    topics = ("Explanations", "Localisation", "Randomisation")
    assert [outcomes[topic] for topic in topics] == expected
    assert known.finding("iou", model, explainer=explainer, group="site", level="a").status == "ok"


def test_a_random_smooth_map_with_zeros_gains_nothing_and_a_jumpy_one_is_unstable():
    def noise(model, images, targets):
        generator = torch.Generator().manual_seed(int(1000 * images.sum()))
        coarse = torch.randn(len(images), 1, 6, 6, generator=generator)
        return functional.interpolate(coarse, 64, mode="bilinear").relu()

    network = networks.ventricle_network()
    result = audit_scans(network, mri_cohort(150), explainers=["grad-cam", noise])
    gain = result.finding("faithfulness_gain", explainer="noise")
    assert gain.low < 0 < gain.high
    assert result.finding("stability", explainer="noise").high < 0.5
    assert result.finding("stability", explainer="grad-cam").low > 0.5


def test_cases_without_a_region_are_left_out_of_localisation_only():
    table = mri_cohort(30)
    table.loc[:9, "region"] = None
    result = audit_scans(networks.ventricle_network(), table)
    iou = result.finding("iou", explainer="grad-cam")
    assert iou.cases == 20
    assert "10 of 30" in iou.note
    assert result.finding("faithfulness", explainer="grad-cam").cases == 30


def test_onnx_a_plain_function_and_a_file_of_attributions(tmp_path):
    network = networks.ventricle_network()
    table = mri_cohort(20)
    torch.onnx.export(network, (torch.zeros(1, 1, 64, 64),), tmp_path / "m.onnx", dynamo=False)
    np.save(tmp_path / "maps.npy", np.stack(table.region).astype(float))
    models = {
        "torch": network,
        "onnx": str(tmp_path / "m.onnx"),
        "function": lambda images: network(images).softmax(1),
    }
    result = audit_scans(models, table, explainers=["occlusion", str(tmp_path / "maps.npy")])
    brier = result.finding("brier", "torch").value
    for name in ("onnx", "function"):
        assert result.finding("brier", name).value == pytest.approx(brier, abs=1e-5)
        assert result.finding("iou", name, explainer="maps.npy").value == 1
        assert result.finding("pointing_game", name, explainer="occlusion").value > 0.6
    assert outcome(audit_scans(models["onnx"], table), "Randomisation") == "unknown"
