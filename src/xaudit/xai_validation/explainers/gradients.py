"""Attributions from gradients along a path, by Captum."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from captum.attr import GradientShap, IntegratedGradients
from torch import Tensor

from xaudit.data.images.scan import IMAGE
from xaudit.evaluation.intervals import Undefined
from xaudit.models.nn.network import Network
from xaudit.models.nn.training import seeded
from xaudit.xai_validation.attribution import Attribution, Batch

STEPS = 32


def integrated_gradients(batch: Batch) -> Attribution:
    """From a black image, or from the mean background row (Sundararajan et al. 2017)."""
    values, errors = [], []
    network = batch.network(images=False)
    chunk = network.chunks(batch.cases)[0].stop
    with network.with_gradients(batch.cases):
        for score, case, backgrounds in _each_case(batch, network):
            start = backgrounds.mean(dim=0, keepdim=True)
            start = network.normalised(torch.zeros_like(case)) if batch.model.view else start
            found = IntegratedGradients(score).attribute(
                case, start, n_steps=STEPS, internal_batch_size=chunk
            )
            change = (score(case) - score(start)).item()
            errors.append(abs(found.sum().item() - change) / max(abs(change), 1e-6))
            values.append(_without_channels(found))
    return Attribution(np.array(values), scores={"completeness_error": np.array(errors)})


def gradient_shap(batch: Batch) -> Attribution:
    """Expected gradients on paths from the background cases."""
    values, network = [], batch.network(images=False)
    draws = min(network.chunks(batch.cases)[0].stop, STEPS)
    with network.with_gradients(batch.cases), seeded(batch.explainer_seed):
        for score, case, backgrounds in _each_case(batch, network):
            rounds = [
                GradientShap(score).attribute(case, backgrounds, draws)
                for _ in range(-(-STEPS // draws))
            ]
            values.append(_without_channels(torch.stack(rounds).mean(dim=0)))
    return Attribution(np.array(values))


def _each_case(
    batch: Batch, network: Network
) -> Iterator[tuple[Callable[[Tensor], Tensor], Tensor, Tensor]]:
    """The target's score as a function of the explained input, that input, and its backgrounds."""
    explained = network.inputs.index(IMAGE if batch.model.view else "table")
    backgrounds = network.tensors(batch.masker.background)[explained]
    for at, target in enumerate(batch.native_targets.tolist()):
        tensors = network.tensors(batch.cases[at : at + 1])

        def score(
            varied: Tensor, tensors: tuple[Tensor, ...] = tensors, target: int = target
        ) -> Tensor:
            held = [each.expand(len(varied), *each.shape[1:]) for each in tensors]
            held[explained] = varied.clone()  # a network may change its input in place
            scores = network.scores(*held)[:, target]
            if varied.requires_grad and torch.is_grad_enabled() and not scores.requires_grad:
                raise Undefined("the network blocks gradients to its input")
            return scores

        yield score, tensors[explained], backgrounds


def _without_channels(found: Tensor) -> np.ndarray:
    return (found[0].sum(dim=0) if found.ndim > 2 else found[0]).detach().float().cpu().numpy()
