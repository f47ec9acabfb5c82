"""Attributions while a network's weights are replaced by noise (Adebayo et al. 2018)."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from xaudit.data.arrays import Floats
from xaudit.models import runtime
from xaudit.models.nn.layers import is_compiled, is_operator
from xaudit.models.nn.lending import lent
from xaudit.models.nn.tracing import Call, called_once, first_uses, outermost, trace
from xaudit.xai_validation.attribution import Batch, Explainer
from xaudit.xai_validation.nn.taps import tapped_layers

_STAGES = 5  # the last layer, and then a further quarter of the layers each time


@dataclass(frozen=True, eq=False)
class _Stage:
    """One step of the cascade.

    Attributes:
        share: The share of the layers that is scrambled.
        noise: What replaces each of their weights.
        untouched: The calls before those layers, whose outputs can be replayed.
    """

    share: float
    noise: dict[nn.Parameter, Tensor]
    untouched: list[Call]


def scrambled_attributions(
    explainer: Explainer, batch: Batch, layers: Sequence[str], seed: int
) -> dict[float, Floats]:
    """The attributions at each stage of the cascade, by the share of layers that is scrambled.

    Args:
        explainer: The explainer. A user's own gets their module, whose weights are put back.
        batch: The cases.
        layers: Those that the explainer reads, if it is Grad-CAM. That makes a single pass, so
            the activations below the scrambled layers are computed once and replayed.
        seed: Fixes the noise.
    """
    network = batch.network()
    module = network.module if explainer.reads == "native" else network.ready(batch.cases)
    weight = next(iter(_weights(module).values()))
    example = network.as_taken([each.to(weight) for each in network.tensors(batch.cases[:1])])
    stages = _cascade(module, example, layers, seed)

    # Scrambled weights can make bfloat16 drift further than it is allowed to.
    with runtime.using(replace(runtime.current.get(), precision="float32")):
        chunks = [
            _through_stages(explainer, batch.take(rows), stages)
            for rows in network.chunks(batch.cases)
        ]
    by_stage = np.concatenate(chunks, axis=1)
    return {stage.share: values for stage, values in zip(stages, by_stage, strict=True)}


def _through_stages(explainer: Explainer, batch: Batch, stages: Sequence[_Stage]) -> list[Floats]:
    """The first stage leaves the most layers untouched, and so records for all the others."""
    first, *later = stages
    replayed = {call for stage in later for call in stage.untouched}
    with _scrambled(first), _recording(replayed) as outputs:
        by_stage = [explainer.explain(batch).values]
    for stage in later:
        with _scrambled(stage), _replaying(stage.untouched, outputs):
            by_stage.append(explainer.explain(batch).values)
    return by_stage


def _cascade(
    module: nn.Module, example: Sequence[Tensor], read_layers: Sequence[str], seed: int
) -> list[_Stage]:
    """Layers are scrambled in the reverse of the order in which they run."""
    if is_compiled(module):
        calls = []
        with lent(module), torch.no_grad():
            weights_by_start = _weights_by_first_use(module, first_uses(module, example))
    else:
        # Whatever is computed from a layer that is read then needs its gradient.
        with lent(module), tapped_layers(module, read_layers.__contains__):
            calls = trace(module, example)
        weights_by_start = _weights_by_start(module, calls)
    can_replay = bool(read_layers) and not is_operator(read_layers[0])
    noise = _noise(module, seed)
    last_first = sorted(weights_by_start, reverse=True)

    stages = []
    depths = np.linspace(1, len(last_first), _STAGES).round().astype(int)
    for depth in np.unique(depths).tolist():
        starts = last_first[:depth]
        weights = [weight for start in starts for weight in weights_by_start[start]]
        stage = _Stage(
            share=depth / len(last_first),
            noise={weight: noise[weight] for weight in weights},
            untouched=_untouched(calls, before=min(starts)) if can_replay else [],
        )
        stages.append(stage)
    return stages


def _weights(module: nn.Module) -> dict[str, nn.Parameter]:
    """By name, and without counters or indices."""
    named = module.named_parameters()
    return {name: weight for name, weight in named if weight.is_floating_point()}


def _noise(module: nn.Module, seed: int) -> dict[nn.Parameter, Tensor]:
    """Gaussian, with the root mean square of the weight that it replaces."""
    generator = torch.Generator().manual_seed(seed)
    noise = {}
    for weight in _weights(module).values():
        draws = torch.randn(weight.shape, generator=generator)
        size = weight.detach().square().mean().sqrt()
        # The copy takes on the weight's device, type and layout in memory.
        noise[weight] = torch.empty_like(weight).copy_(draws) * size
    return noise


def _weights_by_start(module: nn.Module, calls: Sequence[Call]) -> dict[int, list[nn.Parameter]]:
    """Each layer's weights, by the time at which that layer is first called."""
    first_starts: dict[str, int] = {}
    for call in calls:
        first_starts.setdefault(call.name, call.start)
    weights: dict[int, list[nn.Parameter]] = {}
    for name, weight in _weights(module).items():
        # A weight belongs to the nearest module around it that is called.
        owner = name
        while owner and owner not in first_starts:
            owner = owner.rpartition(".")[0]
        weights.setdefault(first_starts[owner], []).append(weight)
    return weights


def _weights_by_first_use(
    module: nn.Module, used_at: dict[Tensor, int]
) -> dict[int, list[nn.Parameter]]:
    """The same for a compiled network, whose layers are known only by their weights' names."""
    by_layer: dict[str, list[nn.Parameter]] = {}
    for name, weight in _weights(module).items():
        by_layer.setdefault(name.rpartition(".")[0], []).append(weight)
    by_start: dict[int, list[nn.Parameter]] = {}
    for weights in by_layer.values():
        start = min(used_at.get(weight, 0) for weight in weights)
        by_start.setdefault(start, []).extend(weights)
    return by_start


def _untouched(calls: Sequence[Call], before: int) -> list[Call]:
    """The outermost calls that end before this time. Those that pass gradients back must run."""
    replayable = []
    for call in called_once(calls):
        if call.end < before and isinstance(call.output, Tensor) and not call.output.requires_grad:
            replayable.append(call)
    return outermost(replayable)


@contextmanager
def _scrambled(stage: _Stage) -> Iterator[None]:
    originals = {weight: weight.data for weight in stage.noise}
    try:
        for weight, noise in stage.noise.items():
            weight.data = noise
        yield
    finally:
        for weight, original in originals.items():
            weight.data = original


@contextmanager
def _recording(calls: Iterable[Call]) -> Iterator[dict[str, list[Tensor]]]:
    """Gives a dict that fills with the outputs of these calls' modules: one for each pass."""
    outputs: dict[str, list[Tensor]] = {}

    def record(name: str, module: nn.Module, inputs: object, output: Tensor) -> None:
        outputs.setdefault(name, []).append(output.detach().clone())

    with ExitStack() as hooks:
        for call in calls:
            hooks.enter_context(call.module.register_forward_hook(partial(record, call.name)))
        yield outputs


@contextmanager
def _replaying(calls: Sequence[Call], outputs: dict[str, list[Tensor]]) -> Iterator[None]:
    """These calls' modules do no work, and return what was recorded."""

    def replay(recorded: Iterator[Tensor], *args: object, **kwargs: object) -> Tensor:
        return next(recorded).clone()  # the next layer may work in place

    for call in calls:
        call.module.forward = partial(replay, iter(outputs[call.name]))
    try:
        yield
    finally:
        for call in calls:
            del call.module.forward  # which uncovers that of its class
