"""The libraries' own kinds of model, whether they came from a file or from Python."""

from typing import Any

from xaudit.models.adapters import catboost_file, hugging_face, keras_model, torch_export
from xaudit.models.adapters.declared import Declared, declared_by
from xaudit.models.capabilities import is_instance_of


def declarations(native: Any) -> Declared:
    """What the object says of itself, unless the reader of its file has said so already."""
    if isinstance(getattr(native, "declared", None), Declared):
        return declared_by(native)
    if is_instance_of(native, "torch", "ScriptModule"):
        from xaudit.models.adapters import torch_script

        return torch_script.declarations(native)
    if is_instance_of(native, "torch", "ExportedProgram"):
        return torch_export.declarations(native)
    if is_instance_of(native, "catboost", "CatBoost"):
        return catboost_file.declarations(native)
    if keras_model.is_model(native):
        return keras_model.declarations(native)
    if hugging_face.is_model(native) or hugging_face.is_pipeline(native):
        return hugging_face.declarations(native)
    return declared_by(native)


def runnable(native: Any) -> Any:
    """The object in a form that can be run on tensors, copied and pickled."""
    if keras_model.is_model(native):
        return _runnable_keras(native)
    if hugging_face.is_pipeline(native):
        return native.model
    if is_instance_of(native, "torch", "ScriptModule"):
        from xaudit.models.adapters.torch_script import TorchScript

        return TorchScript(native)
    if is_instance_of(native, "torch", "ExportedProgram"):
        return torch_export.from_program(native)
    if is_instance_of(native, "torch", "OptimizedModule"):
        return native._orig_mod  # torch.compile would compile it again for each hook and batch
    return native


def _runnable_keras(model: Any) -> Any:
    """A torch module if Keras runs on torch, and otherwise a function without gradients."""
    portable = keras_model.Portable(model)
    if keras_model.takes_columns(model):
        return keras_model.KerasOfColumns(portable)
    if not is_instance_of(model, "torch", "Module"):
        return keras_model.KerasFunction(portable)
    from xaudit.models.adapters.keras_network import KerasNetwork

    return KerasNetwork(portable)


def users_object(model: Any) -> Any:
    """The reverse of `runnable`, for the user's own code."""
    if type(model).__module__.startswith("xaudit."):
        return getattr(model, "wrapped", model)
    return model
