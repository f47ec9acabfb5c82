"""A whole torch module, pickled by `torch.save`."""

from pathlib import Path
from typing import Any


def read(path: Path) -> Any:
    import torch

    return torch.load(path, map_location="cpu", weights_only=False)
