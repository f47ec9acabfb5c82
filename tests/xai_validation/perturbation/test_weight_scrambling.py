import numpy as np
import pytest
from small_networks import assert_same_maps, audited_batch, cnn

from xaudit.xai_validation.explainers.grad_cam import grad_cam
from xaudit.xai_validation.perturbation.weight_scrambling import scrambled_attributions


def test_replaying_the_lower_layers_changes_no_scrambled_map():
    batch = audited_batch(cnn())
    before = grad_cam.explain(batch)
    replayed = scrambled_attributions(grad_cam, batch, before.layers, seed=0)
    plain = scrambled_attributions(grad_cam, batch, layers=(), seed=0)
    assert list(replayed) == pytest.approx([1 / 3, 2 / 3, 1])  # the batch norm is folded away
    assert_same_maps(np.array(list(replayed.values())), np.array(list(plain.values())))
    assert np.array_equal(grad_cam.explain(batch).values, before.values)
