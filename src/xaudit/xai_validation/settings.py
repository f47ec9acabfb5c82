"""The `[explanations]` table of a spec."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from xaudit.data.spec import Section


def _without_options(given: object) -> object:
    """A list of names is short for a table in which no name has options."""
    if isinstance(given, list):
        return {str(name): {} for name in given}
    return given


_OptionsByName = Annotated[dict[str, dict[str, Any]], BeforeValidator(_without_options)]


class Explanations(Section):
    """The `settings` that a check of explanations is given.

    Attributes:
        cases: How many held-out cases are explained.
        scans: The same, for a model of images.
        costly: How many of those go through the checks that explain each case again.
        background_rows: How many training rows stand in for features that are removed.
        top: How many of the most important features MDMC removes.
        refit: Whether MDMC also trains the recipe again without them.
        steps: The steps of a scan's removal curves.
        threshold: The share of its peak at which a heatmap is cut.
        noise: The noise of the stability check, in standard deviations.
        shap_error: SHAP samples until its standard errors are this share of the values' size.
        subgroups: Whether to look for subgroups in the attributions.
        quantus: Quantus metrics by the name of their class, each with its options.
        checks: The user's own checks, as functions or import paths.
    """

    cases: int = Field(500, ge=10, le=100_000)
    scans: int = Field(200, ge=4, le=10_000)
    costly: int = Field(30, ge=4, le=10_000)
    background_rows: int = Field(20, ge=1, le=1000)
    top: int = Field(5, ge=1, le=100)
    refit: bool = False
    steps: int = Field(8, ge=2, le=100)
    threshold: float = Field(0.5, gt=0, lt=1)
    noise: float = Field(0.02, gt=0, le=1)
    shap_error: float | None = Field(None, gt=0, lt=1)
    subgroups: bool = False
    quantus: _OptionsByName = {}
    checks: list[Any] = []
