"""A transformer over the columns of a table, after Huang et al. (2020)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

# The ramps through which a z-score enters lie side by side, from -2 to 2.
_RAMP_LIMIT = 2
_RAMP_WIDTH = 0.25
# The standard deviations of the first weights.
_SLOPE_SPREAD = 0.02
_IDENTITY_SPREAD = 0.1

_ALL_TOKENS = slice(None)
_CLASS_TOKEN = slice(1)


class _Block(nn.Module):
    """Self-attention and then a small dense network, each added to its own input."""

    def __init__(self, size: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.drop = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(size)
        self.query = nn.Linear(size, size)
        self.key_value = nn.Linear(size, 2 * size)
        self.mix = nn.Linear(size, size)
        self.feed = nn.Sequential(
            nn.LayerNorm(size), nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size)
        )

    def _project(self, tokens: Tensor, wanted: slice) -> tuple[Tensor, Tensor, Tensor]:
        """The queries of the `wanted` tokens, and the keys and values of all."""
        normalised = self.norm(tokens)
        query = self.query(normalised[:, wanted])
        key, value = self.key_value(normalised).chunk(2, dim=-1)
        return self._by_head(query), self._by_head(key), self._by_head(value)

    def _by_head(self, tokens: Tensor) -> Tensor:
        """Cases × tokens × size becomes cases × heads × tokens × a head's share of the size."""
        return tokens.unflatten(-1, (self.heads, -1)).transpose(1, 2)

    def weights(self, tokens: Tensor) -> Tensor:
        """softmax(Q Kᵀ / √d) (Vaswani et al. 2017, equation 1), averaged over the heads."""
        query, key, _ = self._project(tokens, _ALL_TOKENS)
        scores = query @ key.mT / query.shape[-1] ** 0.5
        return scores.softmax(dim=-1).mean(dim=1)

    def forward(self, tokens: Tensor, wanted: slice = _ALL_TOKENS) -> Tensor:
        query, key, value = self._project(tokens, wanted)
        attended = functional.scaled_dot_product_attention(query, key, value)
        joined = attended.transpose(1, 2).flatten(2)
        tokens = tokens[:, wanted] + self.drop(self.mix(joined))
        return tokens + self.drop(self.feed(tokens))


class TabTransformer(nn.Module):
    """Every feature is a token, so that attention covers the continuous ones too.

    A z-score enters through ramps over fixed intervals, so that a token can bend at a cut-off
    (Gorishniy et al. 2022). `owners` gives the feature behind each of the `inputs`.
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
        features = max(owners) + 1
        self.register_buffer("owners", torch.tensor(owners) + 1)  # the class token leads
        self.register_buffer("edges", torch.arange(-_RAMP_LIMIT, _RAMP_LIMIT, _RAMP_WIDTH))
        self.slopes = nn.Parameter(_SLOPE_SPREAD * torch.randn(inputs, len(self.edges), size))
        self.identities = nn.Parameter(_IDENTITY_SPREAD * torch.randn(features + 1, 1, size))
        self.layers = nn.ModuleList(_Block(size, heads, dropout) for _ in range(depth))
        self.head = nn.Sequential(nn.LayerNorm(size), nn.Linear(size, classes))

    def _tokens(self, rows: Tensor) -> Tensor:
        """Cases × tokens × size: each feature's identity, plus what its inputs add to it."""
        ramps = ((rows.T[..., None] - self.edges) / _RAMP_WIDTH).clamp(0, 1)
        ramps_at_zero = torch.where(self.edges < 0, 1.0, 0.0)
        embedded = (ramps - ramps_at_zero) @ self.slopes  # inputs × cases × size
        tokens = self.identities.repeat(1, len(rows), 1).index_add_(0, self.owners, embedded)
        return tokens.transpose(0, 1).contiguous()

    def forward(self, rows: Tensor) -> Tensor:
        tokens = self._tokens(rows)
        *lower, last = self.layers
        for layer in lower:
            tokens = layer(tokens)
        # The head reads only the class token, so the last layer works out no other.
        return self.head(last(tokens, _CLASS_TOKEN)[:, 0])

    def attention(self, rows: Tensor) -> Tensor:
        """Cases × layers × tokens × tokens, averaged over heads."""
        tokens = self._tokens(rows)
        weights = []
        for layer in self.layers:
            assert isinstance(layer, _Block)
            weights.append(layer.weights(tokens))
            tokens = layer(tokens)
        return torch.stack(weights, dim=1)
