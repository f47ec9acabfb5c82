"""A user's network comes back exactly as it was given."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn


@contextmanager
def lent(network: object) -> Iterator[None]:
    """The user's own module in eval mode and with gradients on, and afterwards as it was."""
    modules = []
    weights = []
    if isinstance(network, nn.Module):
        modules = list(network.modules())
        weights = list(network.parameters())
    modes = [module.training for module in modules]
    gradients = [weight.grad for weight in weights]
    trainable = [weight.requires_grad for weight in weights]
    try:
        for module in modules:
            module.training = False
        for weight in weights:
            weight.grad = None
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        for module, mode in zip(modules, modes, strict=True):
            module.training = mode
        for weight, gradient, was_trainable in zip(weights, gradients, trainable, strict=True):
            weight.grad = gradient
            weight.requires_grad = was_trainable
