"""Frozen timm backbones. Each sees a given view of an image once, and the cache does the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaudit import cache
from xaudit.data.cohort import Floats
from xaudit.data.images.scan import IMAGE, Scan, column_of
from xaudit.errors import InputError
from xaudit.models import runtime
from xaudit.models.nn.augmentation import VIEWS
from xaudit.models.spec import ImageSpec
from xaudit.record.folder import sha256

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network

UNTRAINED = "untrained"
_SCANS_AT_ONCE = 64


@dataclass(frozen=True)
class Backbone:
    """`name` is timm's, for its ImageNet weights; or "name@FILE"; or "name@untrained"."""

    name: str
    size: tuple[int, ...]
    stretch: bool = False  # whether each image's own range becomes 0..1

    @property
    def architecture(self) -> str:
        return self.name.partition("@")[0]

    @property
    def label(self) -> str:
        return self.architecture.partition(".")[0]

    @property
    def libraries(self) -> list[str]:
        source = self.name.partition("@")[2]
        if not source:
            return ["torch", "timm", "huggingface_hub", "safetensors"]
        if source.endswith(".safetensors"):
            return ["torch", "timm", "safetensors"]
        return ["torch", "timm"]

    def file(self) -> Path | None:
        return _weights_file(self.name)

    def module(self) -> Any:
        """A fresh module from pixels in 0..1 to pooled features."""
        from xaudit.models.nn.pooling import Pooled

        return Pooled(self.architecture, self.file(), self.stretch)

    def embed(self, images: Sequence[Any], view: str = "plain") -> Floats:
        settings = runtime.current.get()
        scans = [Scan.of(each) for each in images]
        # An array without a digest is a passing one, such as a scan with a part removed.
        scans = [scan.identified() if isinstance(scan.source, Path) else scan for scan in scans]
        names = [scan.digest or id(scan) for scan in scans]
        store, prefix = (
            cache.store(settings.cache),
            _identity(self, settings.device, settings.precision),
        )
        found: dict[str | int, Any] = {
            name: store.get(f"{prefix} {view} {name}")
            for name in set(names)
            if isinstance(name, str)
        }
        pending = list(
            {n: scan for n, scan in zip(names, scans, strict=True) if found.get(n) is None}.items()
        )
        shown = settings.progress if len(pending) > 2 * _SCANS_AT_ONCE and found else None
        for start in range(0, len(pending), _SCANS_AT_ONCE):
            if shown:
                shown(f"{self.label}: reading scans ({view})", start, len(pending))
            part = pending[start : start + _SCANS_AT_ONCE]
            views = column_of(Scan(VIEWS[view](scan.pixels(self.size))) for _, scan in part)
            outputs = (
                _network(self, settings.device)
                .outputs(pd.DataFrame({IMAGE: views}))
                .float()
                .numpy()
            )
            with store.transact():
                for (name, _), features in zip(part, outputs, strict=True):
                    found[name] = features.tobytes()
                    if isinstance(name, str):
                        store.set(f"{prefix} {view} {name}", found[name])
        if shown:
            shown(f"{self.label}: reading scans ({view})", len(pending), len(pending))
        return np.array([np.frombuffer(found[name], np.float32) for name in names])


def located(names: Any, folder: Path) -> Any:
    """A backbone's name, or lists of them, with files of weights found from `folder`."""
    if isinstance(names, list | tuple):
        return [located(each, folder) for each in names]
    architecture, _, source = str(names).partition("@")
    return names if source in ("", UNTRAINED) else f"{architecture}@{folder / source}"


def _weights_file(name: str) -> Path | None:
    architecture, _, source = name.partition("@")
    if not re.fullmatch(r"[\w.-]+", architecture):  # timm would fetch from any address
        raise InputError(f"'{architecture}' is not the name of a timm architecture.")
    if source == UNTRAINED:
        return None
    if source and not Path(source).is_file():
        raise InputError(f"There is no file of weights {source}.")
    return Path(source) if source else _download(architecture)


@lru_cache
def _download(name: str) -> Path:
    """The network is used only for weights that are not on this machine yet."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if "." not in name:
            import timm

            name += f".{getattr(timm.get_pretrained_cfg(name), 'tag', '')}"
        place = f"timm/{name}", "model.safetensors"
        known = try_to_load_from_cache(*place)
        return Path(known if isinstance(known, str) else hf_hub_download(*place))
    except Exception as error:
        raise InputError(
            f"The ImageNet weights of '{name}' cannot be fetched ({type(error).__name__}). Check "
            f'the name, or copy them here and write "{name}@FILE".'
        ) from error


@lru_cache
def _digest(file: Path, modified: int) -> str:
    return sha256(file)


def _identity(backbone: Backbone, *settings: str) -> str:
    file = backbone.file()
    weights = file and _digest(file, file.stat().st_mtime_ns)
    code = cache.source_digest(), cache.library_versions()
    return cache.key(
        backbone.architecture, backbone.size, backbone.stretch, weights, settings, code
    )


def _network(backbone: Backbone, device: str) -> "Network":
    return _loaded(backbone, _identity(backbone, device))


@lru_cache(maxsize=4)
def _loaded(backbone: Backbone, identity: str) -> "Network":
    from xaudit.models.nn.network import Network

    return Network(backbone.module(), ImageSpec(size=backbone.size, channels=3))
