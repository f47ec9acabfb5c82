"""What a network does on one input."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d)


@dataclass(frozen=True, eq=False)
class Call:
    """One call of a module. A call that lies inside another starts later and ends earlier."""

    name: str
    module: nn.Module
    inputs: tuple[Any, ...]
    output: Any
    start: int  # on a clock that ticks at each start and each end
    end: int


def trace(network: nn.Module, example: Sequence[Tensor]) -> list[Call]:
    """Every call of a module, in the order in which they finish."""
    calls: list[Call] = []
    open_starts: list[int] = []
    clock = count()

    def begin(module: nn.Module, inputs: tuple[Any, ...]) -> None:
        open_starts.append(next(clock))

    def finish(name: str, module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        calls.append(Call(name, module, inputs, output, start=open_starts.pop(), end=next(clock)))

    with ExitStack() as hooks:
        for name, module in network.named_modules():
            if isinstance(module, torch.jit.ScriptModule):
                continue  # TorchScript takes no hooks
            hooks.enter_context(module.register_forward_pre_hook(begin))
            hooks.enter_context(module.register_forward_hook(partial(finish, name)))
        network(*example)
    return calls


def first_uses(network: nn.Module, example: Sequence[Tensor]) -> dict[Tensor, int]:
    """For each weight that is used, how many operators run before the first that takes it."""
    with _FirstUses(network) as mode:
        network(*example)
    return mode.first_uses


class _FirstUses(TorchDispatchMode):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.first_uses: dict[Tensor, int] = {}
        self._weights: set[Tensor] = set(network.parameters())
        self._clock = count()

    def __torch_dispatch__(
        self, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        now = next(self._clock)
        for argument in tree_leaves(args):
            if isinstance(argument, Tensor) and argument in self._weights:
                self.first_uses.setdefault(argument, now)
        return func(*args, **kwargs or {})


def called_once(calls: Sequence[Call]) -> list[Call]:
    """The calls of those modules that have no other."""
    counts = Counter(call.name for call in calls)
    return [call for call in calls if counts[call.name] == 1]


def outermost(calls: Sequence[Call]) -> list[Call]:
    """The calls that lie inside none of the others, from the last to the first."""
    outer: list[Call] = []
    for call in reversed(calls):
        if not outer or call.end < outer[-1].start:
            outer.append(call)
    return outer
