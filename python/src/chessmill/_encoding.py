"""The shape of a board, and its conversion to and from bitboards."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._tables import SHAPES

EVAL_SCALE = 0.00368208  # an expected score is the logistic function of this times centipawns


@dataclass(frozen=True)
class Encoding:
    """How positions become tensors. A dataset and a network must agree on it."""

    spec: str
    flip: bool
    history: int

    def __post_init__(self) -> None:
        if self.spec not in SHAPES:
            raise ValueError(f"unknown spec {self.spec!r}: use one of {', '.join(SHAPES)}")

    def __str__(self) -> str:
        return f"{self.spec}, {'flipped' if self.flip else 'not flipped'}, history {self.history}"

    @property
    def shape(self) -> tuple[int, ...]:
        return SHAPES[self.spec]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def expand(self, bitboards: NDArray[np.uint8]) -> NDArray[np.int8]:
        """Turns the bytes of twelve little-endian bitboards a position into flat tensors."""
        squares = np.unpackbits(bitboards, bitorder="little").view(np.int8).reshape(-1, 768)
        return squares if self.size == 768 else squares[:, :384] - squares[:, 384:]

    def bitboards(self, boards: NDArray[np.int8]) -> NDArray[np.uint64]:
        """Returns the bitboards of tensors, indexed [row, colour, piece type]."""
        flat = boards.reshape(-1, self.size)
        squares = flat > 0 if self.size == 768 else np.hstack([flat > 0, flat < 0])
        return np.packbits(squares, bitorder="little").view("<u8").reshape(-1, 2, 6)
