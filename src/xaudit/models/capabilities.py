"""What a model or recipe can do beyond giving probabilities.

An estimator has a capability by having its members. Checks and explainers ask for the capability,
and never for the name of a framework. `isinstance` serves for members that a class always has.
`has` is right also for those that exist only sometimes, as in `HasAttention`, `HasTerms` and
`HasTreeImportances`.
"""

from collections.abc import Callable, Mapping, Sequence
from inspect import get_annotations
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeGuard, TypeVar, runtime_checkable

import numpy as np
import pandas as pd

from xaudit.data.arrays import Floats
from xaudit.models.view.image_spec import ImageSpec

if TYPE_CHECKING:
    from xaudit.models.model import Encoding
    from xaudit.models.nn.network import Network

Capability = TypeVar("Capability")


def has(estimator: object, capability: Callable[..., Capability]) -> TypeGuard[Capability]:
    """Whether this very estimator has each member of `capability`, a Protocol of this file.

    `isinstance` can answer from the class alone: for methods on any Python, and for properties
    from 3.12. It then sees a method that scikit-learn's `available_if` has switched off, or a
    property that raises AttributeError.
    """
    names = [*dir(capability), *get_annotations(capability)]
    for name in names:
        if name.startswith("_"):
            continue
        member = getattr(estimator, name, None)
        is_method = callable(getattr(capability, name, None))
        if member is None or (is_method and not callable(member)):
            return False
    return True


def is_instance_of(native: object, library: str, class_name: str) -> bool:
    """`isinstance` for a library's class, without importing the library."""
    return any(
        ancestor.__name__ == class_name and ancestor.__module__.partition(".")[0] == library
        for ancestor in type(native).__mro__
    )


@runtime_checkable
class GivesProbabilities(Protocol):
    def predict_proba(self, X: Any) -> Floats:
        """Cases × classes."""


@runtime_checkable
class Decides(GivesProbabilities, Protocol):
    def predict(self, X: Any) -> np.ndarray:
        """A class for each case, which need not be its likeliest."""


@runtime_checkable
class GivesMargins(Protocol):
    def decision_function(self, X: Any) -> Floats:
        """Scores on no fixed scale: one for the second of two classes, or cases × classes."""


@runtime_checkable
class KnowsItsClasses(Protocol):
    classes_: np.ndarray  # in the order of its outputs


@runtime_checkable
class KnowsFeatureNames(Protocol):
    feature_names_in_: np.ndarray  # the columns of the DataFrame that it was fitted on


@runtime_checkable
class KnowsFeatureCount(Protocol):
    n_features_in_: int


@runtime_checkable
class HasLayers(Protocol):
    def named_modules(self) -> Any:
        """What tells a torch module, or its class, without importing torch."""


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
class NamesItsLibraries(Protocol):
    @property
    def libraries(self) -> Sequence[str]:
        """Those of `xaudit.extras` that it needs, with the parameters that it has."""


@runtime_checkable
class NamesItsMethod(Protocol):
    @property
    def published_method(self) -> str | None:
        """The published method that it implements, in one phrase for the record."""


@runtime_checkable
class RunsElsewhere(Protocol):
    def module_files(self) -> list[Path]:
        """The code beside the spec that its own process has imported."""


@runtime_checkable
class RunsOnTorch(Protocol):
    @property
    def on_torch(self) -> bool:
        """Whether it uses the device, and every core, while it is fitted."""


@runtime_checkable
class ShowsVentricles(Protocol):
    shows_ventricles: bool  # whether its page about one case outlines them
