"""Where a backbone's weights are: in a named file, or on the Hugging Face Hub."""

import re
from functools import lru_cache
from pathlib import Path

from xaudit.errors import InputError

UNTRAINED = "untrained"


def weights_file(architecture: str, source: str) -> Path | None:
    """`source` is a path, UNTRAINED for no file, or empty for timm's ImageNet weights."""
    if not re.fullmatch(r"[\w.-]+", architecture):  # timm would fetch from any address
        raise InputError(f"'{architecture}' is not the name of a timm architecture.")
    if source == UNTRAINED:
        return None
    if not source:
        return _imagenet_weights(architecture)
    if not Path(source).is_file():
        raise InputError(f"There is no file of weights {source}.")
    return Path(source)


@lru_cache
def _imagenet_weights(name: str) -> Path:
    """They are downloaded only if they are not on this machine yet."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if "." not in name:
            import timm

            default_tag = getattr(timm.get_pretrained_cfg(name), "tag", "")
            name = f"{name}.{default_tag}"
        repository = f"timm/{name}"
        cached = try_to_load_from_cache(repository, "model.safetensors")
        if isinstance(cached, str):
            return Path(cached)
        return Path(hf_hub_download(repository, "model.safetensors"))
    except Exception as error:
        raise InputError(
            f"The ImageNet weights of '{name}' cannot be fetched ({type(error).__name__}). Check "
            f'the name, or copy them here and write "{name}@FILE".'
        ) from error
