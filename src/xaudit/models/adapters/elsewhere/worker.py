"""The program that holds a model in its own environment, and the messages that it exchanges.

It runs under Python 3.7 or later with NumPy, and without xaudit. A message is a line of JSON,
followed by its arrays in NumPy's own format. No pickle passes between the two environments.
"""

from __future__ import annotations

import importlib
import io
import json
import os
import platform
import signal
import sys
import warnings
from collections.abc import Mapping
from functools import reduce
from typing import IO, Any

import numpy as np

_LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost", "torch", "tensorflow", "keras", "numpy")


def send(stream: IO[bytes], message: Any) -> None:
    arrays: list[bytes] = []
    body = _packed(message, arrays)
    header = json.dumps({"body": body, "lengths": [len(array) for array in arrays]})
    stream.write(b"".join([header.encode(), b"\n", *arrays]))
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Raises EOFError once the other side has gone."""
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    header = json.loads(line)
    arrays = [np.load(io.BytesIO(stream.read(length))) for length in header["lengths"]]
    return _unpacked(header["body"], arrays)


def _packed(value: Any, arrays: list[bytes]) -> list[Any]:
    """Its kind and its content. An array's content is its place in `arrays`."""
    if value is None or isinstance(value, (str, int, float)):
        return ["plain", value]
    if isinstance(value, Mapping):
        return ["dict", [[key, _packed(item, arrays)] for key, item in value.items()]]
    if isinstance(value, (list, tuple)):
        kind = "tuple" if isinstance(value, tuple) else "list"
        return [kind, [_packed(item, arrays) for item in value]]
    if hasattr(value, "columns"):
        columns = [value.iloc[:, position] for position in range(value.shape[1])]
        return ["frame", _packed([np.asarray(value.columns), columns], arrays)]
    if hasattr(value, "cat"):
        parts = [
            np.asarray(value.cat.codes),
            np.asarray(value.cat.categories),
            bool(value.cat.ordered),
        ]
        return ["categories", _packed(parts, arrays)]

    if hasattr(value, "detach"):  # a torch tensor
        value = value.detach().cpu().float()
    array = np.asarray(value)
    if array.dtype == object:
        return ["objects", [_plain(item) for item in array.tolist()]]
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    arrays.append(content.getvalue())
    return ["array", len(arrays) - 1]


def _plain(item: Any) -> Any:
    """A cell as JSON has it. Any kind of missing value becomes NaN."""
    if isinstance(item, np.generic):
        return item.item()
    return item if isinstance(item, (str, int, float, list)) else float("nan")


def _unpacked(packed: list[Any], arrays: list[np.ndarray]) -> Any:
    kind, content = packed
    if kind == "plain":
        return content
    if kind == "array":
        return arrays[content]
    if kind == "objects":
        return np.array(content, object)
    if kind == "dict":
        return {key: _unpacked(item, arrays) for key, item in content}
    if kind in ("list", "tuple"):
        items = [_unpacked(item, arrays) for item in content]
        return items if kind == "list" else tuple(items)

    import pandas as pd

    if kind == "categories":
        return pd.Categorical.from_codes(*_unpacked(content, arrays))
    names, columns = _unpacked(content, arrays)
    frame = pd.DataFrame(dict(enumerate(columns)))
    frame.columns = names.tolist()
    return frame


class Holder:
    """Each of its public methods is a request that xaudit can make."""

    def __init__(self) -> None:
        self.model: Any = None

    def load(self, path: str | None, name: str | None) -> dict[str, Any]:
        """Open a file or import an object, and say what that declares."""
        self.model = _opened(path) if path else _imported(str(name))
        is_module = hasattr(self.model, "named_modules")
        if is_module:
            self.model.eval()
        is_estimator = hasattr(self.model, "predict_proba")
        if isinstance(self.model, type) or not (is_estimator or callable(self.model)):
            raise TypeError("it is neither a fitted model with predict_proba, nor a function")
        fitted = getattr(self.model, "__self__", self.model)
        return {
            "is_estimator": is_estimator,
            "is_network": is_module or hasattr(self.model, "input_shape"),
            "classes": _listed(getattr(fitted, "classes_", None)),
            "features": _listed(getattr(fitted, "feature_names_in_", None)),
            "has_fit": hasattr(fitted, "fit"),
            "versions": _versions(),
        }

    def score(self, inputs: list[Any]) -> Any:
        if hasattr(self.model, "named_modules") and not hasattr(self.model, "input_shape"):
            torch = importlib.import_module("torch")
            with torch.no_grad():
                return self.model(*map(torch.from_numpy, inputs))
        output = getattr(self.model, "predict_proba", self.model)(*inputs)
        return _in_order_of(output, inputs[0])

    def decide(self, inputs: Any) -> Any:
        return _in_order_of(self.model.predict(inputs), inputs)

    def preprocess(self, name: str, source: Any) -> Any:
        return _imported(name)(source)

    def module_files(self) -> list[str]:
        files = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
        return [file for file in files if isinstance(file, str)]


def _opened(path: str) -> Any:
    suffix = os.path.splitext(path)[1].lower()
    if suffix in (".pt", ".pth"):
        torch = importlib.import_module("torch")
        os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"  # older versions lack the keyword
        return torch.load(path, map_location="cpu")
    if suffix in (".keras", ".h5", ".hdf5"):
        return importlib.import_module("keras").models.load_model(path, compile=False)
    try:
        return importlib.import_module("joblib").load(path)
    except ModuleNotFoundError as error:
        if error.name != "joblib":
            raise
    with open(path, "rb") as file:
        return importlib.import_module("pickle").load(file)


def _imported(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return reduce(getattr, attribute.split("."), importlib.import_module(module))


def _in_order_of(output: Any, given: Any) -> Any:
    """A Series or DataFrame may come back with its rows sorted otherwise."""
    is_indexed = hasattr(output, "loc") and hasattr(given, "loc")
    if is_indexed and len(output) == len(given) and set(output.index) == set(given.index):
        return output.loc[given.index]
    return output


def _listed(values: Any) -> list[Any] | None:
    return None if values is None else [_plain(item) for item in values]


def _versions() -> dict[str, str]:
    versions = {"Python": platform.python_version()}
    for name in _LIBRARIES:
        if name in sys.modules:
            versions[name] = str(getattr(sys.modules[name], "__version__", "?"))
    return versions


def main() -> None:
    """Answer requests until xaudit closes the pipe, or itself ends."""
    # Whatever the model prints goes to the terminal, and not into an answer.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # which xaudit gets too, and handles
    warnings.filterwarnings("ignore", message="X has feature names")
    sys.dont_write_bytecode = True
    sys.path[0] = sys.argv[1]  # the spec's folder, in place of this file's

    holder = Holder()
    while True:
        try:
            request, arguments = receive(sys.stdin.buffer)
        except EOFError:
            return
        try:
            send(answers, [None, getattr(holder, request)(*arguments)])
        except BrokenPipeError:
            return
        except (Exception, SystemExit) as error:
            send(answers, [f"{type(error).__name__}: {error}", None])


if __name__ == "__main__":
    main()
