"""XAI-BioNet, a classifier on a scan and the course of a subject's visits."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from xaudit.data.arrays import Floats, Ints
from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY
from xaudit.models.encoding import TableEncoder
from xaudit.models.frameworks.base import Tuning
from xaudit.models.frameworks.on_frozen_features import OnFrozenFeatures
from xaudit.models.inputs import clinical_columns
from xaudit.models.learner import Encoded, best_learner, chosen_settings
from xaudit.models.nn.backbones import Backbone

# A list holds the values to try on the tuning cases.
LSTM = {
    "hidden": [16, 32],
    "learning_rate": [0.01, 0.003],
    "dropout": 0.3,
    "weight_decay": 1e-3,
    "batch_size": 32,
    "epochs": 100,
    "patience": 10,
}
MOST_VISITS = 32  # the present one included
_ELIMINATED_AT_ONCE = 0.05  # the share of the components that each round of RFE drops


class XaiBioNet(OnFrozenFeatures):
    """Two backbones on the scan and an LSTM over the visits; then PCA, RFE and a classifier.

    Args:
        backbones: Each is a timm name, for its ImageNet weights; "NAME@FILE", for weights on disk;
            or "NAME@untrained". With none, it reads no scans.
        size: The height and width to which images are resized.
        lstm: Whether it reads the clinical columns, of this visit and of earlier ones.
        search: Overrides the LSTM's settings: `hidden`, `learning_rate`, `dropout`,
            `weight_decay`, `batch_size`, `epochs` and `patience`. A list holds values to try.
        variance: The share of the features' variance that PCA keeps.
        components: How many principal components recursive feature elimination (RFE) keeps.
        C: The inverse of the logistic regression's penalty.
        random_state: The seed of all that is random in `fit`. None counts as 0.
    """

    published_method = (
        "XAI-BioNet: two backbones on the scan and an LSTM over the visits; "
        "then PCA, RFE and a classifier"
    )

    def __init__(
        self,
        backbones: Sequence[str] = ("vgg16.tv_in1k", "mobilenetv2_100.ra_in1k"),
        size: Sequence[int] = (224, 224),
        lstm: bool = True,
        search: Mapping[str, Any] | None = None,
        variance: float = 0.95,
        components: int = 10,
        C: float = 0.01,
        random_state: int | None = None,
    ) -> None:
        self.backbones = backbones
        self.size = size
        self.lstm = lstm
        self.search = search
        self.variance = variance
        self.components = components
        self.C = C
        self.random_state = random_state

    @property
    def takes(self) -> list[str]:
        kinds = ["table", HISTORY] if self.lstm else []
        if self.backbones:
            kinds.append(IMAGE)
        return kinds

    @property
    def default_explainers(self) -> list[str]:
        heatmaps = [f"grad-cam@{backbone.label}.grid" for backbone in self._backbones()]
        return ["shap", *heatmaps] if self.lstm else heatmaps

    def _backbones(self) -> list[Backbone]:
        return [Backbone(name, tuple(self.size), stretch=True) for name in self.backbones]

    def fit(
        self,
        X: pd.DataFrame,
        y: ArrayLike,
        subjects: ArrayLike | None = None,
        tuning: Tuning | None = None,
    ) -> Self:
        """Train the LSTM, and then the classifier on its state and the backbones' features.

        Args:
            X: Its column `image` holds paths or arrays, and the rest is clinical. A column
                `earlier_visits`, from `xaudit.data.tables.visits.earlier_visits`, gives each case
                its history. Without one, each visit stands alone.
            y: Each case's class.
            subjects: Each case's person. By default, each case is a person of its own.
            tuning: An X and a y on which to choose the LSTM. By default, a fifth of the subjects.
        """
        labels, subjects = self._start(X, y, subjects)
        if self.lstm:
            self._fit_lstm(X, labels, subjects, tuning)
        features = self._standardised(self._encode(X))
        self.pipeline_ = self._fit_classifier(features, labels)
        self._fit_stand_in(features)
        return self

    def _fit_lstm(
        self, X: pd.DataFrame, labels: Ints, subjects: Ints, tuning: Tuning | None
    ) -> None:
        self.encoder_ = TableEncoder(scale=True).fit(clinical_columns(X))
        self.depth_ = 0  # how many earlier visits it reads
        if HISTORY in X:
            longest = max(len(history.rows) for history in X[HISTORY])
            self.depth_ = min(longest, MOST_VISITS - 1)

        rows, validation = self._split(X, labels, subjects, tuning)
        grid = {**LSTM, **(self.search or {}), "width": len(self.encoder_.owners_)}
        self.lstm_ = best_learner(
            "VisitLstm",
            grid,
            training=Encoded(self._encode_clinical(X.iloc[rows]), labels[rows]),
            validation=Encoded(self._encode_clinical(validation.X), validation.labels),
            seed=self.seed_,
        )
        self.histories_ = {"LSTM": self.lstm_.history}
        self.chosen_ = chosen_settings(self.lstm_, grid)

    def _fit_classifier(self, features: Floats, labels: Ints) -> Pipeline:
        pca = PCA(self.variance, svd_solver="full").fit(features)
        classifier = LogisticRegression(C=self.C, max_iter=1000)
        if pca.n_components_ > 1:  # RFE refuses a single one
            kept = min(self.components, pca.n_components_)
            classifier = RFE(classifier, n_features_to_select=kept, step=_ELIMINATED_AT_ONCE)
        return make_pipeline(pca, classifier.fit(pca.transform(features), labels))

    def _encode_clinical(self, X: pd.DataFrame) -> Floats:
        """Rows as `VisitLstm` takes them: `depth_` earlier visits, and then this one."""
        if not self.lstm:
            return super()._encode_clinical(X)
        present = self._encode_visits(X)
        earlier = np.zeros((len(X), self.depth_, present.shape[1]))
        if self.depth_:
            # The histories point into a few shared tables, each of which is encoded once.
            tables = {id(history.table): history.table for history in X[HISTORY]}
            encoded = {key: self._encode_visits(table) for key, table in tables.items()}
            for case, history in enumerate(X[HISTORY]):
                latest = history.rows[-self.depth_ :]
                padding = self.depth_ - len(latest)
                earlier[case, padding:] = encoded[id(history.table)][latest]
        visits = np.concatenate([earlier, present[:, None]], axis=1)
        return visits.reshape(len(X), -1)

    def _encode_visits(self, table: pd.DataFrame) -> Floats:
        """Each visit's codes, and then the 1 that tells it from padding."""
        return np.column_stack([self.encoder_.transform(table), np.ones(len(table))])

    def _clinical_owners(self) -> list[str]:
        if not self.lstm:
            return []
        names = self.encoder_.owner_names()
        # The closing 1 is the same for every case, so any feature may own it.
        present_visit = names + names[:1]
        earlier_visits = [HISTORY] * (self.depth_ * (len(names) + 1))
        return earlier_visits + present_visit

    def _derive(self, clinical: Floats) -> Floats:
        if not self.lstm:
            return clinical
        return self.lstm_.apply("last_state", clinical)

    def _classify(self, features: Floats) -> Floats:
        return self.pipeline_.predict_proba(features)
