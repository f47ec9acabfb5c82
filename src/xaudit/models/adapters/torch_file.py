"""A whole torch module in one file: pickled by `torch.save`, or as TorchScript."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn
from zipfile import ZipFile, is_zipfile

from xaudit.errors import InputError


def read(path: Path) -> Any:
    import torch

    if _is_torchscript(path):
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # for its author
            return torch.jit.load(path, map_location="cpu")
    content = torch.load(path, map_location="cpu", weights_only=False)
    if not isinstance(content, Mapping):
        return content
    if not isinstance(content.get("model"), torch.nn.Module):
        refuse_weights(path)
    return content["model"]  # it was saved beside its optimiser and epoch


def _is_torchscript(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return any(name.endswith("/constants.pkl") for name in archive.namelist())


def refuse_weights(path: Path) -> NoReturn:
    raise InputError(
        f"{path.name} holds only weights. Give it as `weights`, and as `load` the architecture: "
        '"timm:NAME" or "module:attribute".'
    )
