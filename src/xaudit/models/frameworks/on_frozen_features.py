"""What the frameworks that put a classical classifier on frozen backbones share."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from xaudit import seeds
from xaudit.data.arrays import Floats
from xaudit.data.images.scan import IMAGE
from xaudit.models.frameworks.on_backbones import OnBackbones
from xaudit.models.model import Encoding
from xaudit.models.nn.augmentation import PLAIN

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network

_MIXTURES = 2000  # the made-up cases on which the stand-in is fitted
_LEAST_PROBABILITY = 1e-4  # so that a certain head does not give the stand-in endless logits


class OnFrozenFeatures(OnBackbones):
    """Each input is encoded on its own, and a head without gradients decides from the codes.

    A case passes through three steps:

    1. Encoding: `_encode_clinical` of the inputs other than the scan, beside the scan's embedding.
    2. Features: `_derive` of those clinical codes, beside the embedding, all standardised.
    3. Probabilities: `_classify` of the features.

    A framework supplies `_classify` and, if it takes more than the scan, the clinical steps.
    """

    def _encode_clinical(self, X: pd.DataFrame) -> Floats:
        return np.empty((len(X), 0))

    def _clinical_owners(self) -> list[str]:
        """The input behind each column of `_encode_clinical`."""
        return []

    def _derive(self, clinical: Floats) -> Floats:
        """What the head makes of the clinical codes before it meets the image."""
        return clinical

    def _classify(self, features: Floats) -> Floats:
        raise NotImplementedError

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """Cases × classes, in the order of `classes_`."""
        return self._head(self._encode(X))

    def encoding(self) -> Encoding:
        """Step 1, so that explanations can mix inputs without running a backbone again."""
        owners = self._clinical_owners() + [IMAGE] * self._embedding_width()
        return Encoding(
            encode=self._encode,
            owners=pd.Index(self.feature_names_in_).get_indexer(owners),
            head=self._head,
            thread_safe=False,
        )

    def imitate(self, X: pd.DataFrame) -> Floats:
        """The logits of the linear head that stands in for the real one."""
        weights, bias = self.stand_in_
        return self._features(self._encode(X)) @ weights.T + bias

    def network(self) -> "Network":
        """The backbones under the stand-in, through which Grad-CAM can pass."""
        from xaudit.models.nn.fused import linear_head

        def clinical_features(X: pd.DataFrame) -> Floats:
            return self._derive(self._encode_clinical(X))

        weights, bias = self.stand_in_
        network = self._backbones_under(linear_head(weights, bias))
        return replace(network, inputs=(IMAGE, "table"), context=clinical_features, stand_in=True)

    def _encode(self, X: pd.DataFrame, view: str = PLAIN) -> Floats:
        return np.hstack([self._encode_clinical(X), self._embed(X, view)])

    def _embedding_width(self) -> int:
        return self.width_ - len(self._clinical_owners())

    def _features(self, encoded: Floats) -> Floats:
        """As they are before they are standardised."""
        clinical, embedding = np.hsplit(encoded, [len(self._clinical_owners())])
        return np.hstack([self._derive(clinical), embedding])

    def _head(self, encoded: Floats) -> Floats:
        return self._classify(self.scaler_.transform(self._features(encoded), copy=False))

    def _standardised(self, encoded: Floats) -> Floats:
        """The features of the training cases, on which this fits the scaler."""
        self.width_ = encoded.shape[1]
        self.scaler_ = StandardScaler()
        return self.scaler_.fit_transform(self._features(encoded))

    def _fit_stand_in(self, features: Floats) -> None:
        """Fit a linear head that imitates the real one's log-probabilities, by ridge regression."""
        width = features.shape[1]
        is_clinical = np.arange(width) < width - self._embedding_width()
        mixtures = self._mixtures(features, is_clinical)
        log_probabilities = np.log(self._classify(mixtures).clip(_LEAST_PROBABILITY))
        logits = log_probabilities - log_probabilities.mean(axis=1, keepdims=True)

        # Scaling a column by √width takes its penalty from `width` down to 1. Otherwise the many
        # columns of the image would drown the few clinical ones.
        emphasis = np.where(is_clinical, width**0.5, 1)
        ridge = Ridge(alpha=width).fit(mixtures * emphasis, logits)
        # w · (x - mean) / scale + b = (w / scale) · x + b - (w / scale) · mean
        weights = ridge.coef_ * emphasis / self.scaler_.scale_
        bias = ridge.intercept_ - weights @ self.scaler_.mean_
        self.stand_in_ = (weights, bias)

    def _mixtures(self, features: Floats, is_clinical: np.ndarray) -> Floats:
        """New cases to ask the head about, since it has memorised its training cases.

        Each blends the embeddings of two cases, and takes the clinical features of a third.
        """
        rng = seeds.generator(self.seed_, "stand-in")
        first, second, third = features[rng.integers(len(features), size=(3, _MIXTURES))]
        share = rng.random((_MIXTURES, 1))
        blend = share * first + (1 - share) * second
        return np.where(is_clinical, third, blend)
