"""XAI-BioNet: two backbones on the scan and an LSTM over the visits; then PCA, RFE and a classifier."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from xaudit.data.cohort import Floats
from xaudit.data.images.scan import IMAGE
from xaudit.data.tables.visits import HISTORY
from xaudit.models.encoding import TableEncoder
from xaudit.models.frameworks.base import OnFrozenFeatures, clinical
from xaudit.models.learner import searched
from xaudit.models.nn.backbones import Backbone

LSTM = {
    "hidden": [16, 32], "learning_rate": [0.01, 0.003], "dropout": 0.3, "weight_decay": 1e-3,
    "batch_size": 32, "epochs": 100, "patience": 10,
}  # fmt: skip
MOST_VISITS = 32


class XaiBioNet(OnFrozenFeatures):
    """`search` overrides entries of LSTM, in which a list holds the values to try.

    `X` may have a column from `xaudit.data.tables.visits.earlier_visits`. Without it, a visit stands alone.
    """

    published_method = "XAI-BioNet: two backbones on the scan and an LSTM over the visits; then PCA, RFE and a classifier"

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
        self.backbones, self.size, self.lstm, self.search = backbones, size, lstm, search
        self.variance, self.components, self.C, self.random_state = (
            variance,
            components,
            C,
            random_state,
        )

    @property
    def takes(self) -> list[str]:
        return ["table", HISTORY] * self.lstm + [IMAGE] * bool(self.backbones)

    @property
    def default_explainers(self) -> list[str]:
        return ["shap"] * self.lstm + [f"grad-cam@{each.label}.grid" for each in self._backbones()]

    def _backbones(self) -> list[Backbone]:
        return [Backbone(name, tuple(self.size), stretch=True) for name in self.backbones]

    def fit(self, X: pd.DataFrame, y: Any, subjects: Any = None, tuning: Any = None) -> Self:
        codes, subjects = self._start(X, y, subjects)
        if self.lstm:
            self.encoder_ = TableEncoder(scale=True).fit(clinical(X))
            self.depth_ = (
                min(max(len(each.rows) for each in X[HISTORY]), MOST_VISITS - 1)
                if HISTORY in X
                else 0
            )
            rows, (held, truth) = self._divide(X, codes, subjects, tuning)
            grid = LSTM | dict(self.search or {}) | {"width": len(self.encoder_.owners_)}
            training = self._encode_others(X.iloc[rows]), codes[rows]
            self.lstm_ = searched(
                "VisitLstm", grid, training, (self._encode_others(held), truth), self.seed_
            )
            self.histories_ = {"LSTM": self.lstm_.history}
            self.chosen_ = {
                name: self.lstm_.settings[name]
                for name, values in grid.items()
                if isinstance(values, list)
            }

        features = self._standardised(self._encode(X))
        reduce = PCA(self.variance, svd_solver="full").fit(features)
        classifier = LogisticRegression(C=self.C, max_iter=1000)
        select = RFE(
            classifier, n_features_to_select=min(self.components, reduce.n_components_), step=0.05
        )
        selected = select if reduce.n_components_ > 1 else classifier
        self.pipeline_ = make_pipeline(reduce, selected.fit(reduce.transform(features), codes))
        self._fit_stand_in(features)
        return self

    def _encode_others(self, X: pd.DataFrame) -> Floats:
        """The earlier visits, as many as any training case had, and then this one."""
        if not self.lstm:
            return super()._encode_others(X)
        visits = np.zeros((len(X), self.depth_ + 1, len(self.encoder_.owners_) + 1))
        visits[:, -1, :-1], visits[:, -1, -1] = self.encoder_.transform(X), 1
        tables = {id(each.table): each.table for each in X[HISTORY]} if self.depth_ else {}
        encoded = {key: self.encoder_.transform(table) for key, table in tables.items()}
        for at, earlier in enumerate(X[HISTORY] if self.depth_ else []):
            rows = earlier.rows[-self.depth_ :]
            visits[at, -1 - len(rows) : -1] = np.column_stack(
                [encoded[id(earlier.table)][rows], np.ones(len(rows))]
            )
        return visits.reshape(len(X), -1)

    def _owners(self) -> list[str]:
        if not self.lstm:
            return []
        own = self.encoder_.feature_names_in_[self.encoder_.owners_].tolist()
        return [HISTORY] * (self.depth_ * (len(own) + 1)) + own + own[:1]  # the last is always 1

    def _derive(self, others: Floats) -> Floats:
        return self.lstm_.apply("last_state", others) if self.lstm else others

    def _classify(self, features: Floats) -> Floats:
        return self.pipeline_.predict_proba(features)
