"""What autograd's graph shows of how one tensor is computed from another."""

import re
from collections.abc import Iterable
from typing import Any

from torch.autograd.graph import Node

# A step is named after its operator, as in "ConvolutionBackward0".
_FILTERS = re.compile(r"Conv|Linear|(Add|B|Badd)?mm", re.IGNORECASE)
_MOVES_CELLS = re.compile(
    r"mm|Linear|Attention|Fft|Flip|Rot90|Roll|Transpose|^TBackward|View|Reshape|Strided|Shuffle|"
    r"Index|Gather|Take|Sort|Topk|Select|GridSampler|Unfold|Im2Col|Col2Im|Expand|Repeat|Stack|"
    r"squeeze|Mean|Sum|Amax|MaxBackward0|Upsample",
    re.IGNORECASE,
)


def steps_to(last: Node | None, avoiding: Node | None = None) -> set[Node]:
    """This step and all before it, on paths that avoid one step."""
    steps = set()
    waiting = [last]
    while waiting:
        step = waiting.pop()
        if step is None or step is avoiding or step in steps:
            continue
        steps.add(step)
        waiting.extend(earlier for earlier, _ in step.next_functions)
    return steps


def count_filters(steps: Iterable[Node]) -> int:
    """How many of the steps apply a kernel or a matrix."""
    return sum(_FILTERS.match(step.name()) is not None for step in steps)


def steps_in_place(last: Node, axes: int) -> set[Node]:
    """The earlier steps from which some path leaves each cell where it is, as convolutions do.

    Args:
        last: The step that gives a tensor.
        axes: The number of its axes. They may be permuted on the way, if they are put back.
    """
    in_order = tuple(range(axes))
    seen = set()
    waiting: list[tuple[Any, tuple[int, ...]]] = [(last, in_order)]
    while waiting:
        step, order = waiting.pop()
        if step is None or (step, order) in seen:
            continue
        seen.add((step, order))
        is_transposed_convolution = getattr(step, "_saved_transposed", False)
        if _MOVES_CELLS.search(step.name()) or is_transposed_convolution:
            continue
        if step.name().startswith("Permute"):
            if len(step._saved_dims) != axes:
                continue
            order = tuple(step._saved_dims[axis] % axes for axis in order)
        waiting.extend((earlier, order) for earlier, _ in step.next_functions)
    return {step for step, order in seen if order == in_order}
