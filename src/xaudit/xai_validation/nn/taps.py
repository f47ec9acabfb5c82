"""Tensors from inside a network, each with the place at which its gradient arrives."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.graph import GradientEdge, get_gradient_edge
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_unflatten

from xaudit.data.images.scan import IMAGE
from xaudit.models.nn.layers import named_layers, operator_name
from xaudit.models.nn.network import Network


class Site(NamedTuple):
    """One output of a layer, which may be called several times in one pass."""

    name: str
    call: int = 0


@dataclass(frozen=True, eq=False)
class Tap:
    """What a site gave. Later work in place changes neither."""

    activations: Tensor
    edge: GradientEdge


Taps = dict[Site, Tap]  # in the order in which they were computed
Wanted = Callable[[str], bool]  # by a site's name


def run_tapped(
    network: Network, tensors: Sequence[Tensor], wanted: Wanted, *, operators: bool
) -> tuple[Tensor, Taps]:
    """The network's scores, and the outputs of some of its layers or `operators`.

    Which operators run depends on the size of the batch and on what needs gradients. So operators
    must be given one case at a time, and their image always needs its gradient.
    """
    tensors = list(tensors)
    image = network.inputs.index(IMAGE)
    if operators and not tensors[image].requires_grad:
        tensors[image] = tensors[image].detach().requires_grad_()
    tensors = [tensor.clone() for tensor in tensors]  # a network may change its input in place
    tapping = _tapped_operators(wanted) if operators else tapped_layers(network.fast, wanted)
    with tapping as taps:
        scores = network.scores(*tensors)
    return scores, taps


@contextmanager
def tapped_layers(module: nn.Module, wanted: Wanted) -> Iterator[Taps]:
    """Gives a dict that fills as the module runs. Of a tuple, the first part is the output."""
    taps: Taps = {}
    calls: Counter[str] = Counter()

    def tap(name: str, layer: nn.Module, inputs: object, returned: Any) -> Any:
        site = Site(name, calls[name])
        calls[name] += 1
        if not isinstance(returned, Tensor | tuple):
            return None
        parts, structure = tree_flatten(returned)
        if not parts or not _is_real(parts[0]):
            return None
        with torch.enable_grad():  # a frozen backbone may run under `no_grad`
            output = parts[0]
            if not output.requires_grad:  # the weights are frozen, so the graph starts here
                output = output.detach().requires_grad_()
            passed_on = output.clone()
            taps[site] = Tap(output.detach(), get_gradient_edge(passed_on))
        return tree_unflatten([passed_on, *parts[1:]], structure)

    with ExitStack() as hooks:
        for name, layer in named_layers(module).items():
            if wanted(name):
                hooks.enter_context(layer.register_forward_hook(partial(tap, name)))
        yield taps


@contextmanager
def _tapped_operators(wanted: Wanted) -> Iterator[Taps]:
    # TorchScript's optimiser would fuse operators after a few runs.
    with torch.jit.optimized_execution(False), _OperatorTaps(wanted) as mode:
        yield mode.taps
    mode.settle()


class _OperatorTaps(TorchDispatchMode):
    """Sees each operator below autograd, whatever calls it."""

    def __init__(self, wanted: Wanted) -> None:
        super().__init__()
        self.wanted = wanted
        self.taps: Taps = {}
        self._calls: Counter[str] = Counter()
        self._latest: tuple[Site, Tensor] | None = None

    def __torch_dispatch__(
        self, func: Any, types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func.is_view:  # it holds nothing new
            return func(*args, **kwargs or {})
        self.settle()
        returned = func(*args, **kwargs or {})
        operator = func.overloadpacket.__name__.strip("_")
        self._calls[operator] += 1
        name = operator_name(operator, self._calls[operator])
        output = returned[0] if isinstance(returned, tuple) else returned
        if _is_real(output) and self.wanted(name):
            self._latest = Site(name), output
        return returned

    def settle(self) -> None:
        """Autograd adopts an output only once its operator has returned, so it is tapped late."""
        if self._latest is None:
            return
        site, output = self._latest
        self._latest = None
        if output.grad_fn is not None:
            edge = GradientEdge(output.grad_fn, output.output_nr)
            self.taps[site] = Tap(output.detach().clone(), edge)


def _is_real(output: object) -> bool:
    return isinstance(output, Tensor) and output.is_floating_point()


def gradients_at(score: Tensor, taps: Sequence[Tap]) -> list[Tensor]:
    """Those of one number, and zeros where none arrives. The graph is kept."""
    gradients: Sequence[Tensor | None] = [None] * len(taps)
    if score.requires_grad and taps:
        edges = [tap.edge for tap in taps]
        gradients = torch.autograd.grad(score, edges, retain_graph=True, allow_unused=True)
    return [
        torch.zeros_like(tap.activations) if gradient is None else gradient
        for tap, gradient in zip(taps, gradients, strict=True)
    ]
