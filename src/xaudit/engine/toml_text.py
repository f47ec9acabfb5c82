"""Keys of a spec, written as TOML."""

import json
from collections.abc import Mapping


def toml_value(value: object) -> str:
    """Text, a number, a list, or a table within one line."""
    if isinstance(value, Mapping):
        return f"{{ {as_toml(value)} }}"
    return json.dumps(value, ensure_ascii=False)  # JSON's strings and arrays are also TOML's


def as_toml(keys: Mapping[str, object]) -> str:
    """Such as `size = [64, 64], interpolation = "nearest"`."""
    return ", ".join(f"{key} = {toml_value(value)}" for key, value in keys.items())
