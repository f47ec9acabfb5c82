"""Fine-tunes each backbone's last stage and the head. What lies below is computed only once."""

import copy
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaudit.models import runtime
from xaudit.models.inputs import Labelled
from xaudit.models.nn.fast_copy import fast_copy
from xaudit.models.nn.network import Network
from xaudit.models.nn.pooling import Pooled
from xaudit.models.nn.seeding import seeded
from xaudit.models.nn.tracing import Call, outermost, trace
from xaudit.models.nn.training import Examples, History, train

_TRUNK = "trunk."  # how the names of timm's layers start inside a Pooled
_BEFORE_ANY_CALL = -1  # as a time on the clock of a trace


class _Top(nn.Module):
    """A branch from the start of its last stage on or, if it cannot be cut there, all of it."""

    def __init__(self, branch: Pooled, *, is_whole: bool) -> None:
        super().__init__()
        self.branch = branch
        self.is_whole = is_whole

    def forward(self, activations: Tensor) -> Tensor:
        if self.is_whole:
            return self.branch(activations)
        # The pixels were normalised below the cut.
        return self.branch.pool(self.branch.trunk.forward_features(activations))


class _TopsUnderHead(nn.Module):
    def __init__(self, tops: Sequence[_Top], head: nn.Module) -> None:
        super().__init__()
        self.tops = nn.ModuleList(tops)
        self.head = head

    def forward(self, *activations: Tensor) -> Tensor:
        features = [top(below) for top, below in zip(self.tops, activations, strict=True)]
        return self.head(torch.cat(features, dim=1))


def fine_tune(
    network: Network,
    training: Labelled,
    validation: Labelled,
    *,
    seed: int,
    schedule: Mapping[str, Any],
) -> tuple[dict[str, np.ndarray], History]:
    """The weights that were trained, by their names in the network, and the history.

    Args:
        network: Of a `Fused` module. It is used up: build another for the new weights.
        training: The cases to learn from.
        validation: The cases that decide when to stop.
        seed: For the order of cases and dropout.
        schedule: Arguments of `train`.
    """
    fused = network.module.to(runtime.device())
    (example,) = network.tensors(training.X[:1])
    bottoms = []
    tops = {}
    for name in fused.names:
        bottom, tops[name] = cut_below_last_stage(fused.get_submodule(name), example)
        bottoms.append(fast_copy(bottom, [example]))
    head = fused.head.requires_grad_(True)
    module = _TopsUnderHead(list(tops.values()), head).eval()

    with ExitStack() as files, seeded(seed):

        def below_the_cuts(side: Labelled) -> Examples:
            activations = [_run_to_disk(bottom, network, side.X, files) for bottom in bottoms]
            return Examples(activations, side.labels)

        # Only the head's dropout is switched on: batch norms keep their ImageNet statistics.
        history = train(
            module,
            below_the_cuts(training),
            below_the_cuts(validation),
            set_mode=head.train,
            **schedule,
        )

    weights: dict[str, np.ndarray] = {}
    for name, top in tops.items():
        weights |= _trainable_weights(top.branch, prefix=name)
    weights |= _trainable_weights(head, prefix="head")
    return weights, history


def _run_to_disk(
    bottom: nn.Module, network: Network, cases: pd.DataFrame, files: ExitStack
) -> np.ndarray:
    """The frozen part's activations, which may not fit in memory. They last as long as `files`."""
    shape = bottom(*network.tensors(cases[:1])).shape[1:]
    file = files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 (`files` closes it)
    activations = np.memmap(file, dtype=np.float32, mode="w+", shape=(len(cases), *shape))
    for rows in network.chunks(cases):
        activations[rows] = bottom(*network.tensors(cases[rows])).cpu().numpy()
    return activations


def _trainable_weights(module: nn.Module, prefix: str) -> dict[str, np.ndarray]:
    return {
        name: weight.numpy(force=True)
        for name, weight in module.named_parameters(prefix=prefix)
        if weight.requires_grad
    }


@torch.no_grad()
def cut_below_last_stage(branch: Pooled, example: Tensor) -> tuple[nn.Module, _Top]:
    """The frozen part, and then the last stage, whose weights alone are made trainable."""
    calls = [call for call in trace(branch, [example]) if call.name.startswith(_TRUNK)]
    start = _start_of_last_stage(branch, calls)
    below = outermost([call for call in calls if call.end < start])
    cut = max((call.end for call in below), default=_BEFORE_ANY_CALL)
    above = outermost([call for call in calls if call.start > cut])
    for call in above:
        call.module.requires_grad_(True)

    bottom: Any = _without(branch, above)
    bottom.pool = lambda features: features  # the top pools
    top = _Top(_without(branch, below), is_whole=False)
    try:
        torch.testing.assert_close(top(bottom(example)), branch(example))
    except (RuntimeError, AssertionError, ValueError, TypeError):  # not a plain chain of stages
        return nn.Identity(), _Top(copy.deepcopy(branch), is_whole=True)
    return bottom, top


def _start_of_last_stage(branch: Pooled, calls: Sequence[Call]) -> int:
    """When the first layer with weights starts, in the last stage that has a kernel or matrix.

    timm's `feature_info` names the layer at which each stage ends.
    """
    with_weights = [call for call in calls if list(call.module.parameters(recurse=False))]
    last_kernel = max(call.start for call in with_weights if _has_kernel(call.module))
    stage_names = {_TRUNK + stage["module"] for stage in branch.trunk.feature_info}
    stage_ends = [call.end for call in calls if call.name in stage_names]
    previous_end = max((end for end in stage_ends if end < last_kernel), default=_BEFORE_ANY_CALL)
    return min(call.start for call in with_weights if call.start > previous_end)


def _has_kernel(module: nn.Module) -> bool:
    """A norm has only vectors of weights."""
    return any(weight.ndim > 1 for weight in module.parameters())


def _without(branch: Pooled, calls: Sequence[Call]) -> Pooled:
    """A copy in which the layers of these calls do nothing."""
    branch = copy.deepcopy(branch)
    for call in calls:
        branch.set_submodule(call.name, nn.Identity())
    return branch
