"""A MONAI bundle, as a folder or a zip file. Its configuration is code, so it needs consent."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os.path import normpath
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import numpy as np

from xaudit.data.images.scan import IMAGE, Scan
from xaudit.errors import InputError
from xaudit.models.adapters import torch_file
from xaudit.models.adapters.checkpoint import read_checkpoint, renamed, state_in
from xaudit.models.adapters.declared import Declared
from xaudit.models.importing import importing_from

MARKER = "configs/metadata.json"
_CONFIGURATIONS = ("inference.json", "inference.yaml", "inference.yml")
_TORCHVISIONS_WEIGHTS = re.compile("DEFAULT|IMAGENET")
# What torchvision sets by itself when it is asked for pretrained weights.
_AS_IF_PRETRAINED = {
    "inception_v3": {"transform_input": True, "init_weights": False},
    "googlenet": {"transform_input": True, "init_weights": False, "aux_logits": False},
}
_MOST_BYTES = 20 * 2**30  # of a zip file's content


def read(path: Path) -> Any:
    """The bundle's network with its weights, and with what it declares."""
    if path.is_dir():
        return _network(path.resolve())
    with TemporaryDirectory() as folder, ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MOST_BYTES:
            raise InputError(f"{path.name} unpacks to more than the limit of 20 GiB.")
        archive.extractall(folder)
        markers = [*Path(folder).glob(MARKER), *Path(folder).glob(f"*/{MARKER}")]
        if len(markers) != 1:
            raise InputError(
                f"{path.name} is no MONAI bundle, which has one {MARKER}. "
                "Unpack it, and give the model's file or folder as `load`."
            )
        return _network(markers[0].parents[1].resolve())


def _network(root: Path) -> Any:
    parser = _parser(root)
    inferer = _class_name(parser.get("inferer")) or "SimpleInferer"
    if inferer != "SimpleInferer":
        raise InputError(
            f"the bundle runs its network through {inferer}. Only a classifier of whole scans "
            'can be read from a bundle; wrap any other in a module, as "module:attribute".'
        )
    with importing_from(root):  # for the bundle's own `scripts`
        network = _with_weights(parser, root)
        transforms = _first_of(parser, "preprocessing", "dataset::transform")
        activation = _activation(parser)
    network.declared = Declared(
        source="its MONAI bundle",
        classes=_classes(parser),
        output="logits" if activation else None,
        multi_label=activation == "sigmoid",
        inputs=[IMAGE],
        layout={"channels_last": False},
        preprocess=None if transforms is None else _Preprocessing(transforms),
    )
    return network


def _parser(root: Path) -> Any:
    from monai.bundle import ConfigParser

    files = [root / "configs" / name for name in _CONFIGURATIONS]
    configuration = next((file for file in files if file.is_file()), None)
    if configuration is None:
        raise InputError("the bundle has no configs/inference.json or .yaml, to say how it is run.")
    parser = ConfigParser()
    parser.read_config(configuration)
    parser.read_meta(root / MARKER)
    parser["bundle_root"] = str(root)
    parser["device"] = "$torch.device('cpu')"  # the audit moves its own copy
    _switch_off_downloads(parser.get())
    return parser


def _switch_off_downloads(configuration: Any) -> None:
    """Pretrained weights would be fetched, only for the bundle's own to replace them."""
    for component in _components(configuration):
        is_pretrained = bool(component.get("pretrained"))
        if is_pretrained:
            component["pretrained"] = False
        if _TORCHVISIONS_WEIGHTS.search(str(component.get("weights"))):
            is_pretrained = True
            component["weights"] = None
        if is_pretrained:
            name = str(component.get("model_name", _class_name(component)))
            for key, value in _AS_IF_PRETRAINED.get(name, {}).items():
                component.setdefault(key, value)


def _components(configuration: Any) -> list[dict[str, Any]]:
    """Each object that a part of the configuration describes, at any depth."""
    if isinstance(configuration, list):
        return [component for entry in configuration for component in _components(entry)]
    if not isinstance(configuration, dict):
        return []
    inner = _components(list(configuration.values()))
    return [configuration, *inner] if "_target_" in configuration else inner


def _class_name(component: object) -> str | None:
    if isinstance(component, Mapping) and "_target_" in component:
        return str(component["_target_"]).rpartition(".")[2]
    return None


def _first_of(parser: Any, *ids: str) -> Any:
    """The object that the first of these ids stands for, or None if the bundle has none of them."""
    for id_ in ids:
        if parser.get(id_) is not None:
            return parser.get_parsed_content(id_)
    return None


def _with_weights(parser: Any, root: Path) -> Any:
    import torch

    weights = _weights_file(parser, root)
    if weights.suffix == ".ts":
        return torch_file.read(weights)
    network = _first_of(parser, "network", "network_def")
    if not isinstance(network, torch.nn.Module):
        raise InputError("the bundle's configuration has neither `network` nor `network_def`.")
    state = state_in(read_checkpoint(weights, allow_pickle=True), weights)
    network.load_state_dict(renamed(state, network.state_dict()))
    return network


def _weights_file(parser: Any, root: Path) -> Path:
    """The one that its CheckpointLoader names, or else the one of the bundle specification."""
    files = [root / "models/model.pt", root / "models/model.ts"]
    for component in _components(parser.get()):
        if _class_name(component) == "CheckpointLoader":
            files = [root / _value(parser, component["load_path"])]
            break
    file = next((file for file in files if file.is_file()), files[0])
    if not file.is_file() or root not in Path(normpath(file)).parents:
        raise InputError(f"the bundle's weights, {file.name}, are not inside it.")
    return file


def _classes(parser: Any) -> list[str] | None:
    outputs = parser.get("_meta_::network_data_format::outputs") or {}
    if len(outputs) != 1:
        return None
    (output,) = outputs.values()
    names = output.get("channel_def") or {}
    numbers = [str(number) for number in range(len(names))]
    if len(names) < 2 or set(names) != set(numbers):
        return None
    return [names[number] for number in numbers]


def _activation(parser: Any) -> str | None:
    """The softmax or sigmoid after the network, which shows that it gives logits."""
    for component in _components(parser.get("postprocessing")):
        if _class_name(component) in ("Activations", "Activationsd", "ActivationsD"):
            for name in ("softmax", "sigmoid"):
                if np.any(_value(parser, component.get(name, False))):  # perhaps one for each key
                    return name
    return None


def _value(parser: Any, entry: object) -> Any:
    """An entry of the configuration, with its references and expressions worked out."""
    parser["asked_by_xaudit"] = entry
    return parser.get_parsed_content("asked_by_xaudit", lazy=False)


@dataclass(frozen=True)
class _Preprocessing:
    """A scan's file through the bundle's own transforms."""

    transforms: Any

    def __call__(self, scan: Scan) -> Any:
        from monai.transforms import Compose, MapTransform, allow_missing_keys_mode

        if not isinstance(scan.source, Path) or scan.slice is not None:
            raise InputError(
                "its bundle reads each scan's whole file. Give the scans as paths and without "
                "`slices`, or say under `image` how they are prepared."
            )
        steps = Compose(self.transforms).flatten()
        first = steps.transforms[0]
        if not isinstance(first, MapTransform):
            return steps(str(scan.source))
        key = IMAGE if IMAGE in first.keys else first.keys[0]
        with allow_missing_keys_mode(steps):  # such as "label"
            return steps({key: str(scan.source)})[key]
