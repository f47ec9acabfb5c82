"""A model of images that takes NumPy arrays, as one that takes tensors."""

from typing import TYPE_CHECKING, Any

from xaudit.models.capabilities import GivesProbabilities, has

if TYPE_CHECKING:
    from torch import Tensor


class OnArrays:
    """Calls an estimator's `predict_proba`, or a function, with arrays."""

    def __init__(self, wrapped: Any) -> None:
        self.wrapped = wrapped
        self.classes_ = getattr(wrapped, "classes_", None)

    def __call__(self, *tensors: "Tensor") -> Any:
        arrays = [tensor.numpy() for tensor in tensors]
        if has(self.wrapped, GivesProbabilities):
            return self.wrapped.predict_proba(*arrays)
        return self.wrapped(*arrays)
