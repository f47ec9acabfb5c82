"""A torch module, or any function of tensors, as a classifier of table rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaudit.data.cohort import Floats
from xaudit.data.images.scan import IMAGE, Scan
from xaudit.data.tables.visits import HISTORY
from xaudit.errors import InputError, ModelError
from xaudit.models import runtime
from xaudit.models.nn.tracing import prepared
from xaudit.models.spec import ImageSpec

BFLOAT16_TOLERANCE = 0.02


def as_numbers(table: pd.DataFrame) -> Floats:
    return table.drop(columns=[IMAGE, HISTORY], errors="ignore").to_numpy(
        np.float32, na_value=np.nan
    )


@dataclass(eq=False)
class Network:
    module: Any
    view: ImageSpec = field(default_factory=ImageSpec)
    inputs: Sequence[str] = (IMAGE,)  # the arguments of `module`: "image" and "table", in order
    context: Callable[[pd.DataFrame], Floats] = as_numbers  # gives the "table" argument
    logits: bool = True
    key: int | str | None = None  # which of several outputs holds the classes
    layers: Sequence[str] = ()  # for Grad-CAM
    stand_in: bool = False  # whether it only imitates the model that decides
    fast: Any = None  # the copy that is run

    @property
    def differentiable(self) -> bool:
        return isinstance(self.module, nn.Module)

    def ready(self, table: pd.DataFrame) -> Any:
        if self.fast is None and self.differentiable:
            with torch.inference_mode(False):
                self.fast = prepared(self.module, self.tensors(table[:1]))
        return self.module if self.fast is None else self.fast

    def chunks(self, table: pd.DataFrame) -> list[slice]:
        size = runtime.batch_size(int(np.prod(self.view.size or [1])))
        return [slice(start, start + size) for start in range(0, len(table), size)]

    def normalised(self, pixels: Tensor) -> Tensor:
        shape = (-1,) + (1,) * (pixels.ndim - 2)
        mean, std = (
            pixels.new_tensor(each).reshape(shape) for each in (self.view.mean, self.view.std)
        )
        return (pixels - mean) / std

    def tensors(self, table: pd.DataFrame) -> tuple[Tensor, ...]:
        device = runtime.device() if self.differentiable else "cpu"

        def argument(name: str) -> Tensor:
            if name != IMAGE:
                return torch.tensor(self.context(table), dtype=torch.float32, device=device)
            pixels = [
                Scan.of(each).pixels(self.view.size, self.view.channels) for each in table[IMAGE]
            ]
            return self.normalised(torch.from_numpy(np.stack(pixels)).contiguous().to(device))

        return tuple(map(argument, self.inputs))

    def raw(self, *tensors: Tensor) -> Tensor:
        """The output that holds the classes, as cases × columns."""
        output = (self.module if self.fast is None else self.fast)(*tensors)
        if self.key is not None:
            output = output[self.key]
        elif isinstance(output, Mapping) and "logits" in output:
            output = output["logits"]
        elif isinstance(output, Mapping | tuple):
            output = _only_candidate(
                list(output.values() if isinstance(output, Mapping) else output)
            )
        output = output if isinstance(output, Tensor) else torch.tensor(np.asarray(output))
        return output.reshape(len(tensors[0]), -1)

    def scores(self, *tensors: Tensor) -> Tensor:
        """What gradients are taken of: a column for each class, also from a single output."""
        output = self.raw(*tensors)
        if output.shape[1] > 1:
            return output
        return torch.cat([-output if self.logits else 1 - output, output], dim=1)

    def outputs(self, table: pd.DataFrame) -> Tensor:
        self.ready(table)
        halved = runtime.current.get().precision == "bfloat16" and self.differentiable

        def run(rows: pd.DataFrame, halved: bool) -> Tensor:
            with torch.no_grad(), torch.autocast(runtime.device().type, torch.bfloat16, halved):
                return self.raw(*self.tensors(rows)).cpu().double()

        chunks = self.chunks(table)
        outputs = torch.cat([run(table[rows], halved) for rows in chunks])
        if halved:
            sample = slice(None, None, max(len(table) // 2, 1))
            exact = run(table[sample], False)
            error = float((outputs[sample] - exact).norm() / exact.norm().clamp(min=1))
            if error > BFLOAT16_TOLERANCE:
                raise InputError(
                    f'bfloat16 moves the outputs by {error:.0%}. Set `precision = "float32"`.'
                )
        return outputs

    def predict(self, table: pd.DataFrame) -> Floats:
        output = self.outputs(table)
        if self.logits and output.shape[1] == 1:
            output = torch.cat([torch.zeros_like(output), output], dim=1)
        return (output.softmax(dim=1) if self.logits else output).numpy()

    @contextmanager
    def with_gradients(self, table: pd.DataFrame) -> Iterator[None]:
        """Gradients flow inside, whatever the caller has switched off."""
        recurrent = any(isinstance(each, nn.RNNBase) for each in self.ready(table).modules())
        # cuDNN's recurrent layers give no gradients in eval mode.
        cudnn = torch.backends.cudnn.flags(
            enabled=not recurrent, deterministic=True, allow_tf32=False
        )
        with torch.inference_mode(False), torch.enable_grad(), cudnn:
            yield


def _only_candidate(outputs: list[Any]) -> Any:
    flat = [each for each in outputs if hasattr(each, "ndim") and each.ndim in (1, 2)]
    if len(flat) != 1:
        raise ModelError(
            f"the model returns {len(outputs)} outputs; say which holds the classes with `output_key`"
        )
    return flat[0]
