"""TabNet (Arik and Pfister 2021): at each step, a sparse mask picks the features to reason from."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_RELAXATION = 1.3  # the paper's γ: at 1, a feature that one step has used up is lost to the rest
_RESIDUAL_SCALE = 0.5**0.5  # keeps the variance of a sum of two
_TINY = 1e-10


def sparsemax(scores: Tensor) -> Tensor:
    """The nearest point of the simplex (Martins and Astudillo 2016, algorithm 1).

    That is max(scores - τ, 0), where τ is the greatest over k of (sum of the k highest - 1) / k.
    """
    descending = scores.sort(dim=-1, descending=True).values
    candidates = (descending.cumsum(dim=-1) - 1) / torch.arange(1, scores.shape[-1] + 1)
    threshold = candidates.amax(dim=-1, keepdim=True)
    return (scores - threshold).relu()


def _gated(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 2 * outputs), nn.BatchNorm1d(2 * outputs), nn.GLU())


class TabNet(nn.Module):
    """`owners` gives the feature behind each of the `inputs`, which a mask keeps or drops whole.

    A step's decision and the state that it passes on each have `size` numbers.
    """

    def __init__(
        self,
        inputs: int,
        classes: int,
        owners: Sequence[int],
        size: int,
        steps: int,
        sparsity: float,
    ) -> None:
        super().__init__()
        self.owners = list(owners)
        self.sparsity = sparsity
        features = max(owners) + 1
        # The paper's feature transformer, for each step and for a step 0 that gives the first state.
        self.shared = nn.Linear(inputs, 4 * size)
        self.own = nn.ModuleList(
            nn.Sequential(nn.BatchNorm1d(4 * size), nn.GLU()) for _ in range(steps + 1)
        )
        self.deeper = nn.ModuleList(_gated(2 * size, 2 * size) for _ in range(steps + 1))
        # Its attentive transformer.
        self.choose = nn.ModuleList(
            nn.Sequential(nn.Linear(size, features), nn.BatchNorm1d(features)) for _ in range(steps)
        )
        self.head = nn.Linear(size, classes)

    def _transform(self, step: int, rows: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.own[step](self.shared(rows))
        hidden = (hidden + self.deeper[step](hidden)) * _RESIDUAL_SCALE
        decision, state = hidden.chunk(2, dim=1)
        return decision, state

    def _steps(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The decisions, as steps × cases × size, and the masks, as steps × cases × features."""
        _, state = self._transform(0, rows)
        prior = rows.new_ones(1)  # how much of each feature is left to use
        decisions = []
        masks = []
        for step, choose in enumerate(self.choose, start=1):
            mask = sparsemax(choose(state) * prior)
            prior = prior * (_RELAXATION - mask)
            decision, state = self._transform(step, rows * mask[:, self.owners])
            decisions.append(decision.relu())
            masks.append(mask)
        return torch.stack(decisions), torch.stack(masks)

    def forward(self, rows: Tensor) -> Tensor:
        decisions, masks = self._steps(rows)
        entropy = -(masks * (masks + _TINY).log()).sum(dim=-1).mean()
        self.penalty = self.sparsity * entropy  # which `train` adds to the loss
        return self.head(decisions.sum(dim=0))

    def attention(self, rows: Tensor) -> Tensor:
        """Cases × features: the masks, weighted by how much each step decided."""
        decisions, masks = self._steps(rows)
        weighted = (decisions.sum(dim=-1, keepdim=True) * masks).sum(dim=0)
        return weighted / weighted.sum(dim=1, keepdim=True).clamp(min=_TINY)
