"""A Keras model on torch, as an ordinary torch module.

Keras's own modules hide their layers from torch, list running statistics among their parameters,
and are copied by saving them. So each layer gets a twin here, which has its name, holds its weights
and takes hooks. Keras does the computing, with the twins' weights in place of its own.
"""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from torch import Tensor, nn

from xaudit.models.adapters.keras_model import Portable, as_arguments, import_keras, inner_layers

_STATISTICS = {"moving_mean", "moving_variance", "mean", "variance"}  # which are not learned


class KerasLayer(nn.Module):
    """The twin of one layer. Its tensors are laid out as Keras has them: channels last, as a rule."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind  # the name of the layer's class

    def extra_repr(self) -> str:
        return self.kind

    def forward(self, *arguments: Any, keras_call: Callable[..., Any], **keywords: Any) -> Any:
        return keras_call(*arguments, **keywords)


class KerasNetwork(nn.Module):
    """Its copies share the Keras model, which is never changed, and each has weights of its own."""

    def __init__(self, portable: Portable, state: dict[str, Tensor] | None = None) -> None:
        """Without a `state`, its parameters are the Keras model's very own."""
        super().__init__()
        self._portable = portable
        self._is_copy = state is not None
        self._twins: dict[Any, KerasLayer] = {}
        self._homes: dict[int, tuple[Any, nn.Module, str]] = {}  # variable, twin and name, by id
        self._mirror(portable.model, self)
        for key, tensor in (state or {}).items():
            twin, _, name = key.rpartition(".")
            setattr(self.get_submodule(twin), name, tensor)

    @property
    def wrapped(self) -> Any:
        return self._portable.model

    def _mirror(self, layer: Any, twin: nn.Module) -> None:
        for inner in inner_layers(layer):
            if inner in self._twins or type(inner).__name__ == "InputLayer":
                continue
            self._twins[inner] = KerasLayer(type(inner).__name__)
            twin.add_module(_free_name(inner.name, twin), self._twins[inner])
            self._mirror(inner, self._twins[inner])

        for variable in layer.weights:
            if id(variable) in self._homes or not variable.value.is_floating_point():
                continue
            name = _free_name(variable.name, twin)
            self._homes[id(variable)] = (variable, twin, name)
            if variable.name in _STATISTICS:
                twin.register_buffer(name, variable.value.detach())
            else:
                twin.register_parameter(name, variable.value)

    def forward(self, *tensors: Tensor) -> Any:
        keras = import_keras()
        values = [(variable, getattr(twin, name)) for variable, twin, name in self._homes.values()]
        arguments = as_arguments(self.wrapped, tensors)
        with keras.device(str(tensors[0].device)), keras.StatelessScope(values), self._rerouted():
            outputs = self.wrapped(arguments, training=False)
        return tuple(outputs) if isinstance(outputs, list) else outputs

    @contextmanager
    def _rerouted(self) -> Iterator[None]:
        """Each call of a layer goes through its twin."""
        for layer, twin in self._twins.items():
            vars(layer)["forward"] = partial(twin, keras_call=layer.forward)
        try:
            yield
        finally:
            for layer in self._twins:
                del vars(layer)["forward"]

    def __deepcopy__(self, memo: dict[int, Any]) -> "KerasNetwork":
        return KerasNetwork(self._portable, copy.deepcopy(self.state_dict(keep_vars=True), memo))

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.state_dict(keep_vars=True) if self._is_copy else None
        return KerasNetwork, (self._portable, state)


def _free_name(name: str, twin: nn.Module) -> str:
    """Torch allows no dots, and no name that a module has for something else."""
    name = name.replace(".", "_")
    while hasattr(twin, name):
        name += "_"
    return name
