"""What a model or recipe can do beyond giving probabilities.

An estimator has a capability by having its members. Checks and explainers ask with `isinstance`,
and never by the name of a framework.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import pandas as pd

from xaudit.data.cohort import Floats
from xaudit.models.spec import ImageSpec

if TYPE_CHECKING:
    from xaudit.models.model import Encoding
    from xaudit.models.nn.network import Network


@runtime_checkable
class HasAttention(Protocol):
    def attention(self, X: pd.DataFrame) -> Floats:
        """Cases × features, or cases × layers × tokens × tokens with the class token first."""


@runtime_checkable
class HasTerms(Protocol):
    def terms(self, X: pd.DataFrame) -> Floats:
        """An additive model's own terms: cases × features × classes."""


@runtime_checkable
class HasTreeImportances(Protocol):
    feature_importances_: Floats


@runtime_checkable
class HasEncoding(Protocol):
    def encoding(self) -> "Encoding":
        """A first step that treats each input on its own, and the cheap head that follows it."""


@runtime_checkable
class HasNetwork(Protocol):
    def network(self) -> "Network":
        """The model as a function of tensors, through which gradients can pass."""


@runtime_checkable
class HasStandIn(Protocol):
    def imitate(self, X: pd.DataFrame) -> Floats:
        """The logits of the linear head that stands in for a head without gradients."""


@runtime_checkable
class HasView(Protocol):
    @property
    def view(self) -> ImageSpec:
        """The size and channels in which it takes images."""


@runtime_checkable
class HasWeightFiles(Protocol):
    def weight_files(self) -> list[Path | None]:
        """The file of each backbone's weights, or None for one that is untrained."""


@runtime_checkable
class HasTrainingCurves(Protocol):
    histories_: Mapping[str, dict[str, list[float]]]  # by stage, a named series for each curve


@runtime_checkable
class HasChoices(Protocol):
    chosen_: Mapping[str, Any]  # what its own search chose while it was fitted


@runtime_checkable
class NamesItsInputs(Protocol):
    @property
    def takes(self) -> Sequence[str]:
        """From "table", "image" and "earlier_visits". Any other estimator takes the table."""


@runtime_checkable
class NamesItsExplainers(Protocol):
    @property
    def default_explainers(self) -> Sequence[str]:
        """The explainers to use where the spec names none."""


@runtime_checkable
class NamesItsProtocol(Protocol):
    default_protocol: Mapping[str, Any]  # the [protocol] to use where the spec gives none


@runtime_checkable
class RunsOnTorch(Protocol):
    on_torch: bool  # whether it uses the device, and every core, while it is fitted


@runtime_checkable
class ShowsVentricles(Protocol):
    shows_ventricles: bool  # whether its page about one case outlines them
