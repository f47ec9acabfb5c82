"""The preprocessing that a timm model carries with it."""

from collections.abc import Mapping
from math import floor
from typing import Any


def image_keys(module: Any) -> dict[str, Any]:
    """The keys of `image` that give timm's own transform for evaluation."""
    config: Mapping[str, Any] = module.pretrained_cfg
    size = tuple(config["input_size"][1:])
    keys = {"size": size, "mean": list(config["mean"]), "std": list(config["std"])}

    # A transformer that was built for another size takes that size alone.
    built_for = getattr(getattr(module, "patch_embed", None), "img_size", None)
    if isinstance(built_for, tuple | list) and tuple(built_for) != size:
        return keys | {"size": tuple(built_for)}

    before_crop = tuple(floor(side / (config.get("crop_pct") or 1)) for side in size)
    keeps_proportions = config.get("crop_mode") != "squash" and size[0] == size[1]
    return keys | {
        "resize": before_crop[0] if keeps_proportions else before_crop,
        "interpolation": config.get("interpolation", "bilinear"),
        "rounded": True,  # its transform resizes Pillow's pictures
    }
