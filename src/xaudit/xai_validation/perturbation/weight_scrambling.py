"""A map that survives scrambled weights explains nothing (Adebayo et al. 2018)."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from xaudit.models import runtime
from xaudit.models.nn.tracing import Call, called_once, lent, outermost, trace
from xaudit.xai_validation.attribution import Batch, Explainer

STAGES = 5


class Cascade:
    """Scrambles the last layer, and then a further quarter of the layers at each stage."""

    def __init__(self, module: nn.Module, example: Sequence[Tensor], seed: int) -> None:
        with lent(module), torch.no_grad():
            self.calls = trace(module, example)
        starts = {call.name: call.start for call in reversed(self.calls)}

        def start(name: str) -> int:
            return starts[name] if name in starts else start(name.rpartition(".")[0])

        layers: dict[int, list[nn.Parameter]] = {}
        generator, self.noise = torch.Generator().manual_seed(seed), {}
        for name, weight in module.named_parameters():
            layers.setdefault(start(name), []).append(weight)
            size = weight.detach().square().mean().sqrt()
            self.noise[weight] = (
                torch.empty_like(weight).copy_(torch.randn(weight.shape, generator=generator))
                * size
            )
        order = sorted(layers, reverse=True)
        depths = np.unique(np.linspace(1, len(order), STAGES).round().astype(int))
        self.shares = depths / len(order)
        self.stages = [(order[n - 1], [w for at in order[:n] for w in layers[at]]) for n in depths]

    @contextmanager
    def scrambled(self, weights: list[nn.Parameter]) -> Iterator[None]:
        originals = [weight.data for weight in weights]
        try:
            for weight in weights:
                weight.data = self.noise[weight]
            yield
        finally:
            for weight, original in zip(weights, originals, strict=True):
                weight.data = original

    def untouched(self, before: int, hooked: Sequence[str]) -> list[Call]:
        """The outermost calls that finish before the first scrambled layer starts."""
        early = [
            call
            for call in called_once(self.calls)
            if call.end < before and isinstance(call.output, Tensor)
        ]
        return outermost(
            [call for call in early if not any(name.startswith(f"{call.name}.") for name in hooked)]
        )


@contextmanager
def _replaying(calls: list[Call], saved: dict[str, Tensor]) -> Iterator[None]:
    for call in calls:
        call.module.forward = partial(lambda output, *_, **__: output.clone(), saved[call.name])
    try:
        yield
    finally:
        for call in calls:
            del call.module.forward


def scrambled_attributions(
    explainer: Explainer, batch: Batch, layers: Sequence[str], seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The share of layers scrambled at each stage, and the attributions, stages × cases × ....

    Grad-CAM makes one pass, so the activations below the scrambled layers are kept and replayed.
    """
    network = batch.network(images=False)
    module = network.module if explainer.reads == "native" else network.ready(batch.cases)
    example = [each.to(next(module.parameters())) for each in network.tensors(batch.cases[:1])]
    cascade = Cascade(module, example, seed)
    untouched = [cascade.untouched(start, layers) if layers else [] for start, _ in cascade.stages]
    saved: dict[str, Tensor] = {}

    def save(name: str, module: nn.Module, inputs: Any, output: Tensor) -> None:
        saved[name] = output.detach().clone()

    chunks = []
    for rows in network.chunks(batch.cases):
        stages: list[np.ndarray] = []
        for (_, weights), calls in zip(cascade.stages, untouched, strict=True):
            with ExitStack() as stack:
                stack.enter_context(cascade.scrambled(weights))
                stack.enter_context(
                    runtime.using(replace(runtime.current.get(), precision="float32"))
                )
                if stages:
                    stack.enter_context(_replaying(calls, saved))
                else:
                    for call in {call for each in untouched[1:] for call in each}:
                        stack.enter_context(
                            call.module.register_forward_hook(partial(save, call.name))
                        )
                stages.append(explainer.explain(batch.take(rows)).values)
        chunks.append(stages)
    return cascade.shares, np.concatenate(chunks, axis=1)
