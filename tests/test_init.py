"""What `import xaudit` gives is typed and described, and its examples run."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

import pytest

import xaudit

SOURCE = Path(xaudit.__file__).parent
FUNCTIONS = [name for name in xaudit.__all__ if name.islower()]
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)
    for path in SOURCE.rglob("*.py")
    if ">>>" in path.read_text(encoding="utf-8")
)


@pytest.mark.parametrize("name", xaudit.__all__)
def test_each_export_is_what_it_is_called_and_is_described(name):
    assert getattr(xaudit, name).__name__ == name
    assert "\n" in getattr(xaudit, name).__doc__ or name == "InputError"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_parameter_has_a_type_and_a_description_and_there_is_an_example(name):
    function = getattr(xaudit, name)
    types = get_type_hints(function)
    for parameter in inspect.signature(function).parameters:
        assert types[parameter] is not Any
        assert f"{parameter}: " in function.__doc__
    assert ">>> " in function.__doc__


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_run(module, tmp_path, monkeypatch):
    for example in doctest.DocTestFinder().find(import_module(module)):
        (folder := tmp_path / example.name).mkdir()
        monkeypatch.chdir(folder)
        assert doctest.DocTestRunner().run(example).failed == 0


def test_type_checkers_are_told_to_read_the_package():
    assert (SOURCE / "py.typed").exists()
