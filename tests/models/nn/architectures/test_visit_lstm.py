import torch

from xaudit.models.nn.architectures.visit_lstm import VisitLstm


def test_padding_changes_nothing_but_an_earlier_visit_does():
    lstm = VisitLstm(inputs=0, classes=2, hidden=4, dropout=0.0, width=1)
    (alone,) = lstm(torch.tensor([[0.7, 1.0]]))
    padded, with_history = lstm(torch.tensor([[0, 0, 0.7, 1], [0.2, 1, 0.7, 1]]))
    assert torch.allclose(padded, alone, atol=1e-6)
    assert not torch.allclose(with_history, alone)
