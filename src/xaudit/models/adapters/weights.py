"""A file of weights, loaded into a timm architecture or a user's own."""

from collections.abc import Mapping
from inspect import signature
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xaudit import extras
from xaudit.errors import InputError, ModelError
from xaudit.models.adapters import keras_model
from xaudit.models.adapters.checkpoint import (
    Unread,
    needs_consent,
    read_checkpoint,
    renamed,
    state_in,
)
from xaudit.models.spec import ModelSpec

if TYPE_CHECKING:
    from torch import nn

_KERAS_SUFFIXES = (".h5", ".hdf5", ".keras")


def require_readers(path: Path, *, for_timm: bool) -> None:
    """Refuse these weights unless the libraries that read and run them are installed."""
    libraries = ["torch"]
    if for_timm:
        libraries.append("timm")
    if path.suffix == ".safetensors":
        libraries.append("safetensors")
    if path.suffix in _KERAS_SUFFIXES:
        libraries.append("keras")
    extras.require(f"the file of weights {path.name}", *libraries)


def with_weights(architecture: Any, path: Path, spec: ModelSpec) -> Any:
    """A fresh model with the weights in `path`.

    Args:
        architecture: A timm name, a model (which is copied), or a class or function that makes one.
        path: A state dict, a checkpoint that holds one, or Keras's weights.
        spec: Gives consent to a pickle, and the size of a timm model's images.
    """
    try:
        if path.suffix in _KERAS_SUFFIXES:
            return keras_model.with_weights(architecture, path)
        checkpoint = read_checkpoint(path, allow_pickle=spec.allow_pickle)
        state = state_in(checkpoint, path)
        if _is_for_lightning(architecture, checkpoint):
            return _by_lightning(architecture, checkpoint, path, allow_pickle=spec.allow_pickle)
        if isinstance(architecture, str):
            module = _timm_module(architecture, state, spec.image.size if spec.image else None)
        else:
            module = _users_module(architecture)
        module.load_state_dict(renamed(state, module.state_dict()))
    except InputError:
        raise
    except Exception as error:
        raise ModelError(f"the weights in {path.name} cannot be loaded", error) from error
    return module


def _users_module(architecture: Any) -> "nn.Module":
    from torch import nn

    from xaudit.models.nn.copying import independent_copy

    if isinstance(architecture, nn.Module):
        return independent_copy(architecture)
    return architecture()


def _is_for_lightning(architecture: Any, checkpoint: Mapping[str, Any]) -> bool:
    is_its_class = isinstance(architecture, type) and hasattr(architecture, "load_from_checkpoint")
    return is_its_class and "pytorch-lightning_version" in checkpoint


def _by_lightning(
    cls: Any, checkpoint: Mapping[str, Any], path: Path, *, allow_pickle: bool
) -> "nn.Module":
    """Its own loader calls the class with the arguments that were saved."""
    from torch.utils._pytree import tree_leaves

    if any(isinstance(value, Unread) for value in tree_leaves(checkpoint)):
        raise needs_consent(path)
    options: dict[str, Any] = {"_instantiator": None}  # which the file could point at any function
    if "weights_only" in signature(cls.load_from_checkpoint).parameters:
        options["weights_only"] = not allow_pickle
    return cls.load_from_checkpoint(path, map_location="cpu", **options)


def _timm_module(name: str, state: Mapping[str, Any], size: tuple[int, ...] | None) -> "nn.Module":
    """The architecture, with as many outputs and channels as the weights have."""
    import timm
    import torch

    def shapes(**arguments: Any) -> dict[str, torch.Size]:
        with torch.device("meta"):  # no weights are made
            module = timm.create_model(name, **arguments)
        return {key: tensor.shape for key, tensor in module.state_dict().items()}

    # A side that is a multiple of one of these primes follows that argument.
    primes = {"num_classes": 7919, "in_chans": 7907}
    marked = shapes(**primes)
    state = renamed(state, marked)
    arguments: dict[str, Any] = {}
    for key, shape in marked.items():
        for (axis, side), (argument, prime) in product(enumerate(shape), primes.items()):
            if key in state and side > 0 and side % prime == 0:
                arguments.setdefault(argument, state[key].shape[axis] * prime // side)

    # A transformer's position embedding fits only the size that it was trained at.
    if size is not None:
        usual = shapes(**arguments)
        if any(state[key].shape != usual[key] for key in usual.keys() & state.keys()):
            arguments["img_size"] = size
    return timm.create_model(name, **arguments)
