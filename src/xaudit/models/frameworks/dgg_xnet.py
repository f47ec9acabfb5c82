"""DGG-XNet: VGG-16 and DenseNet-121, pooled and joined under a dense head; frozen, then fine-tuned."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from xaudit import seeds
from xaudit.data.cohort import Floats, Ints
from xaudit.models.frameworks.base import OnBackbones
from xaudit.models.learner import Learner
from xaudit.models.nn.backbones import Backbone

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network


class DggXNet(OnBackbones):
    """With one backbone, it is one of the paper's baselines."""

    published_method = "DGG-XNet: VGG-16 and DenseNet-121, pooled and joined under a dense head; frozen, then fine-tuned"
    takes = ("image",)
    default_explainers = ("grad-cam", "integrated-gradients")
    default_protocol = {"kind": "hold-out", "shares": [70, 20, 10]}

    def __init__(
        self,
        backbones: Sequence[str] = ("vgg16.tv_in1k", "densenet121.ra_in1k"),
        size: Sequence[int] = (224, 224),
        hidden: int = 256,
        dropout: float = 0.5,
        learning_rate: float = 1e-4,
        batch_size: int = 32,
        patience: int = 5,
        epochs: int = 200,
        fine_tuning_epochs: int = 10,
        random_state: int | None = None,
    ) -> None:
        self.backbones, self.size, self.hidden, self.dropout = backbones, size, hidden, dropout
        self.learning_rate, self.batch_size, self.patience = learning_rate, batch_size, patience
        self.epochs, self.fine_tuning_epochs, self.random_state = (
            epochs,
            fine_tuning_epochs,
            random_state,
        )

    def _backbones(self) -> list[Backbone]:
        return [Backbone(name, tuple(self.size)) for name in self.backbones]

    def fit(self, X: pd.DataFrame, y: Any, subjects: Any = None, tuning: Any = None) -> Self:
        codes, subjects = self._start(X, y, subjects)
        rows, validation = self._divide(X, codes, subjects, tuning)
        rows = rows[self._downsampled(codes[rows])]
        sides = (X.iloc[rows], codes[rows]), validation
        schedule = {
            "learning_rate": self.learning_rate,
            "batch_size": self.batch_size,
            "patience": self.patience,
        }

        head = {"hidden": self.hidden, "dropout": self.dropout, "epochs": self.epochs}
        frozen = [(self._embed(cases), classes) for cases, classes in sides]
        self.head_ = Learner("dense", head | schedule, frozen[0], frozen[1], self.seed_)
        self.histories_ = {"frozen": self.head_.history}
        self.tuned_: dict[str, np.ndarray] = {}
        self.__dict__.pop("live_", None)

        if self.fine_tuning_epochs:
            from xaudit.models.nn.fine_tuning import fine_tune

            schedule |= {
                "learning_rate": self.learning_rate / 10,
                "epochs": self.fine_tuning_epochs,
            }
            self.tuned_, self.histories_["fine-tuned"] = fine_tune(
                self.network(), sides, self.seed_, schedule
            )
            del self.live_
        return self

    def _downsampled(self, codes: Ints) -> Ints:
        shuffled = pd.Series(codes).iloc[
            seeds.generator(self.seed_, "balance").permutation(len(codes))
        ]
        return np.sort(shuffled.groupby(shuffled).head(shuffled.value_counts().min()).index)

    def network(self) -> "Network":
        import torch

        if "live_" not in vars(self):
            self.live_ = self._network(copy.deepcopy(self.head_.module))
            self.live_.module.load_state_dict(
                {k: torch.tensor(v) for k, v in self.tuned_.items()}, strict=False
            )
        return self.live_

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "live_"}

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        return (
            self.network().predict(X) if self.tuned_ else self.head_.predict_proba(self._embed(X))
        )
