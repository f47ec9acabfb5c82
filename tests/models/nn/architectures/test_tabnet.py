import torch

from xaudit.models.nn.architectures.tabnet import sparsemax


def test_sparsemax_by_hand():
    assert sparsemax(torch.tensor([1.0, 0.5, -1])).tolist() == [0.75, 0.25, 0]
