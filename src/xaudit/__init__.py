"""xaudit tells whether a clinical classifier and its explanations hold up."""

from importlib import import_module
from typing import TYPE_CHECKING

from xaudit.errors import InputError

if TYPE_CHECKING:
    from xaudit.api.audits import audit, explain, run, score
    from xaudit.api.records import accept, claims, gate, load, verify
    from xaudit.engine.result import Result
    from xaudit.engine.verify.verification import Verification
    from xaudit.evaluation.check import check
    from xaudit.evaluation.predictions import Sample
    from xaudit.models.saving import save_model
    from xaudit.record.finding import Finding, Flag
    from xaudit.record.measures.measure import Measure
    from xaudit.verdicts.gate.gate import Gate
    from xaudit.verdicts.summary import Summary
    from xaudit.xai_validation.explained import Explained
    from xaudit.xai_validation.shap_values import ShapValues, shap_values

__all__ = [
    "Explained",
    "Finding",
    "Flag",
    "Gate",
    "InputError",
    "Measure",
    "Result",
    "Sample",
    "ShapValues",
    "Summary",
    "Verification",
    "accept",
    "audit",
    "check",
    "claims",
    "explain",
    "gate",
    "load",
    "run",
    "save_model",
    "score",
    "shap_values",
    "verify",
]

# Imported at first use, so that `xaudit --help` does not wait for pandas.
_NAMES_BY_MODULE = {
    "api.audits": ["audit", "explain", "run", "score"],
    "api.records": ["accept", "claims", "gate", "load", "verify"],
    "engine.result": ["Result"],
    "engine.verify.verification": ["Verification"],
    "evaluation.check": ["check"],
    "evaluation.predictions": ["Sample"],
    "models.saving": ["save_model"],
    "record.finding": ["Finding", "Flag"],
    "record.measures.measure": ["Measure"],
    "verdicts.gate.gate": ["Gate"],
    "verdicts.summary": ["Summary"],
    "xai_validation.explained": ["Explained"],
    "xai_validation.shap_values": ["ShapValues", "shap_values"],
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"xaudit.{module}"), name)
        raise AttributeError(f"module 'xaudit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
