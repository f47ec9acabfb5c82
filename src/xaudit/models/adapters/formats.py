"""The formats of model files. A new one is a file beside this one, and a row in FORMATS."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xaudit import extras
from xaudit.errors import InputError, ModelError, NeedsConsent, listing
from xaudit.models.adapters import (
    catboost_file,
    hugging_face,
    keras_model,
    lightgbm_file,
    mlflow_folder,
    monai_bundle,
    onnx_file,
    pickle_file,
    skops_file,
    torch_export,
    torch_file,
    xgboost_file,
)
from xaudit.models.adapters.declared import Declared


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    read: Callable[[Path], Any]  # imports its library only when it is called
    runs_code: bool = False  # whether opening a file can, so that the user must consent
    libraries: tuple[str, ...] = ()  # those that a plain install lacks
    marker: str | None = None  # for a folder: the file inside that shows its format
    declares: Callable[[Path, Any], Declared] | None = None  # from the path and what was read
    companions: Callable[[Path], Iterable[Path]] | None = None  # the other files that a file needs
    # Where only some files run code: `read` raises NeedsConsent for those, and this opens them.
    read_trusted: Callable[[Path], Any] | None = None

    def require_libraries(self, path: Path) -> None:
        extras.require(path.name, *self.libraries)


FORMATS = (
    Format((".skops",), skops_file.read, read_trusted=skops_file.read_trusted),
    Format(
        (".json", ".ubj", ".xgb"),
        xgboost_file.read,
        libraries=("xgboost",),
        declares=xgboost_file.declares,
    ),
    Format((".txt", ".lgb"), lightgbm_file.read, libraries=("lightgbm",)),
    Format((".cbm", ".cb"), catboost_file.read, libraries=("catboost",)),
    Format(
        (".onnx",),
        onnx_file.read,
        libraries=("onnx", "onnxruntime"),
        companions=onnx_file.companions,
    ),
    Format(
        (),
        mlflow_folder.read,
        read_trusted=mlflow_folder.read_trusted,
        libraries=("yaml",),
        marker=mlflow_folder.MARKER,
    ),
    Format((".pkl", ".pickle", ".joblib"), pickle_file.read, runs_code=True),
    Format(
        (".pt", ".pth", ".ts", ".torchscript"),
        torch_file.read,
        runs_code=True,
        libraries=("torch",),
    ),
    Format((".pt2",), torch_export.read, runs_code=True, libraries=("torch",)),
    Format((".ckpt", ".safetensors"), torch_file.refuse_weights),
    Format(
        (".zip",),
        monai_bundle.read,
        runs_code=True,
        libraries=("monai", "torch"),
        marker=monai_bundle.MARKER,
    ),
    Format(
        (".keras", ".h5", ".hdf5"),
        keras_model.read,
        read_trusted=keras_model.read_trusted,
        libraries=("keras", "torch"),
        marker="model.weights.h5",  # before Hugging Face, since this folder has a config.json too
    ),
    Format(
        (),
        hugging_face.read,
        read_trusted=hugging_face.read_trusted,
        libraries=("transformers", "torch"),
        marker=hugging_face.MARKER,
    ),
)


def format_of(path: Path) -> Format | None:
    """The format that a file's name ends in, or that a folder's content shows, if there is one."""
    if path.is_dir():
        for format_ in FORMATS:
            if format_.marker and (path / format_.marker).is_file():
                return format_
        return None
    suffix = path.suffix.lower()
    return next((format_ for format_ in FORMATS if suffix in format_.suffixes), None)


def files_of(path: Path) -> list[Path]:
    """Every file that is read to open the model at `path`, other than `path` itself."""
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.is_file())
        return sorted(file for file in files if not _is_clutter(file.relative_to(path)))
    file_format = format_of(path)
    if file_format is None or file_format.companions is None or not path.is_file():
        return []
    return sorted(file_format.companions(path))


def _is_clutter(file: Path) -> bool:
    """What Git, Python or a file browser leaves in a folder."""
    return any(part.startswith(".") or part == "__pycache__" for part in file.parts)


def file_within(folder: Path) -> Path | None:
    """The model's own file in an MLflow folder, if it has one in a known format."""
    if not mlflow_folder.is_one(folder):
        return None
    file = mlflow_folder.native_file(folder)
    return file if file and format_of(file) else None


def read_model_file(path: Path, *, allow_pickle: bool) -> Any:
    """The object that a model file holds. A format that can run code needs `allow_pickle`."""
    file_format = format_of(path)
    if file_format is None or not path.exists():
        suffixes = sorted(suffix for format_ in FORMATS for suffix in format_.suffixes)
        raise InputError(
            f'{path} is no model file. Give "module:attribute", or the path of a file that ends '
            f"in {listing(suffixes, most=len(suffixes))}, or a model's folder."
        )
    if file_format.runs_code and not allow_pickle:
        raise InputError(
            f"{path} can hold code, and opening it would run that code. If you trust its "
            "source, set `allow_pickle = true`; otherwise ask for skops, ONNX or `weights`."
        )
    file_format.require_libraries(path)
    if file := file_within(path):
        # Without consent the folder's own modules stay off the path, where they could hide others.
        with mlflow_folder.with_its_code(path) if allow_pickle else nullcontext():
            return read_model_file(file, allow_pickle=allow_pickle)
    try:
        if allow_pickle and file_format.read_trusted:
            return file_format.read_trusted(path)
        return file_format.read(path)
    except NeedsConsent as reason:
        raise InputError(
            f"{path} {reason}. If you trust its source, set `allow_pickle = true`."
        ) from reason
    except InputError:
        raise
    except Exception as error:
        # Which libraries a saved object needs shows only as it is opened.
        if isinstance(error, ModuleNotFoundError) and error.name:
            library = error.name.partition(".")[0]
            if library in extras.EXTRA_WITH:
                extras.require(path.name, library)
        raise ModelError(f"{path.name} cannot be opened", error) from error
