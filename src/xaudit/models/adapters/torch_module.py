"""A user's torch module, ONNX file or function of images becomes a Network."""

import copy
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError, ModelError, suggest
from xaudit.models.nn.network import Network
from xaudit.models.nn.tracing import CONVOLUTIONS
from xaudit.models.spec import ImageSpec, ModelSpec

_PROBES = 16


class Onnx:
    """An ONNX file as a function of tensors."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime

        self.content = content
        self.session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        self.inputs = [
            IMAGE if len(each.shape) > 2 else "table" for each in self.session.get_inputs()
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Onnx, (self.content,)

    def __call__(self, *tensors: Tensor) -> dict[str, np.ndarray]:
        slots = self.session.get_inputs()
        step = 1 if slots[0].shape[0] == 1 else len(tensors[0])  # exports often fix the batch at 1
        runs = [
            self.session.run(
                None,
                {
                    slot.name: each[at : at + step].numpy()
                    for slot, each in zip(slots, tensors, strict=True)
                },
            )
            for at in range(0, len(tensors[0]), step)
        ]
        outputs = {
            slot.name: np.concatenate(
                [pd.DataFrame(p) if isinstance(p, list) else p for p in parts]
            )
            for slot, *parts in zip(self.session.get_outputs(), *runs, strict=True)
        }
        return {name: output for name, output in outputs.items() if output.dtype.kind == "f"}


def with_weights(native: Any, path: Path, classes: int) -> nn.Module:
    """A timm architecture, a module's class or a copy of a module, with weights from a file."""
    from safetensors.torch import load_file

    try:
        state: Any = (
            load_file(path)
            if path.suffix == ".safetensors"
            else torch.load(path, "cpu", weights_only=True)
        )
        state = next(
            (state[key] for key in ("state_dict", "model_state_dict", "model") if key in state),
            state,
        )
        if isinstance(native, str):
            import timm

            with torch.device("meta"):
                layout: Any = timm.create_model(native, num_classes=classes).pretrained_cfg
            width, channels = (
                len(state[f"{layout['classifier']}.weight"]),
                state[f"{layout['first_conv']}.weight"].shape[1],
            )
            module = timm.create_model(native, num_classes=width, in_chans=channels)
        else:
            module = copy.deepcopy(native) if isinstance(native, nn.Module) else native()
        module.load_state_dict(state)
    except Exception as error:
        raise ModelError(f"the weights in {path.name} cannot be loaded", error) from error
    return module


def adapt(native: Any, spec: ModelSpec, cohort: Cohort) -> Network:
    inputs = (
        spec.inputs or getattr(native, "inputs", None) if isinstance(native, Onnx) else spec.inputs
    )
    inputs = inputs or _inputs(native, cohort)
    if IMAGE in inputs and cohort.scans is None:
        raise InputError("it takes images, but [data] has neither `image` nor `images`.")
    view = _view(native, spec.image, cohort) if IMAGE in inputs else ImageSpec()
    layers = [spec.layer] if isinstance(spec.layer, str) else spec.layer or []
    known = dict(native.named_modules()) if isinstance(native, nn.Module) else {}
    for layer in set(layers) - set(known):
        raise InputError(f"it has no layer '{layer}'. {suggest(layer, known)}")
    network = Network(native, view, inputs, key=spec.output_key, layers=layers)
    try:
        outputs = network.outputs(cohort.inputs[:: -(-len(cohort) // _PROBES)])
    except InputError:
        raise
    except Exception as error:
        raise ModelError(
            f"the model failed on its inputs ({', '.join(inputs)}); check `inputs` and `image`",
            error,
        ) from error
    network.logits = _gives_logits(outputs, spec.output, network.differentiable)
    return network


def _inputs(native: Any, cohort: Cohort) -> list[str]:
    if cohort.scans is None:
        return ["table"]
    try:
        parameters = signature(getattr(native, "forward", native)).parameters.values()
    except ValueError:  # TorchScript has none
        return [IMAGE]
    needed = [
        p
        for p in parameters
        if p.default is Parameter.empty and p.kind <= Parameter.POSITIONAL_OR_KEYWORD
    ]
    return [IMAGE, "table"][: max(len(needed), 1)]


def _view(native: Any, given: ImageSpec | None, cohort: Cohort) -> ImageSpec:
    """What the spec says, then what the model says of itself, then the scans as they are."""
    known: dict[str, Any] = {}
    modules = native.modules() if isinstance(native, nn.Module) else []
    if first := next((each for each in modules if isinstance(each, CONVOLUTIONS)), None):
        known["channels"] = first.in_channels
    if isinstance(native, Onnx) and IMAGE in native.inputs:
        _, channels, *size = native.session.get_inputs()[native.inputs.index(IMAGE)].shape
        if all(isinstance(each, int) for each in (channels, *size)):
            known = {"channels": channels, "size": size}
    if (layout := getattr(native, "pretrained_cfg", None)) and given is None:
        known["size"] = layout["input_size"][1:]
        if known.get("channels") == len(layout["mean"]):
            known |= {"mean": list(layout["mean"]), "std": list(layout["std"])}
    known |= given.model_dump(exclude_unset=True) if given else {}
    if not {"size", "channels"} <= known.keys():
        assert cohort.scans is not None
        shapes = {scan.shape for scan in cohort.scans}
        if "size" not in known and len({shape[1:] for shape in shapes}) > 1:
            raise InputError(
                "the images differ in size. Give the model's: `image = { size = [H, W] }`."
            )
        channels, *size = max(shapes)
        known = {
            "channels": channels,
            "size": size[-len(first.kernel_size) :] if first else size,
        } | known
    return ImageSpec(**known)


def _gives_logits(outputs: Tensor, stated: str | None, is_module: bool) -> bool:
    in_range = bool(((outputs >= 0) & (outputs <= 1)).all())
    several = outputs.shape[1] > 1
    summing = in_range and several and bool(((outputs.sum(dim=1) - 1).abs() < 1e-3).all())
    if stated == "logits" and summing:
        raise InputError('`output` is "logits", but its outputs are probabilities that sum to 1.')
    if stated is None and is_module and in_range and not several:
        raise InputError(
            'its one output could be either. Set `output` to "logits" or "probabilities".'
        )
    if stated is None:
        return not summing and (is_module or not in_range)
    return stated == "logits"
