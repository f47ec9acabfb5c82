"""An explainer, what it is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats, Ints, Mask
from xaudit.data.images.scan import IMAGE
from xaudit.evaluation.intervals import Undefined
from xaudit.evaluation.protocols.trial import Fit
from xaudit.models.adapters.onnx_file import Onnx
from xaudit.models.model import Model
from xaudit.xai_validation.perturbation.table_masking import Masker
from xaudit.xai_validation.settings import Explanations

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network

# What an explainer looks at: the Model's outputs, xaudit's copy of its network, the user's own
# object, or nothing, where the attributions were computed earlier.
Reads = Literal["outputs", "network", "native", "nothing"]


@dataclass(frozen=True, eq=False)
class Batch:
    """Held-out cases of one fold, each with the class that is to be explained.

    Attributes:
        fit: The fold, and the model that was fitted without these cases.
        masker: Holds the cases, the background and the model, and mixes the first two.
        targets: Each case's predicted class, as a position in the cohort's classes.
        rows: Each case's data row in the main table, or 0 for a case of another cohort.
        seed: For the checks, and so the same in two gated runs.
        explainer_seed: For the explainer's own sampling.
        settings: The spec's `[explanations]`.
    """

    fit: Fit
    masker: Masker
    targets: Ints
    rows: Ints
    seed: int
    explainer_seed: int
    settings: Explanations

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def model(self) -> Model:
        return self.masker.model

    @property
    def cases(self) -> pd.DataFrame:
        """The model's inputs, with the rows numbered from 0."""
        return self.masker.cases

    @property
    def native_targets(self) -> Ints:
        """The targets as the user's model numbers its classes."""
        return self.model.native_targets(self.targets)

    def take(self, positions: Ints | Mask | slice) -> "Batch":
        """Some of the cases."""
        narrowed = self.with_cases(self.cases.iloc[positions])
        return replace(narrowed, targets=self.targets[positions], rows=self.rows[positions])

    def with_cases(self, cases: pd.DataFrame) -> "Batch":
        """Other inputs, such as noisy ones, to be explained toward the same targets."""
        return replace(self, masker=Masker(self.model, cases, self.masker.background))

    def with_model(self, model: Model) -> "Batch":
        """The same cases, targets and background for another model."""
        return replace(self, masker=Masker(model, self.cases, self.masker.background))

    def toward_targets(self, by_class: Floats) -> Floats:
        """From cases × anything × classes, the part for each case's target."""
        return by_class[np.arange(len(self)), :, self.targets]

    def pixels(self, position: int) -> np.ndarray:
        """One case's scan on the model's grid, with its channels first."""
        return self.model.image.pixels(self.cases[IMAGE][position])

    def require_images(self) -> None:
        """Raises `Undefined` unless the model takes images."""
        if self.model.view is None:
            raise Undefined("the model takes no images")

    def network(self) -> "Network":
        """The model's network. Raises `Undefined` unless gradients can pass through it."""
        network = self.model.network
        if network is not None and network.differentiable:
            return network
        if network is None or not isinstance(network.module, Onnx):
            raise Undefined("the model has no gradients; `occlusion` and `shap` need none")

        from xaudit.models.adapters.onnx_twin import NoTwin, twin_of

        if network.twin is None:
            try:
                network.twin = twin_of(network, self.cases)
            except NoTwin as reason:
                raise Undefined(f"{reason}; `occlusion` and `shap` need no gradients") from reason
        return network.twin


@dataclass(frozen=True, eq=False)
class Attribution:
    """An explainer's answer for one batch. All but `values` is optional.

    Attributes:
        values: Cases × features, or cases × the image's size, toward each case's target.
        standard_errors: Those of the values, where they are sampled.
        completeness_errors: For each case, how far its values miss the sum that they should have.
        by_class: Cases × features × classes, where that costs nothing more.
        attention_pairs: Features × features, the mean attention of one to another.
        layers: The layers of the network from which the values were read.
    """

    values: Floats
    standard_errors: Floats | None = None
    completeness_errors: Floats | None = None
    by_class: Floats | None = None
    attention_pairs: Floats | None = None
    layers: Sequence[str] = ()

    @property
    def spatial(self) -> bool:
        """Whether the values are heatmaps."""
        return self.values.ndim > 2


Explain = Callable[[Batch], Attribution]


@dataclass(frozen=True)
class Explainer:
    """A function with its declaration. See `explainer`."""

    name: str
    description: str
    explain: Explain
    reads: Reads = "outputs"
    signed: bool = True
    per_case: bool = True
    libraries: tuple[str, ...] = ()


def explainer(
    name: str,
    description: str,
    *,
    reads: Reads = "outputs",
    signed: bool = True,
    per_case: bool = True,
    libraries: Sequence[str] = (),
) -> Callable[[Explain], Explainer]:
    """Declare a function from a `Batch` to an `Attribution` as an explainer.

    A spec can name each one that stands at the top of a module in `explainers/`.

    Args:
        name: What a spec and the findings call it.
        description: A phrase for the report.
        reads: What it looks at, which decides whether scrambled weights can reach it.
        signed: Whether a value can speak against the target as well as for it.
        per_case: False if it gives one ranking for all cases.
        libraries: Those of `xaudit.extras` that it imports at first use.
    """

    def declare(function: Explain) -> Explainer:
        return Explainer(
            name=name,
            description=description,
            explain=function,
            reads=reads,
            signed=signed,
            per_case=per_case,
            libraries=tuple(libraries),
        )

    return declare
