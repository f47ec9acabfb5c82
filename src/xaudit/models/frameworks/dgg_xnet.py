"""DGG-XNet, a network of two backbones for brain MRI."""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from xaudit import seeds
from xaudit.data.arrays import Floats, Ints
from xaudit.models.frameworks.base import Tuning
from xaudit.models.frameworks.on_backbones import OnBackbones
from xaudit.models.inputs import Labelled
from xaudit.models.learner import Encoded, Learner
from xaudit.models.nn.backbones import Backbone

if TYPE_CHECKING:
    from xaudit.models.nn.network import Network

_FINE_TUNING_SLOWDOWN = 10  # of the learning rate


class DggXNet(OnBackbones):
    """VGG-16 and DenseNet-121, pooled and joined under a dense head.

    The head is trained on the frozen backbones, and then fine-tuned with the last stage of each.
    Classes are first cut down to the size of the rarest.

    Args:
        backbones: Each is a timm name, for its ImageNet weights; "NAME@FILE", for weights on disk;
            or "NAME@untrained". With only one, it is one of the paper's baselines.
        size: The height and width to which images are resized.
        hidden: The width of the head's hidden layer.
        dropout: The share of that layer which is dropped in training.
        learning_rate: Adam's, for the head. Fine-tuning takes a tenth of it.
        batch_size: The most cases in one step of training.
        patience: How many epochs in a row may fail to lower the validation loss.
        epochs: The most epochs for the head.
        fine_tuning_epochs: The most epochs of fine-tuning. With 0, the backbones stay frozen.
        random_state: The seed of all that is random in `fit`. None counts as 0.
    """

    published_method = (
        "DGG-XNet: VGG-16 and DenseNet-121, pooled and joined under a dense head; "
        "frozen, then fine-tuned"
    )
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
        self.backbones = backbones
        self.size = size
        self.hidden = hidden
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.patience = patience
        self.epochs = epochs
        self.fine_tuning_epochs = fine_tuning_epochs
        self.random_state = random_state

    def _backbones(self) -> list[Backbone]:
        return [Backbone(name, tuple(self.size)) for name in self.backbones]

    def fit(
        self,
        X: pd.DataFrame,
        y: ArrayLike,
        subjects: ArrayLike | None = None,
        tuning: Tuning | None = None,
    ) -> Self:
        """Train the head, and then fine-tune.

        Args:
            X: Its column `image` holds paths or arrays.
            y: Each case's class.
            subjects: Each case's person. By default, each case is a person of its own.
            tuning: An X and a y on which to stop early. By default, a fifth of the subjects.
        """
        labels, subjects = self._start(X, y, subjects)
        rows, validation = self._split(X, labels, subjects, tuning)
        rows = rows[self._balanced(labels[rows])]
        training = Labelled(X.iloc[rows], labels[rows])

        self.tuned_: dict[str, np.ndarray] = {}  # the fine-tuned weights, by name
        self._forget_network()
        self._fit_head(training, validation)
        if self.fine_tuning_epochs:
            self._fine_tune(training, validation)
        return self

    def _balanced(self, labels: Ints) -> Ints:
        """The positions of as many random cases of each class as the rarest has."""
        order = seeds.generator(self.seed_, "balance").permutation(len(labels))
        shuffled = pd.Series(labels).iloc[order]
        rarest = shuffled.value_counts().min()
        return np.sort(shuffled.groupby(shuffled).head(rarest).index)

    def _fit_head(self, training: Labelled, validation: Labelled) -> None:
        settings = {
            "hidden": self.hidden,
            "dropout": self.dropout,
            "epochs": self.epochs,
            "learning_rate": self.learning_rate,
            "batch_size": self.batch_size,
            "patience": self.patience,
        }
        self.head_ = Learner(
            "dense",
            settings,
            training=Encoded(self._embed(training.X), training.labels),
            validation=Encoded(self._embed(validation.X), validation.labels),
            seed=self.seed_,
        )
        self.histories_ = {"frozen": self.head_.history}

    def _fine_tune(self, training: Labelled, validation: Labelled) -> None:
        from xaudit.models.nn.fine_tuning import fine_tune

        schedule = {
            "epochs": self.fine_tuning_epochs,
            "learning_rate": self.learning_rate / _FINE_TUNING_SLOWDOWN,
            "batch_size": self.batch_size,
            "patience": self.patience,
        }
        self.tuned_, self.histories_["fine-tuned"] = fine_tune(
            self.network(), training, validation, seed=self.seed_, schedule=schedule
        )
        self._forget_network()

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """Cases × classes, in the order of `classes_`."""
        if self.tuned_:
            return self.network().predict(X)
        return self.head_.predict_proba(self._embed(X))  # whose embeddings the cache keeps

    def network(self) -> "Network":
        """The whole model as a function of tensors. It is built once, and never saved."""
        import torch

        if "live_" not in vars(self):
            network = self._backbones_under(copy.deepcopy(self.head_.module))
            tuned = {name: torch.tensor(weights) for name, weights in self.tuned_.items()}
            network.module.load_state_dict(tuned, strict=False)
            self.live_ = network
        return self.live_

    def _forget_network(self) -> None:
        self.__dict__.pop("live_", None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "live_"}
