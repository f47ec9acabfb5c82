"""An image classifier of Hugging Face's transformers: its folder, the model, or a pipeline."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from xaudit.data.images.scan import Scan
from xaudit.errors import InputError, NeedsConsent, listing
from xaudit.models.adapters.declared import Declared
from xaudit.models.capabilities import is_instance_of

MARKER = "config.json"
_CONFIGURATIONS = (MARKER, "preprocessor_config.json", "processor_config.json")
_UNNAMED = re.compile(r"LABEL_\d+")  # what transformers calls classes that nobody has named


def read(folder: Path) -> Any:
    """With no code but that of transformers, which reads only tensors from a pickle of weights."""
    if _own_classes(folder):
        raise NeedsConsent("brings Python code of its own")
    return _load(folder, trust_remote_code=False)


def read_trusted(folder: Path) -> Any:
    elsewhere = {name.partition("--")[0] for name in _own_classes(folder) if "--" in name}
    if elsewhere:
        raise InputError(
            f"{folder.name} takes its code from the repository {listing(sorted(elsewhere))}. "
            "Ask for a folder that holds its own code."
        )
    return _load(folder, trust_remote_code=True)


def _own_classes(folder: Path) -> list[str]:
    """Those from outside transformers, as "module.Class" or "repository--module.Class"."""
    classes = []
    for name in _CONFIGURATIONS:
        if not (folder / name).is_file():
            continue
        configuration = json.loads((folder / name).read_bytes())
        for part in (configuration, configuration.get("image_processor", {})):
            classes += [str(target) for target in part.get("auto_map", {}).values()]
    return classes


def _load(folder: Path, *, trust_remote_code: bool) -> Any:
    from transformers import AutoModelForImageClassification

    if (folder / "adapter_config.json").is_file():
        raise InputError(
            f"{folder.name} holds an adapter for a model that lies elsewhere. "
            "Ask for the two merged, as `merge_and_unload` saves them."
        )
    model, loading = AutoModelForImageClassification.from_pretrained(
        folder,
        local_files_only=True,
        trust_remote_code=trust_remote_code,
        attn_implementation="eager",  # the configuration could name a kernel to download
        dtype="float32",
        output_loading_info=True,
    )
    # transformers fills these with random numbers, and only warns.
    if missing := sorted(loading["missing_keys"]):
        raise InputError(
            f"{folder.name} has no weights for {listing(missing, most=4)}. "
            "Ask for the folder of the trained classifier, with its head."
        )
    # A subclass may have had more layers, or another `forward`, than the class that stands in.
    saved_by = model.config.architectures or []
    if saved_by and not any(ancestor.__name__ in saved_by for ancestor in type(model).__mro__):
        raise InputError(
            f"{folder.name} was saved by the class {listing(saved_by)}, and lacks its code. "
            'Open it in a module that has the class, and give `load = "module:attribute"`.'
        )
    model.declared = _declared(model, _saved_processor(folder, trust_remote_code=trust_remote_code))
    return model


def _saved_processor(folder: Path, *, trust_remote_code: bool) -> Any:
    from transformers import AutoImageProcessor

    is_timms = "pretrained_cfg" in json.loads((folder / MARKER).read_bytes())
    if not is_timms and not any((folder / name).is_file() for name in _CONFIGURATIONS[1:]):
        return None
    return AutoImageProcessor.from_pretrained(
        folder, local_files_only=True, trust_remote_code=trust_remote_code
    )


def is_model(native: object) -> bool:
    return is_instance_of(native, "transformers", "PreTrainedModel")


def is_pipeline(native: object) -> bool:
    return is_instance_of(native, "transformers", "ImageClassificationPipeline")


def declarations(native: Any) -> Declared:
    """A pipeline has its processor. A bare model's lies where `from_pretrained` found the model."""
    if is_pipeline(native):
        return _declared(native.model, native.image_processor)
    from transformers import AutoImageProcessor

    processor = None
    if native.name_or_path:
        with suppress(OSError, ValueError):  # there is none, or it needs code of its own
            processor = AutoImageProcessor.from_pretrained(
                native.name_or_path, local_files_only=True, trust_remote_code=False
            )
    # The model may have been tuned since, on scans that were prepared in another way.
    return replace(_declared(native, processor), inherited=True)


def _declared(model: Any, processor: Any) -> Declared:
    config = model.config
    if config.problem_type == "regression" and config.num_labels > 1:
        raise InputError("its configuration says that it is a regression, and no classifier.")
    names = [config.id2label[number] for number in sorted(config.id2label)]
    has_names = len(names) > 1 and not all(_UNNAMED.fullmatch(str(name)) for name in names)

    layout = {}
    channels = getattr(config, "num_channels", None)
    if channels:
        layout["channels"] = channels
    size = getattr(config, "image_size", None)
    image = _image_keys(processor)
    if size and processor is None:
        image["size"] = (size, size) if isinstance(size, int) else tuple(size)
    return Declared(
        source="its Hugging Face processor" if processor else "its Hugging Face configuration",
        classes=names if has_names else None,
        output=None if config.problem_type == "regression" else "logits",
        multi_label=config.problem_type == "multi_label_classification",
        inputs=["image"],
        layout=layout,
        image=image,
        preprocess=None if processor is None else _Processing(processor, grey=channels == 1),
    )


def _image_keys(processor: Any) -> dict[str, Any]:
    """What still holds of a processor when the spec's `image` replaces some of its steps."""
    keys: dict[str, Any] = {}
    crops = getattr(processor, "do_center_crop", False)
    size = getattr(processor, "crop_size" if crops else "size", None)
    if size and size.get("height") and size.get("width"):
        keys["size"] = (size["height"], size["width"])
    if getattr(processor, "do_normalize", False):
        keys["mean"] = np.asarray(processor.image_mean).tolist()
        keys["std"] = np.asarray(processor.image_std).tolist()
    if getattr(processor, "do_rescale", True) is False:
        keys["scale"] = 255
    return keys


@dataclass(frozen=True)
class _Processing:
    """A scan through the model's own image processor."""

    processor: Any
    grey: bool

    def __call__(self, scan: Scan) -> np.ndarray:
        picture = scan.picture().convert("L" if self.grey else "RGB")
        return self.processor(images=picture, return_tensors="pt")["pixel_values"][0].numpy()
