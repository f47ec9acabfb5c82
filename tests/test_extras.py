import re
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from xaudit import extras

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]


def brought_by(requirements):
    names = set()
    for requirement in requirements:
        name, inner = re.match(r"([\w-]+)(?:\[(.*)\])?", requirement).groups()
        if name == "xaudit":
            for extra in inner.split(","):
                names |= brought_by(PROJECT["optional-dependencies"][extra])
        else:
            names |= {name, inner}  # dask[distributed] brings `distributed`
    return names


@pytest.mark.parametrize(("library", "extra"), extras.EXTRA_WITH.items())
def test_the_extra_that_is_named_brings_the_library_and_a_plain_install_does_not(library, extra):
    providers = {name.replace("_", "-") for name in packages_distributions()[library]}
    assert providers & brought_by([f"xaudit[{extra}]"])
    assert providers & brought_by(["xaudit[all]"])
    assert not providers & brought_by(PROJECT["dependencies"])


def test_only_what_is_missing_is_asked_for(monkeypatch):
    monkeypatch.setattr(extras, "is_installed", lambda library: library == "torch")
    extras.require("Grad-CAM", "torch")
    with pytest.raises(extras.MissingExtra, match=r'needs onnxruntime, which .* "xaudit\[onnx\]"$'):
        extras.require("m.onnx", "onnxruntime", "torch")
