"""What an explainer is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from xaudit.data.cohort import Floats, Ints, Mask
from xaudit.data.images.scan import IMAGE
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.protocols.trial import Fit
from xaudit.models.model import Model
from xaudit.xai_validation.perturbation.table_masking import Masker
from xaudit.xai_validation.settings import Explanations

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network


@dataclass(frozen=True, eq=False)
class Batch:
    """Held-out cases of one fold, each with its predicted class."""

    fit: Fit
    masker: Masker
    targets: Ints
    rows: Ints  # the cases' data rows in the main table, or 0 for another cohort's
    seed: int  # for the checks, and so the same in two gated runs
    explainer_seed: int
    settings: Explanations

    @property
    def model(self) -> Model:
        return self.masker.model

    @property
    def cases(self) -> pd.DataFrame:
        return self.masker.cases

    @property
    def native_targets(self) -> Ints:
        return self.model.native_targets(self.targets)

    def take(self, at: Ints | Mask | slice) -> "Batch":
        return replace(self.on(self.cases.iloc[at]), targets=self.targets[at], rows=self.rows[at])

    def on(self, cases: pd.DataFrame, model: Model | None = None) -> "Batch":
        return replace(self, masker=Masker(model or self.model, cases, self.masker.background))

    def pixels(self, at: int) -> np.ndarray:
        return self.cases[IMAGE][at].pixels(self.model.size)

    def network(self, *, images: bool = True) -> "Network":
        network = self.model.network
        if images and self.model.view is None:
            raise Undefined("the model takes no images")
        if network is None or not network.differentiable:
            raise Undefined("the model has no gradients; `occlusion` and `shap` need none")
        return network


@dataclass(frozen=True, eq=False)
class Attribution:
    values: Floats  # cases × features, or cases × the image's size; toward each case's target
    errors: Floats | None = None  # their standard errors, where they are sampled
    by_class: Floats | None = None  # cases × features × classes, where that costs nothing more
    scores: dict[str, Floats] = field(default_factory=dict)  # what it says of its own accuracy
    pairs: Floats | None = None  # features × features, the mean attention between them
    layers: Sequence[str] = ()

    @property
    def spatial(self) -> bool:
        return self.values.ndim > 2


@dataclass(frozen=True)
class Explainer:
    name: str
    description: str
    explain: Callable[[Batch], Attribution]
    # What it looks at: the Model's outputs, its network, the user's object, or nothing any more.
    reads: str = "outputs"
    signed: bool = True
    per_case: bool = True
