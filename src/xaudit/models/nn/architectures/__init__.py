"""The small networks of the recipes. Each takes one matrix, and gives a logit for each class.

Saved models hold the names in ARCHITECTURES, the arguments of each network and the names of its
layers, so none of those may change.
"""

from collections.abc import Callable

from torch import nn

from xaudit.models.nn.architectures.dense import dense
from xaudit.models.nn.architectures.tab_transformer import TabTransformer
from xaudit.models.nn.architectures.tabnet import TabNet
from xaudit.models.nn.architectures.visit_lstm import VisitLstm

# Each is called with the numbers of inputs and of classes, and then its own settings by name.
ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "dense": dense,
    "TabNet": TabNet,
    "TabTransformer": TabTransformer,
    "VisitLstm": VisitLstm,
}
