"""Finds what modules declare, so that no list of checks or measures is kept by hand."""

import pkgutil
from importlib import import_module
from typing import TypeVar

T = TypeVar("T")


def declared_in(name: str, kind: type[T]) -> list[T]:
    """Each object of a kind at the top of a module or, for a package, of any module in it."""
    top = import_module(name)
    modules = [top]
    for found in pkgutil.iter_modules(getattr(top, "__path__", [])):
        modules.append(import_module(f"{name}.{found.name}"))
    # A module that imports another's declaration must not add it a second time.
    by_identity = {
        id(value): value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, kind)
    }
    return list(by_identity.values())
