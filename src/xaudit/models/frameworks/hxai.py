"""HXAI: a middle slice through ResNet-50, with clinical columns, under a stack of four classifiers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from xaudit.data.cohort import Floats
from xaudit.data.tables.table import fold
from xaudit.errors import InputError
from xaudit.models.encoding import TableEncoder
from xaudit.models.frameworks.base import OnFrozenFeatures, clinical
from xaudit.models.nn.backbones import Backbone
from xaudit.models.stacking import Member, Stack, WideBoosting, svm

PAPERS_RATIOS = (("eTIV", "Age"), ("nWBV", "Age"), ("MMSE", "Educ"))
AUGMENTATIONS = ("tilted", "mirrored", "zoomed")


class HXAI(OnFrozenFeatures):
    """`ratios` are pairs of columns. By default, those of the paper that the table has."""

    published_method = "HXAI: a middle slice through ResNet-50, with clinical columns, under a stack of four classifiers"
    takes = ("table", "image")
    default_explainers = ("shap", "grad-cam")
    shows_ventricles = True

    def __init__(
        self,
        backbone: str = "resnet50.a1_in1k",
        size: Sequence[int] = (224, 224),
        ratios: Sequence[Sequence[str]] | None = None,
        augment: bool = True,
        trees: int = 100,
        stacking_folds: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.backbone, self.size, self.ratios, self.augment = backbone, size, ratios, augment
        self.trees, self.stacking_folds, self.random_state = trees, stacking_folds, random_state

    def _backbones(self) -> list[Backbone]:
        return [Backbone(self.backbone, tuple(self.size))]

    def fit(self, X: pd.DataFrame, y: Any, subjects: Any = None) -> Self:
        from xgboost import XGBClassifier

        codes, subjects = self._start(X, y, subjects)
        self.encoder_ = TableEncoder().fit(clinical(X))
        self.ratios_ = self._find_ratios()

        views = ("plain", *AUGMENTATIONS) if self.augment else ("plain",)
        features = self._standardised(np.vstack([self._encode(X, view) for view in views]))

        seed, boosting = self.seed_, {"max_depth": 3, "learning_rate": 0.1}
        classifiers = [
            RandomForestClassifier(self.trees, random_state=seed),
            XGBClassifier(n_estimators=self.trees, max_bin=32, random_state=seed, **boosting),
            svm(len(features), C=1),
            WideBoosting(
                max_iter=self.trees,
                max_bins=32,
                early_stopping=False,
                random_state=seed,
                **boosting,
            ),
        ]
        members = [Member(each, len(self.classes_), balanced=True) for each in classifiers]
        self.stack_ = Stack(members, self.stacking_folds, seed)
        self.stack_.fit(features, np.tile(codes, len(views)), np.tile(subjects, len(views)))
        self._fit_stand_in(features)
        return self

    def _find_ratios(self) -> np.ndarray:
        numeric = {
            fold(name): at
            for at, name in enumerate(self._owners())
            if name not in self.encoder_.levels_
        }
        pairs = [
            [numeric.get(fold(name), -1) for name in pair]
            for pair in (PAPERS_RATIOS if self.ratios is None else self.ratios)
        ]
        complete = [pair for pair in pairs if -1 not in pair]
        if self.ratios and len(complete) < len(pairs):
            raise InputError("Each of `ratios` must be a pair of numeric features.")
        return np.array(complete, int).reshape(-1, 2)

    def _encode_others(self, X: pd.DataFrame) -> Floats:
        return self.encoder_.transform(X)

    def _owners(self) -> list[str]:
        return self.encoder_.feature_names_in_[self.encoder_.owners_].tolist()

    def _derive(self, others: Floats) -> Floats:
        top, bottom = others[:, self.ratios_[:, 0]], others[:, self.ratios_[:, 1]]
        return np.hstack(
            [others, np.divide(top, bottom, out=np.zeros_like(top), where=bottom != 0)]
        )

    def _classify(self, features: Floats) -> Floats:
        return self.stack_.predict_proba(features)
