"""Pickles of models that their own libraries will not pickle, so that they can reach a worker."""

import sys
import warnings
from contextlib import ExitStack
from io import BytesIO
from typing import Any

import cloudpickle

from xaudit.models.adapters import torch_export


def dumps(content: object) -> bytes:
    """As `cloudpickle.dumps`."""
    file = BytesIO()
    with ExitStack() as stack:
        # Where transformers imports a folder's own code, which a worker has never seen.
        for name, module in list(sys.modules.items()):
            if name.startswith("transformers_modules."):
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(file).dump(content)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch is None or not isinstance(value, torch.nn.Module):
            return super().reducer_override(value)
        if isinstance(value, torch.jit.ScriptModule):
            return _script_from, (value.save_to_buffer(),)
        if hasattr(value, "pt2_content"):
            return torch_export.from_bytes, (value.pt2_content,)
        if torch.nn.utils.parametrize.is_parametrized(value):
            # Only its class, which is made on the spot, is in the way. That goes by value.
            return object.__new__, (type(value),), vars(value)
        return NotImplemented


def _script_from(content: bytes) -> Any:
    import torch

    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return torch.jit.load(BytesIO(content), map_location="cpu")
