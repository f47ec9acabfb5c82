"""A network with one hidden layer."""

from torch import nn


def dense(inputs: int, classes: int, hidden: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, classes)
    )
