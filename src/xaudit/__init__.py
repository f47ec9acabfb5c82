"""xaudit tells whether a clinical classifier and its explanations hold up."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from xaudit.errors import InputError

if TYPE_CHECKING:
    from xaudit.api import audit, run
    from xaudit.engine.claims import claims
    from xaudit.engine.gate import accept, gate
    from xaudit.engine.one_case import explain
    from xaudit.engine.result import Result, load
    from xaudit.engine.score import score
    from xaudit.models.saving import save_model
    from xaudit.record.finding import Finding, Flag
    from xaudit.xai_validation.shap_values import shap_values

__all__ = [
    "Finding", "Flag", "InputError", "Result", "accept", "audit", "claims", "explain", "gate", "load",
    "run", "save_model", "score", "shap_values",
]  # fmt: skip

# Imported at first use, so that `xaudit --help` does not wait for pandas.
_HOMES = {
    "audit": "api",
    "run": "api",
    "score": "engine.score",
    "claims": "engine.claims",
    "gate": "engine.gate",
    "accept": "engine.gate",
    "explain": "engine.one_case",
    "load": "engine.result",
    "Result": "engine.result",
    "save_model": "models.saving",
    "shap_values": "xai_validation.shap_values",
    "Finding": "record.finding",
    "Flag": "record.finding",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xaudit' has no attribute {name!r}")
    return getattr(import_module(f"xaudit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
