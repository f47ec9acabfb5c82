"""A file of weights, loaded into a timm architecture or a user's torch module."""

import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xaudit import extras
from xaudit.errors import ModelError

if TYPE_CHECKING:
    from torch import nn

_CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model")  # where training loops keep them


def require_readers(path: Path, *, for_timm: bool) -> None:
    """Refuse these weights unless the libraries that read and run them are installed."""
    libraries = ["torch"]
    if for_timm:
        libraries.append("timm")
    if path.suffix == ".safetensors":
        libraries.append("safetensors")
    extras.require(f"the file of weights {path.name}", *libraries)


def with_weights(architecture: Any, path: Path, class_count: int) -> "nn.Module":
    """A fresh module with the weights in `path`.

    `architecture` is a timm name, a module (which is copied), or a class or function that makes one.
    """
    from torch import nn

    try:
        state = _read_state(path)
        if isinstance(architecture, str):
            module = _timm_module(architecture, state, class_count)
        elif isinstance(architecture, nn.Module):
            module = copy.deepcopy(architecture)
        else:
            module = architecture()
        module.load_state_dict(state)
    except Exception as error:
        raise ModelError(f"the weights in {path.name} cannot be loaded", error) from error
    return module


def _read_state(path: Path) -> dict[str, Any]:
    import torch

    state: Any
    if path.suffix == ".safetensors":
        from safetensors.torch import load_file

        state = load_file(path)
    else:
        state = torch.load(path, map_location="cpu", weights_only=True)
    for key in _CHECKPOINT_KEYS:
        if key in state:
            return state[key]
    return state


def _timm_module(name: str, state: dict[str, Any], class_count: int) -> "nn.Module":
    """The architecture, with as many outputs and channels as the weights have."""
    import timm
    import torch

    with torch.device("meta"):  # only the names of its layers are wanted
        layout: Any = timm.create_model(name, num_classes=class_count).pretrained_cfg
    outputs = len(state[f"{layout['classifier']}.weight"])
    channels = state[f"{layout['first_conv']}.weight"].shape[1]
    return timm.create_model(name, num_classes=outputs, in_chans=channels)
