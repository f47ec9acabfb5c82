"""HXAI, a stack of classifiers on a scan and clinical columns."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier

from xaudit.data.arrays import Floats, Ints
from xaudit.data.tables.spellings import name_key
from xaudit.errors import InputError
from xaudit.models.encoding import TableEncoder
from xaudit.models.frameworks.on_frozen_features import OnFrozenFeatures
from xaudit.models.inputs import clinical_columns
from xaudit.models.nn.augmentation import PLAIN
from xaudit.models.nn.backbones import Backbone
from xaudit.models.stacking import Member, Stack, WideBoosting, svm

PAPERS_RATIOS = (("eTIV", "Age"), ("nWBV", "Age"), ("MMSE", "Educ"))
AUGMENTATIONS = ("tilted", "mirrored", "zoomed")
_BOOSTING = {"max_depth": 3, "learning_rate": 0.1}
_BINS = 32  # few, since an embedding has thousands of columns


class HXAI(OnFrozenFeatures):
    """A middle slice through ResNet-50, with clinical columns, under a stack of four classifiers.

    The four are a random forest, XGBoost, an SVM and gradient boosting.

    Args:
        backbone: A timm name, for its ImageNet weights; "NAME@FILE", for weights on disk; or
            "NAME@untrained".
        size: The height and width to which images are resized.
        ratios: Pairs of numeric columns, each of which adds the first over the second as a
            feature. By default, those of eTIV / Age, nWBV / Age and MMSE / Educ that the table has.
        augment: Whether it also trains on a tilted, a mirrored and a zoomed copy of each scan.
        trees: How many the forest and each booster grow.
        stacking_folds: The folds of subjects on which the four classifiers are weighed.
        random_state: The seed of all that is random in `fit`. None counts as 0.
    """

    published_method = (
        "HXAI: a middle slice through ResNet-50, with clinical columns, "
        "under a stack of four classifiers"
    )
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
        self.backbone = backbone
        self.size = size
        self.ratios = ratios
        self.augment = augment
        self.trees = trees
        self.stacking_folds = stacking_folds
        self.random_state = random_state

    @property
    def libraries(self) -> list[str]:
        return [*super().libraries, "xgboost"]

    def _backbones(self) -> list[Backbone]:
        return [Backbone(self.backbone, tuple(self.size))]

    def fit(self, X: pd.DataFrame, y: ArrayLike, subjects: ArrayLike | None = None) -> Self:
        """Fit the four classifiers and the stack over them.

        Args:
            X: Its column `image` holds paths or arrays, and the rest is clinical.
            y: Each case's class.
            subjects: Each case's person. By default, each case is a person of its own.
        """
        labels, subjects = self._start(X, y, subjects)
        self.encoder_ = TableEncoder().fit(clinical_columns(X))
        self.ratios_ = self._ratio_columns()

        views = (PLAIN, *AUGMENTATIONS) if self.augment else (PLAIN,)
        features = self._standardised(np.vstack([self._encode(X, view) for view in views]))
        self.stack_ = Stack(self._members(len(features)), self.stacking_folds, self.seed_)
        # A copy keeps its subject, and so stays in the same fold as the original.
        self.stack_.fit(features, np.tile(labels, len(views)), np.tile(subjects, len(views)))
        self._fit_stand_in(features)
        return self

    def _members(self, cases: int) -> list[Member]:
        from xgboost import XGBClassifier

        classifiers = [
            RandomForestClassifier(n_estimators=self.trees, random_state=self.seed_),
            XGBClassifier(
                n_estimators=self.trees, max_bin=_BINS, random_state=self.seed_, **_BOOSTING
            ),
            svm(cases, C=1),
            WideBoosting(
                max_iter=self.trees,
                max_bins=_BINS,
                early_stopping=False,
                random_state=self.seed_,
                **_BOOSTING,
            ),
        ]
        return [Member(classifier, len(self.classes_), balanced=True) for classifier in classifiers]

    def _ratio_columns(self) -> Ints:
        """Ratios × 2: the encoded columns of each numerator and denominator."""
        numeric = {
            name_key(name): column
            for column, name in enumerate(self._clinical_owners())
            if name not in self.encoder_.levels_
        }
        ratios = PAPERS_RATIOS if self.ratios is None else self.ratios
        pairs = []
        for ratio in ratios:
            if all(name_key(name) in numeric for name in ratio):
                pairs.append([numeric[name_key(name)] for name in ratio])
            elif self.ratios is not None:
                raise InputError("Each of `ratios` must be a pair of numeric features.")
        return np.array(pairs, int).reshape(-1, 2)

    def _encode_clinical(self, X: pd.DataFrame) -> Floats:
        return self.encoder_.transform(X)

    def _clinical_owners(self) -> list[str]:
        return self.encoder_.owner_names()

    def _derive(self, clinical: Floats) -> Floats:
        """The clinical codes, and then their ratios. One over 0 counts as 0."""
        numerators = clinical[:, self.ratios_[:, 0]]
        denominators = clinical[:, self.ratios_[:, 1]]
        ratios = np.zeros_like(numerators)
        np.divide(numerators, denominators, out=ratios, where=denominators != 0)
        return np.hstack([clinical, ratios])

    def _classify(self, features: Floats) -> Floats:
        return self.stack_.predict_proba(features)
