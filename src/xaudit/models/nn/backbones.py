"""Frozen timm backbones. Each sees a given view of an image once, and the cache does the rest."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaudit import cache
from xaudit.data.arrays import Floats, column_of
from xaudit.data.images.scan import IMAGE, Scan
from xaudit.models import runtime
from xaudit.models.nn.augmentation import PLAIN, VIEWS
from xaudit.models.nn.backbone_weights import UNTRAINED, weights_file
from xaudit.models.view.image_spec import ImageSpec
from xaudit.record.folder import sha256

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network
    from xaudit.models.nn.pooling import Pooled

_SCANS_AT_ONCE = 64
_MOST_WITHOUT_PROGRESS = 2 * _SCANS_AT_ONCE

# A scan's digest or, for a passing array such as a scan with a part removed, its id.
_ScanKey = str | int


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
        """The architecture without the tag of its weights, as in "vgg16"."""
        return self.architecture.partition(".")[0]

    @property
    def _source(self) -> str:
        return self.name.partition("@")[2]

    @property
    def libraries(self) -> list[str]:
        """Those that fetch, read and run it."""
        if not self._source:
            return ["torch", "timm", "huggingface_hub", "safetensors"]
        if self._source.endswith(".safetensors"):
            return ["torch", "timm", "safetensors"]
        return ["torch", "timm"]

    def file(self) -> Path | None:
        """That of its weights, or None if it is untrained."""
        return weights_file(self.architecture, self._source)

    def module(self) -> "Pooled":
        """A fresh module from pixels in 0..1 to pooled features."""
        from xaudit.models.nn.pooling import Pooled

        return Pooled(self.architecture, self.file(), self.stretch)

    def embed(self, images: Iterable[Any], view: str = PLAIN) -> Floats:
        """Cases × features, for one of `augmentation.VIEWS` of each image, path or Scan."""
        settings = runtime.current.get()
        store = cache.store(settings.cache)
        prefix = f"{self._identity(settings.device, settings.precision)} {view}"
        scans = [_identified_if_file(Scan.of(image)) for image in images]
        keys: list[_ScanKey] = [scan.digest if scan.digest else id(scan) for scan in scans]

        embeddings: dict[_ScanKey, bytes] = {}
        pending: dict[_ScanKey, Scan] = {}
        for key, scan in dict(zip(keys, scans, strict=True)).items():
            kept = store.get(f"{prefix} {key}") if scan.digest else None
            if kept is None:
                pending[key] = scan
            else:
                embeddings[key] = kept

        for batch in self._embed_in_batches(pending, view):
            embeddings |= batch
            identified = [key for key in batch if pending[key].digest]
            if identified:
                store.keep({f"{prefix} {key}": batch[key] for key in identified})
        return np.array([np.frombuffer(embeddings[key], np.float32) for key in keys])

    def _embed_in_batches(
        self, scans: Mapping[_ScanKey, Scan], view: str
    ) -> Iterator[dict[_ScanKey, bytes]]:
        """Each batch's embeddings, as the bytes of their float32s."""
        settings = runtime.current.get()
        keys = list(scans)
        title = f"{self.label}: reading scans ({view})"
        # Passing arrays come from an explainer, which shows its own progress.
        are_passing = not any(scan.digest for scan in scans.values())
        is_quiet = are_passing or len(keys) <= _MOST_WITHOUT_PROGRESS
        progress = None if is_quiet else settings.progress

        for start in range(0, len(keys), _SCANS_AT_ONCE):
            if progress:
                progress(title, start, len(keys))
            batch = keys[start : start + _SCANS_AT_ONCE]
            altered = [Scan(VIEWS[view](scans[key].pixels(self.size))) for key in batch]
            network = _loaded_network(self, self._identity(settings.device))
            features = network.outputs(pd.DataFrame({IMAGE: column_of(altered)})).float().numpy()
            yield {key: row.tobytes() for key, row in zip(batch, features, strict=True)}
        if progress:
            progress(title, len(keys), len(keys))

    def _identity(self, *settings: str) -> str:
        """A digest of all that its embeddings depend on, apart from the image."""
        file = self.file()
        weights = None if file is None else _file_digest(file, file.stat().st_mtime_ns)
        code = (cache.source_digest(), cache.library_versions())
        return cache.key(self.architecture, self.size, self.stretch, weights, settings, code)


def located(names: Any, folder: Path) -> Any:
    """A backbone's name, or lists of them, with files of weights found from `folder`."""
    if isinstance(names, list | tuple):
        return [located(name, folder) for name in names]
    architecture, _, source = str(names).partition("@")
    if source in ("", UNTRAINED):
        return names
    return f"{architecture}@{folder / source}"


def _identified_if_file(scan: Scan) -> Scan:
    """A file gets a digest. An array that has none is a passing one, and not worth keeping."""
    return scan.identified() if isinstance(scan.source, Path) else scan


@lru_cache
def _file_digest(file: Path, modified: int) -> str:
    """`modified` is there only so that a file which has changed is read again."""
    return sha256(file)


@lru_cache(maxsize=4)
def _loaded_network(backbone: Backbone, identity: str) -> "Network":
    """`identity` is there only so that other weights, or another device, get a new network."""
    from xaudit.models.nn.network import Network

    return Network(backbone.module(), ImageSpec(size=backbone.size, channels=3))
