"""The `[explanations]` table of a spec."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from xaudit.data.spec import Section

_Named = Annotated[
    dict[str, dict[str, Any]],
    BeforeValidator(
        lambda given: {str(name): {} for name in given} if isinstance(given, list) else given
    ),
]


class Explanations(Section):
    cases: int = Field(500, ge=10, le=100_000)
    scans: int = Field(200, ge=4, le=10_000)  # in place of `cases`, for a model of images
    costly: int = Field(30, ge=4, le=10_000)  # for checks that explain each case again
    background_rows: int = Field(20, ge=1, le=1000)
    top: int = Field(5, ge=1, le=100)
    refit: bool = False
    steps: int = Field(8, ge=2, le=100)
    threshold: float = Field(0.5, gt=0, lt=1)
    noise: float = Field(0.02, gt=0, le=1)
    shap_error: float | None = Field(None, gt=0, lt=1)
    subgroups: bool = False
    quantus: _Named = {}
    checks: list[Any] = []  # the user's own, as functions or import paths
