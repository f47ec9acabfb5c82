"""An LSTM over a subject's visits."""

from torch import Tensor, nn


class VisitLstm(nn.Module):
    """A row holds its visits, oldest first and padded in front with zeros.

    A visit is `width` numbers, and then a 1 that tells it from padding.
    """

    def __init__(self, inputs: int, classes: int, hidden: int, dropout: float, width: int) -> None:
        super().__init__()
        self.width = width
        self.cell = nn.LSTMCell(width, hidden)
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(hidden, classes))

    def last_state(self, rows: Tensor) -> Tensor:
        """The hidden state after each row's latest visit."""
        hidden = rows.new_zeros(len(rows), self.cell.hidden_size)
        memory = rows.new_zeros(len(rows), self.cell.hidden_size)
        for visit in rows.split(self.width + 1, dim=1):
            is_real = visit[:, -1:]
            if not is_real.any():
                continue
            hidden, memory = self.cell(visit[:, :-1], (hidden, memory))
            # The state stays 0 through the padding, so that its length changes nothing.
            hidden = is_real * hidden
            memory = is_real * memory
        return hidden

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(self.last_state(rows))
