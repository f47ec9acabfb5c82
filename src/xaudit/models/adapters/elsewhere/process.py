"""A model in another Python environment, held there by one long-lived process."""

import os
import shutil
import subprocess
import threading
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from xaudit.data.cohort import Cohort
from xaudit.data.images.scan import IMAGE
from xaudit.errors import InputError, ModelError, RemoteError, listing
from xaudit.models.adapters.declared import Declared
from xaudit.models.adapters.elsewhere import worker
from xaudit.models.spec import ModelSpec

SUFFIXES = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".keras", ".h5", ".hdf5")
# They would lead the other interpreter to this environment's libraries.
_OUR_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "PYTHONSAFEPATH", "VIRTUAL_ENV")
_SECONDS_TO_EXIT = 2


class Process:
    """Starts at its first request, and ends with this object. A pickled copy starts its own."""

    def __init__(self, python: str, folder: Path, path: str | None, name: str | None) -> None:
        self._arguments = (python, folder, path, name)
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._description: dict[str, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Process, self._arguments

    def describe(self) -> dict[str, Any]:
        """What the model declares."""
        with self._lock:
            self._start()
        return self._description

    def ask(self, request: str, *arguments: Any) -> Any:
        with self._lock:
            self._start()
            return self._exchange(request, *arguments)

    def module_files(self) -> list[Path]:
        """The code that it has imported from the spec's folder, outside any environment there."""
        folder = self._arguments[1].resolve()
        files = {Path(file).resolve() for file in self.ask("module_files")}
        within = [file for file in files if file.is_relative_to(folder) and file.is_file()]
        environment = Path(self._arguments[0]).parent.parent.resolve()
        if folder.is_relative_to(environment):
            return sorted(within)
        return sorted(file for file in within if not file.is_relative_to(environment))

    def _start(self) -> None:
        if self._child is not None:
            return
        python, folder, path, name = self._arguments
        variables = {key: os.environ[key] for key in os.environ.keys() - _OUR_VARIABLES}
        self._child = subprocess.Popen(
            [python, worker.__file__, str(folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=variables,
        )
        weakref.finalize(self, _stop, self._child)
        try:
            self._description = self._exchange("load", path, name)
        except RemoteError as error:
            raise ModelError("it cannot be loaded in the environment of `python`", error) from None

    def _exchange(self, request: str, *arguments: Any) -> Any:
        child = self._child
        assert child is not None and child.stdin is not None and child.stdout is not None
        try:
            worker.send(child.stdin, [request, list(arguments)])
            problem, answer = worker.receive(child.stdout)
        except (EOFError, OSError, ValueError):
            _stop(child)
            raise ModelError(
                f"the process of `python` ended with status {child.returncode}. It needs Python 3.7 "
                "or later with NumPy; what it printed is above"
            ) from None
        except BaseException:  # an interruption, after which answers would be out of step
            self._child = None
            _stop(child)
            raise
        if problem:
            raise RemoteError(problem)
        return answer


def _stop(child: "subprocess.Popen[bytes]") -> None:
    if child.returncode is not None:
        return
    try:
        child.communicate(timeout=_SECONDS_TO_EXIT)  # which closes its input, the sign to exit
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


class InOtherPython:
    """A function of tables or tensors that a `Process` runs."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.declared = Declared()
        self.feature_names_in_: list[str] | None = None
        self.classes_: list[Any] | None = None

    def __call__(self, *inputs: Any) -> Any:
        return self.process.ask("score", list(inputs))

    def module_files(self) -> list[Path]:
        return self.process.module_files()


class EstimatorInOtherPython(InOtherPython):
    def predict_proba(self, X: Any) -> Any:
        return self(X)

    def predict(self, X: Any) -> Any:
        return self.process.ask("decide", X)


def in_other_python(
    spec: ModelSpec, path: Path | None, cohort: Cohort, folder: Path
) -> tuple[InOtherPython, Callable[[Any], Any] | None]:
    """The model, and its `preprocess`, which runs there too. `path` is the file that `load` names."""
    assert spec.python is not None
    _require_loadable(spec, path)
    file = None if path is None else str(path)
    process = Process(_interpreter(spec.python, folder), folder, file, None if path else spec.load)
    described = process.describe()

    takes_images = IMAGE in spec.inputs if spec.inputs else spec.preprocess is not None
    is_of_tables = described["is_estimator"] and not takes_images
    model = EstimatorInOtherPython(process) if is_of_tables else InOtherPython(process)
    model.feature_names_in_ = described["features"]
    model.classes_ = described["classes"]
    versions = ", ".join(" ".join(entry) for entry in described["versions"].items())
    model.declared = Declared(
        notes=(f"It ran in another environment: {versions}.",),
        inputs=["table"] if described["is_network"] and cohort.scans is None else None,
        by_position=described["has_fit"] and described["features"] is None,
    )

    if isinstance(spec.preprocess, str):
        return model, partial(process.ask, "preprocess", spec.preprocess)
    return model, spec.preprocess


def _require_loadable(spec: ModelSpec, path: Path | None) -> None:
    if spec.weights is not None or (path is None and not isinstance(spec.load, str)):
        raise InputError('with `python`, `load` is a whole model\'s file, or "module:attribute".')
    if path is None:
        return
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        raise InputError(
            f"with `python`, {path} must be a file that ends in {listing(SUFFIXES)}. For any other, "
            'open it in a module beside the spec, and give "module:attribute".'
        )
    if not spec.allow_pickle:
        raise InputError(
            f"{path} can hold code, and opening it would run that code. If you trust its source, "
            "set `allow_pickle = true`."
        )


def _interpreter(given: Path, folder: Path) -> str:
    """Links are not followed, since one into a virtual environment is what selects it."""
    path = folder / given
    for candidate in (path, path / "bin" / "python", path / "Scripts" / "python", given):
        if found := shutil.which(candidate):
            return os.path.abspath(found)
    raise InputError(f"`python` names {given}, which is no interpreter or virtual environment.")
