"""What the numbers that a network returns are."""

from torch import Tensor

from xaudit.errors import InputError

_SUM_TOLERANCE = 1e-3


def gives_logits(outputs: Tensor, stated: str | None, *, is_module: bool) -> bool:
    """Whether the outputs are logits: as the spec has `stated`, or as they themselves show."""
    in_range = bool(((outputs >= 0) & (outputs <= 1)).all())
    is_single = outputs.shape[1] == 1
    sum_to_one = bool(((outputs.sum(dim=1) - 1).abs() < _SUM_TOLERANCE).all())
    are_probabilities = in_range and sum_to_one and not is_single

    if stated == "logits" and are_probabilities:
        raise InputError('`output` is "logits", but its outputs are probabilities that sum to 1.')
    if stated is not None:
        return stated == "logits"
    if are_probabilities:
        return False
    if is_module and in_range and is_single:
        raise InputError(
            'its one output could be either. Set `output` to "logits" or "probabilities".'
        )
    # A module ends in logits as a rule. Anything else must show them by leaving 0..1.
    return is_module or not in_range
