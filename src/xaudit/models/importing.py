"""Users' code, named as "module:attribute"."""

import importlib
import os
import sys
import sysconfig
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import reduce
from importlib.machinery import ModuleSpec, PathFinder, all_suffixes
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from xaudit import extras
from xaudit.errors import InputError

_FOLDERS_OF_LIBRARIES = {"site-packages", "dist-packages"}
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))


def import_object(path: str) -> Any:
    """The object that "module:attribute" names. Importing it runs the module's code."""
    module, _, attribute = path.partition(":")
    _give_keras_a_backend()
    try:
        return reduce(getattr, attribute.split("."), importlib.import_module(module))
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name in extras.EXTRA_WITH:
            extras.require(f"'{path}'", error.name)
        raise InputError(
            f"Cannot import '{path}': {type(error).__name__}: {error}. Write it as "
            '"module:attribute", with the module installed or beside the spec.'
        ) from error


def _give_keras_a_backend() -> None:
    """The module may import Keras, which looks for TensorFlow unless it is told otherwise."""
    if "keras" in sys.modules or not extras.is_installed("keras"):
        return
    if not extras.is_installed("tensorflow") and not extras.is_installed("jax"):
        os.environ.setdefault("KERAS_BACKEND", "torch")


@contextmanager
def importing_from(folder: Path) -> Iterator[Callable[[], dict[str, ModuleType]]]:
    """Import modules beside a spec afresh, and forget them afterwards.

    Otherwise a second audit in one process would get the first one's `vendor` module. The
    function that is yielded lists those imported so far.
    """
    folder = folder.resolve()
    packages = {path.stem for path in folder.glob("*.py")}
    packages |= {path.name for path in folder.iterdir() if path.is_dir()}
    packages -= {"__main__", *sys.stdlib_module_names}
    hidden = {name: sys.modules.pop(name) for name in imported_from(packages)}
    already_imported = set(sys.modules)

    def own_modules() -> dict[str, ModuleType]:
        # A module may put a subfolder on the path, and import others from there under any name.
        new = {name.partition(".")[0] for name in sys.modules.keys() - already_imported}
        from_within = {
            name: module
            for name, module in imported_from(new).items()
            if name not in already_imported and _lies_in(module, folder)
        }
        return imported_from(packages) | from_within

    wrote_no_bytecode = sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # bytecode misses an edit made within the same second
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield own_modules
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = wrote_no_bytecode
        for name in own_modules():
            del sys.modules[name]
        sys.modules.update(hidden)


def imported_from(packages: Collection[str]) -> dict[str, ModuleType]:
    """The user's modules in these packages. For xaudit's own and a library's, versions stand."""
    modules = {}
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        if package in packages and package != "xaudit" and not _is_installed(module):
            modules[name] = module
    return modules


def file_of(module: ModuleType) -> Path | None:
    """None for a module that is built in, or a package that is only a folder."""
    file = getattr(module, "__file__", None)
    return Path(file) if isinstance(file, str) else None


def locate_module(name: str, folder: Path) -> Path | None:
    """The file that importing a module would read, beside the spec or elsewhere. Nothing is run."""
    if not all(part.isidentifier() for part in name.split(".")):
        return None
    package, *inner = name.split(".")
    for found in _specs_of(package, folder):
        if not inner and found.origin:
            return Path(found.origin)
        for location in found.submodule_search_locations or []:
            stem = Path(location, *inner)
            files = [stem / "__init__.py", *(Path(f"{stem}{end}") for end in all_suffixes())]
            for file in files:
                if file.is_file():
                    return file
    return None


def _specs_of(package: str, folder: Path) -> Iterator[ModuleSpec]:
    """Where a top-level package could come from, in the order in which a run would look."""
    importlib.invalidate_caches()
    if beside := PathFinder.find_spec(package, [str(folder.resolve())]):
        yield beside
    if package != "__main__" and (elsewhere := find_spec(package)):
        yield elsewhere


def _lies_in(module: ModuleType, folder: Path) -> bool:
    file = file_of(module)
    return file is not None and file.is_file() and file.resolve().is_relative_to(folder)


def _is_installed(module: ModuleType) -> bool:
    """A library's submodule may have no file, so its package decides."""
    package = sys.modules.get(getattr(module, "__name__", "").partition(".")[0], module)
    for file in filter(None, [file_of(module), file_of(package)]):
        if _FOLDERS_OF_LIBRARIES.intersection(file.parts) or file.is_relative_to(_STANDARD_LIBRARY):
            return True
    return False
