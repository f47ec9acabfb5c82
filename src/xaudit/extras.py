"""The libraries that a plain install leaves out, and the extra that brings each."""

from importlib.util import find_spec

from xaudit.errors import InputError

# By the name under which a library is imported.
EXTRA_WITH = {
    "torch": "torch",
    "captum": "torch",
    "timm": "torch",
    "huggingface_hub": "torch",
    "safetensors": "torch",
    "keras": "keras",
    "transformers": "huggingface",
    "monai": "monai",
    "xgboost": "xgboost",
    "interpret": "frameworks",
    "lightgbm": "lightgbm",
    "catboost": "catboost",
    "mlflow": "mlflow",
    "yaml": "mlflow",
    "onnx": "onnx",
    "onnxruntime": "onnx",
    "onnx2pytorch": "onnx-gradients",
    "cv2": "opencv",
    "quantus": "quantus",
    "shap": "shap",
    "pytorch_grad_cam": "grad-cam",
    "umap": "subgroups",
    "distributed": "dask",
    "gdcm": "codecs",
    "jpeg_ls": "codecs",
    "pylibjpeg": "codecs",
    "openjpeg": "codecs",
    "imagecodecs": "codecs",
}


class MissingExtra(InputError):
    """What was asked for needs a library that is not installed."""


def is_installed(library: str) -> bool:
    """Whether a library could be imported. It is not imported, which can take seconds."""
    return find_spec(library) is not None


def require(purpose: str, *libraries: str) -> None:
    """Refuse `purpose`, such as "the explainer 'occlusion'", unless its libraries are there."""
    missing = [library for library in libraries if not is_installed(library)]
    if not missing:
        return
    extras = ",".join(dict.fromkeys(EXTRA_WITH[library] for library in missing))
    raise MissingExtra(
        f"{purpose} needs {', '.join(missing)}, which this install lacks. "
        f'Add the extra with: pip install "xaudit[{extras}]"'
    )
