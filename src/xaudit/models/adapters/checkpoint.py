"""The tensors in a file of weights, wherever a training loop has put them."""

import pickle
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from xaudit.errors import InputError, listing

_USUAL_KEYS = ("state_dict", "model_state_dict", "model")  # where training loops keep them
_WRAPPERS = {"module", "_orig_mod"}  # what DataParallel and torch.compile add to each name
_FOR_TRAINING = re.compile("loss|criterion|metric", re.IGNORECASE)


class Unread:
    """Stands for an object in a checkpoint, such as its settings, whose code is not to be run."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


def read_checkpoint(path: Path, *, allow_pickle: bool) -> Any:
    """What the file holds. Without `allow_pickle`, all but tensors and plain values is `Unread`."""
    import torch

    if path.suffix == ".safetensors":
        from safetensors.torch import load_file

        return load_file(path)
    if allow_pickle:
        return torch.load(path, map_location="cpu", weights_only=False)

    try:
        others = (
            torch.serialization.get_unsafe_globals_in_checkpoint(path) if is_zipfile(path) else []
        )
        # Torch keeps one name for each class, so each name needs a class of its own.
        stand_ins: list[Any] = [(type("Unread", (Unread,), {}), name) for name in others]
        with torch.serialization.safe_globals(stand_ins):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise needs_consent(path) from error


def needs_consent(path: Path) -> InputError:
    return InputError(
        f"{path.name} holds more than tensors, and opening the rest can run code. "
        "If you trust its source, set `allow_pickle = true`."
    )


def state_in(checkpoint: Any, path: Path) -> Mapping[str, Any]:
    """The state dict: the checkpoint itself, or the one entry of it that holds a network's."""
    if not isinstance(checkpoint, Mapping):
        raise InputError(f"{path.name} holds a whole model. Give it as `load`, without `weights`.")
    for key in _USUAL_KEYS:
        if isinstance(checkpoint.get(key), Mapping):
            return checkpoint[key]
    states = [key for key, entry in checkpoint.items() if _is_state(entry)]
    if len(states) > 1:
        raise InputError(
            f"{path.name} holds several sets of weights: {listing(states)}. "
            "Ask for a file with only the one that is in use."
        )
    return checkpoint[states[0]] if states else checkpoint


def _is_state(entry: object) -> bool:
    import torch

    if not isinstance(entry, Mapping) or not entry:
        return False
    return all(isinstance(name, str) and torch.is_tensor(value) for name, value in entry.items())


def renamed(state: Mapping[str, Any], wanted: Collection[str]) -> Mapping[str, Any]:
    """The state under the names that a module has, if it was saved from inside a wrapper.

    That may be DataParallel, torch.compile, or a class that holds the network, as in Lightning.
    Where no such wrapper explains the difference, the state is given back as it is.
    """
    if set(state) == set(wanted):
        return state
    tensors = {_unwrapped(name): tensor for name, tensor in state.items()}
    names = {_unwrapped(name): name for name in wanted}
    if len(tensors) < len(state) or len(names) < len(wanted) or not names:
        return state

    # Files from before PyTorch 0.4.1, and some converted ones, lack these counts.
    needed = [name for name in names if not name.endswith("num_batches_tracked")]
    prefixes = [name.removesuffix(needed[0]) for name in tensors if name.endswith(needed[0])]
    for prefix in sorted(prefixes, key=len):
        if not all(prefix + name in tensors for name in needed):
            continue
        inside = {prefix + name for name in names}
        others = [name for name in tensors if name not in inside and not _FOR_TRAINING.search(name)]
        if others:
            raise InputError(
                f"its weights include {listing(others, most=4)}, which the architecture lacks. "
                "Give as `load` the whole module that was trained."
            )
        return {
            own: tensors[prefix + name] for name, own in names.items() if prefix + name in tensors
        }
    return state


def _unwrapped(name: str) -> str:
    return ".".join(part for part in name.split(".") if part not in _WRAPPERS)
