"""A torch module, or any function of tensors, as a classifier of table rows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from torch import Tensor, nn

from xaudit.data.arrays import Floats
from xaudit.data.images.scan import IMAGE, Scan
from xaudit.errors import InputError
from xaudit.models import runtime
from xaudit.models.inputs import clinical_columns
from xaudit.models.logits import probabilities_from
from xaudit.models.nn.batches import fixed_batch_size
from xaudit.models.nn.fast_copy import fast_copy
from xaudit.models.selection import Selection
from xaudit.models.view.image_spec import ImageSpec

BFLOAT16_TOLERANCE = 0.02  # of the outputs' size


def _clinical_numbers(table: pd.DataFrame) -> Floats:
    return clinical_columns(table).to_numpy(np.float32, na_value=np.nan)


@dataclass(eq=False)
class Network:
    """Turns rows of a cohort's inputs into tensors, runs a module on them, and reads its output."""

    module: Any  # the user's own, which is never changed
    view: ImageSpec = field(default_factory=ImageSpec)
    inputs: Sequence[str] = (IMAGE,)  # the arguments of `module`: "image" and "table", in order
    context: Callable[[pd.DataFrame], Floats] = _clinical_numbers  # gives the "table" argument
    logits: bool = True  # whether it gives logits, or else probabilities
    multi_label: bool = False  # whether each logit goes through a sigmoid of its own
    selection: Selection = field(default_factory=Selection)  # where its classes are
    layers: Sequence[str] = ()  # for Grad-CAM
    # What Grad-CAM has found that it reads, by the layers that were named.
    readings: dict[tuple[str, ...], Any] = field(default_factory=dict)
    stand_in: bool = False  # whether it only imitates the model that decides
    fast: Any = None  # the copy that is run, once `ready` has made it
    twin: "Network | None" = None  # of an ONNX network, on torch, once gradients are asked for

    def __getstate__(self) -> dict[str, Any]:
        """A worker makes its own fast copy, on its own device."""
        return vars(self) | {"fast": None, "twin": None}

    @property
    def differentiable(self) -> bool:
        return isinstance(self.module, nn.Module)

    @property
    def _runnable(self) -> Any:
        return self.module if self.fast is None else self.fast

    def ready(self, table: pd.DataFrame) -> Any:
        """What is run: a torch module's fast copy, tried on the first row, or else `module`."""
        if self.fast is None and self.differentiable:
            with torch.inference_mode(False):
                self.fast = fast_copy(self.module, self.as_taken(self.tensors(table[:1])))
        return self._runnable

    def chunks(self, table: pd.DataFrame) -> list[slice]:
        """The table's rows, in batches of the best size for the device."""
        pixels = 1 if self.view.size is None else prod(self.view.size)
        size = fixed_batch_size(self.fast) or runtime.batch_size(pixels)
        return [slice(start, start + size) for start in range(0, len(table), size)]

    def normalised(self, pixels: Tensor) -> Tensor:
        """A batch of the view's pixels, scaled as the module takes them."""
        spatial_axes = pixels.ndim - 2
        by_channel = (-1,) + (1,) * spatial_axes
        mean = pixels.new_tensor(self.view.mean).reshape(by_channel)
        std = pixels.new_tensor(self.view.std).reshape(by_channel)
        return (pixels * self.view.gain - mean) / std

    def tensors(self, table: pd.DataFrame) -> tuple[Tensor, ...]:
        """The module's arguments for these rows. Images have their channels first."""
        device = runtime.device() if self.differentiable else torch.device("cpu")
        return tuple(self._tensor(kind, table, device) for kind in self.inputs)

    def _tensor(self, kind: str, table: pd.DataFrame, device: torch.device) -> Tensor:
        if kind != IMAGE:
            return torch.tensor(self.context(table), dtype=torch.float32, device=device)
        scans = [Scan.of(image) for image in table[IMAGE]]
        pixels = np.stack([self.view.pixels(scan, self.view.channels) for scan in scans])
        return self.normalised(torch.from_numpy(pixels).contiguous().to(device))

    def as_taken(self, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
        """The `tensors`, with the images laid out as the module takes them."""
        return tuple(
            self.view.as_taken(tensor) if kind == IMAGE else tensor
            for kind, tensor in zip(self.inputs, tensors, strict=True)
        )

    def returned(self, *tensors: Tensor) -> Any:
        """All that the module gives for these arguments."""
        returned = self._runnable(*self.as_taken(tensors))
        if self.differentiable and isinstance(returned, list):
            return tuple(returned)  # of outputs, where a function may list its cases
        return returned

    def raw(self, *tensors: Tensor) -> Tensor:
        """The output that holds the classes, as cases × columns."""
        output = self.selection(self.returned(*tensors), cases=len(tensors[0]))
        if isinstance(output, Tensor):
            return output
        return torch.tensor(np.asarray(output))

    def scores(self, *tensors: Tensor) -> Tensor:
        """What gradients are taken of: a column for each class, also from a single output."""
        output = self.raw(*tensors)
        if output.shape[1] > 1:
            return output
        opposite = -output if self.logits else 1 - output
        return torch.cat([opposite, output], dim=1)

    def outputs(self, table: pd.DataFrame) -> Tensor:
        """`raw` for every row, without gradients, as doubles on the CPU."""
        self.ready(table)
        bfloat16 = self.differentiable and runtime.current.get().precision == "bfloat16"
        batches = [self._run(table[rows], bfloat16=bfloat16) for rows in self.chunks(table)]
        outputs = torch.cat(batches)
        if bfloat16:
            self._check_bfloat16(table, outputs)
        return outputs

    def _run(self, rows: pd.DataFrame, *, bfloat16: bool) -> Tensor:
        precision = torch.autocast(runtime.device().type, torch.bfloat16, enabled=bfloat16)
        with torch.no_grad(), precision:
            return self.raw(*self.tensors(rows)).cpu().double()

    def _check_bfloat16(self, table: pd.DataFrame, outputs: Tensor) -> None:
        """Run two or three of the rows again in full precision, and refuse a real difference."""
        step = max(len(table) // 2, 1)
        exact = self._run(table[::step], bfloat16=False)
        error = float((outputs[::step] - exact).norm() / exact.norm().clamp(min=1))
        if error > BFLOAT16_TOLERANCE:
            raise InputError(
                f'bfloat16 moves the outputs by {error:.0%}. Set `precision = "float32"`.'
            )

    def predict(self, table: pd.DataFrame) -> Floats:
        """Probabilities, in the module's own order of classes."""
        output = self.outputs(table).numpy()
        if self.multi_label:
            return expit(output)
        return probabilities_from(output) if self.logits else output

    @contextmanager
    def with_gradients(self, table: pd.DataFrame) -> Iterator[None]:
        """Gradients flow inside, whatever the caller has switched off."""
        is_recurrent = any(isinstance(layer, nn.RNNBase) for layer in self.ready(table).modules())
        # cuDNN's recurrent layers give no gradients in eval mode.
        cudnn = torch.backends.cudnn.flags(
            enabled=not is_recurrent, deterministic=True, allow_tf32=False
        )
        with torch.inference_mode(False), torch.enable_grad(), cudnn:
            yield
