"""What one step of judging concludes about a claim."""

from typing import Literal, NamedTuple


class Ruling(NamedTuple):
    verdict: Literal["reproduced", "consistent", "contradicted", "impossible", "not_checkable"]
    reason: str


Rulings = dict[int, Ruling]  # by the claim's position in the file
