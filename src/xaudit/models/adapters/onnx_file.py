"""A model in an ONNX file, as a function of tensors."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from xaudit.data.images.scan import IMAGE

if TYPE_CHECKING:
    from torch import Tensor


def read(path: Path) -> "Onnx":
    return Onnx(path.read_bytes())


class Onnx:
    """Takes a tensor for each of `inputs`, and gives its floating-point outputs by name."""

    def __init__(self, content: bytes) -> None:
        import onnxruntime

        self.content = content
        self.session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
        self.inputs = [
            IMAGE if len(slot.shape) > 2 else "table" for slot in self.session.get_inputs()
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return Onnx, (self.content,)  # a session cannot be pickled

    def image_shape(self) -> list[int] | None:
        """The channels and then the size of the images that it takes, if the file fixes them."""
        if IMAGE not in self.inputs:
            return None
        shape = self.session.get_inputs()[self.inputs.index(IMAGE)].shape[1:]
        is_fixed = all(isinstance(side, int) for side in shape)
        return shape if is_fixed else None

    def __call__(self, *tensors: "Tensor") -> dict[str, np.ndarray]:
        slots = self.session.get_inputs()
        cases = len(tensors[0])
        batch_size = 1 if slots[0].shape[0] == 1 else cases  # exports often fix the batch at 1
        runs = []
        for start in range(0, cases, batch_size):
            feed = {
                slot.name: tensor[start : start + batch_size].numpy()
                for slot, tensor in zip(slots, tensors, strict=True)
            }
            runs.append(self.session.run(None, feed))

        outputs = {}
        for position, slot in enumerate(self.session.get_outputs()):
            output = np.concatenate([_as_array(run[position]) for run in runs])
            if output.dtype.kind == "f":  # the others are predicted labels
                outputs[slot.name] = output
        return outputs


def _as_array(output: np.ndarray | list[dict[Any, float]]) -> np.ndarray:
    """A ZipMap gives each case's probabilities as a dictionary."""
    return pd.DataFrame(output).to_numpy() if isinstance(output, list) else output
