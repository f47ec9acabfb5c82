"""Fine-tunes each backbone's last stage and the head. What lies below is computed only once."""

import copy
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaudit.data.cohort import Ints
from xaudit.models import runtime
from xaudit.models.nn.network import Network
from xaudit.models.nn.tracing import Call, outermost, prepared, trace
from xaudit.models.nn.training import History, seeded, train


class _Top(nn.Module):
    """A branch from the start of its last stage on."""

    def __init__(self, branch: Any, whole: bool) -> None:
        super().__init__()
        self.branch, self.whole = branch, whole

    def forward(self, activations: Tensor) -> Tensor:
        branch = self.branch
        return (
            branch(activations)
            if self.whole
            else branch.pool(branch.trunk.forward_features(activations))
        )


class _Tops(nn.Module):
    def __init__(self, tops: Sequence[_Top], head: nn.Module) -> None:
        super().__init__()
        self.tops, self.head = nn.ModuleList(tops), head

    def forward(self, *activations: Tensor) -> Tensor:
        return self.head(
            torch.cat([top(each) for top, each in zip(self.tops, activations, strict=True)], dim=1)
        )


def _without(branch: Any, calls: Sequence[Call]) -> Any:
    branch = copy.deepcopy(branch)
    for call in calls:
        branch.trunk.set_submodule(call.name.removeprefix("trunk."), nn.Identity())
    return branch


@torch.no_grad()
def _cut(branch: Any, example: Tensor) -> tuple[nn.Module, _Top]:
    """The frozen part and the last stage, whose weights alone are left trainable."""
    calls = [call for call in trace(branch, [example]) if call.name.startswith("trunk.")]
    weighted = [call for call in calls if list(call.module.parameters(recurse=False))]
    heavy = max(
        call.start for call in weighted if any(w.ndim > 1 for w in call.module.parameters())
    )
    stages = {f"trunk.{each['module']}" for each in branch.trunk.feature_info}
    end = max((call.end for call in calls if call.name in stages and call.end < heavy), default=-1)
    start = min(call.start for call in weighted if call.start > end)
    below = outermost([call for call in calls if call.end < start])
    above = outermost(
        [call for call in calls if call.start > max((each.end for each in below), default=-1)]
    )
    for call in above:
        call.module.requires_grad_(True)
    bottom, top = _without(branch, above), _Top(_without(branch, below), False)
    bottom.pool = lambda features: features
    try:
        torch.testing.assert_close(top(bottom(example)), branch(example))
    except (RuntimeError, AssertionError, ValueError, TypeError):  # not a plain chain of stages
        return nn.Identity(), _Top(copy.deepcopy(branch), True)
    return bottom, top


def fine_tune(
    network: Network,
    sides: Sequence[tuple[pd.DataFrame, Ints]],
    seed: int,
    schedule: dict[str, Any],
) -> tuple[dict[str, np.ndarray], History]:
    """The weights that were trained, by their names in the network, and the history."""
    fused, (example,) = network.module.to(runtime.device()), network.tensors(sides[0][0][:1])
    bottoms, tops = zip(*(_cut(getattr(fused, name), example) for name in fused.names), strict=True)
    bottoms = tuple(prepared(each, [example]) for each in bottoms)
    module = _Tops(tops, fused.head.requires_grad_(True)).eval()
    with ExitStack() as files, seeded(seed):
        examples = []
        for cases, classes in sides:
            stores = [
                np.memmap(
                    files.enter_context(tempfile.TemporaryFile()),
                    np.float32,
                    "w+",
                    shape=(len(cases), *bottom(example).shape[1:]),
                )
                for bottom in bottoms
            ]
            for rows in network.chunks(cases):
                for store, bottom in zip(stores, bottoms, strict=True):
                    store[rows] = bottom(*network.tensors(cases[rows])).cpu().numpy()
            examples.append((stores, classes))
        # Only the head's dropout is switched on: batch norms keep their ImageNet statistics.
        history = train(module, *examples, set_mode=module.head.train, **schedule)
    owners = {
        **dict(zip(fused.names, (top.branch for top in tops), strict=True)),
        "head": module.head,
    }
    return {
        f"{owner}.{name}": weight.numpy(force=True)
        for owner, part in owners.items()
        for name, weight in part.named_parameters()
        if weight.requires_grad
    }, history
