"""The small networks of the recipes. Each takes one matrix, and gives a logit for each class."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


def dense(inputs: int, classes: int, hidden: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, classes)
    )


class VisitLstm(nn.Module):
    """A row holds its visits, oldest first and padded in front. Each ends in a 1 if it is real."""

    def __init__(self, inputs: int, classes: int, hidden: int, dropout: float, width: int) -> None:
        super().__init__()
        self.width, self.cell = width, nn.LSTMCell(width, hidden)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(hidden, classes))

    def last_state(self, rows: Tensor) -> Tensor:
        hidden = memory = rows.new_zeros(len(rows), self.cell.hidden_size)
        for visit in rows.split(self.width + 1, dim=1):
            if (real := visit[:, -1:]).any():
                hidden, memory = (
                    real * each for each in self.cell(visit[:, :-1], (hidden, memory))
                )
        return hidden

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(self.last_state(rows))


class _Attending(nn.Module):
    def __init__(self, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.drop = heads, nn.Dropout(dropout)
        self.norm, self.query, self.key_value = (
            nn.LayerNorm(size),
            nn.Linear(size, size),
            nn.Linear(size, 2 * size),
        )
        self.mix = nn.Linear(size, size)
        self.feed = nn.Sequential(
            nn.LayerNorm(size), nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size)
        )

    def _split(self, tokens: Tensor, asking: slice) -> list[Tensor]:
        normal = self.norm(tokens)
        parts = self.query(normal[:, asking]), *self.key_value(normal).chunk(2, dim=-1)
        return [each.unflatten(-1, (self.heads, -1)).transpose(1, 2) for each in parts]

    def weights(self, tokens: Tensor) -> Tensor:
        query, key, _ = self._split(tokens, slice(None))
        return (query @ key.mT / query.shape[-1] ** 0.5).softmax(dim=-1).mean(dim=1)

    def forward(self, tokens: Tensor, asking: slice = slice(None)) -> Tensor:
        query, key, value = self._split(tokens, asking)
        heard = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens[:, asking] + self.drop(self.mix(heard.transpose(1, 2).flatten(2)))
        return tokens + self.drop(self.feed(tokens))


class TabTransformer(nn.Module):
    """Every column is a token, so that attention covers the continuous ones too.

    A z-score enters through ramps over fixed intervals, so that a token can bend at a cut-off.
    """

    owners: Tensor
    edges: Tensor

    def __init__(
        self,
        inputs: int,
        classes: int,
        owners: Sequence[int],
        size: int,
        depth: int,
        heads: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.register_buffer("owners", torch.tensor(owners) + 1)  # the class token leads
        self.register_buffer("edges", torch.arange(-2, 2, 0.25))
        self.slopes = nn.Parameter(0.02 * torch.randn(inputs, len(self.edges), size))
        self.identities = nn.Parameter(0.1 * torch.randn(max(owners) + 2, 1, size))
        self.layers = nn.ModuleList(_Attending(size, heads, dropout) for _ in range(depth))
        self.head = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, classes))

    def _tokens(self, rows: Tensor) -> Tensor:
        ramps = (4 * (rows.T[..., None] - self.edges)).clamp(0, 1) - (self.edges < 0).float()
        tokens = self.identities.repeat(1, len(rows), 1).index_add_(
            0, self.owners, ramps @ self.slopes
        )
        return tokens.transpose(0, 1).contiguous()

    def forward(self, rows: Tensor) -> Tensor:
        tokens, (*lower, last) = self._tokens(rows), self.layers
        for layer in lower:
            tokens = layer(tokens)
        return self.head(last(tokens, slice(1))[:, 0])

    def attention(self, rows: Tensor) -> Tensor:
        """Cases × layers × tokens × tokens, averaged over heads."""
        tokens, weights = self._tokens(rows), []
        for layer in self.layers:
            weights.append(layer.weights(tokens))  # type: ignore[operator]
            tokens = layer(tokens)
        return torch.stack(weights, dim=1)


def sparsemax(scores: Tensor) -> Tensor:
    """The nearest point of the simplex (Martins and Astudillo 2016)."""
    ordered = scores.sort(dim=-1, descending=True).values
    cuts = (ordered.cumsum(dim=-1) - 1) / torch.arange(1, scores.shape[-1] + 1)
    return (scores - cuts.amax(dim=-1, keepdim=True)).relu()


def _gated(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 2 * outputs), nn.BatchNorm1d(2 * outputs), nn.GLU())


class TabNet(nn.Module):
    """Arik and Pfister (2021): at each step, a sparse mask picks the columns to reason from."""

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
        self.owners, self.sparsity = list(owners), sparsity
        self.shared = nn.Linear(inputs, 4 * size)
        self.own = nn.ModuleList(
            nn.Sequential(nn.BatchNorm1d(4 * size), nn.GLU()) for _ in range(steps + 1)
        )
        self.deeper = nn.ModuleList(_gated(2 * size, 2 * size) for _ in range(steps + 1))
        features = max(owners) + 1
        self.choose = nn.ModuleList(
            nn.Sequential(nn.Linear(size, features), nn.BatchNorm1d(features)) for _ in range(steps)
        )
        self.head = nn.Linear(size, classes)

    def _transform(self, step: int, rows: Tensor) -> tuple[Tensor, ...]:
        hidden = self.own[step](self.shared(rows))
        return ((hidden + self.deeper[step](hidden)) * 0.5**0.5).chunk(2, dim=1)

    def _steps(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        (_, state), prior, decisions, masks = self._transform(0, rows), rows.new_ones(1), [], []
        for step, choose in enumerate(self.choose, 1):
            masks.append(sparsemax(choose(state) * prior))
            prior = prior * (1.3 - masks[-1])
            decision, state = self._transform(step, rows * masks[-1][:, self.owners])
            decisions.append(decision.relu())
        return torch.stack(decisions), torch.stack(masks)

    def forward(self, rows: Tensor) -> Tensor:
        decisions, masks = self._steps(rows)
        self.penalty = self.sparsity * -(masks * (masks + 1e-10).log()).sum(dim=-1).mean()
        return self.head(decisions.sum(dim=0))

    def attention(self, rows: Tensor) -> Tensor:
        """Cases × features: the masks, weighted by how much each step decided."""
        decisions, masks = self._steps(rows)
        weighted = (decisions.sum(dim=-1, keepdim=True) * masks).sum(dim=0)
        return weighted / weighted.sum(dim=1, keepdim=True).clamp(min=1e-10)
