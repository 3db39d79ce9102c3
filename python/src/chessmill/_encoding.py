"""The shape of a board, its packed form, and the move table that goes with it."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._tables import MOVES, SPECS

EVAL_SCALE = 0.00368208  # an expected score is the logistic function of this times centipawns
LEELA_CLOCK = 109  # the plane whose first packed byte is the half-move clock


@dataclass(frozen=True)
class Encoding:
    """How positions become tensors. A dataset and a network must agree on it."""

    spec: str
    flip: bool
    history: int

    def __post_init__(self) -> None:
        if self.spec not in SPECS:
            raise ValueError(f"unknown spec {self.spec!r}: use one of {', '.join(SPECS)}")
        if self.published:
            if self.history or self.flip > SPECS[self.spec].flip:
                raise ValueError(f"{self.spec} has a view and a history of its own: give neither")
            object.__setattr__(self, "flip", SPECS[self.spec].flip)

    def __str__(self) -> str:
        return f"{self.spec}, {'flipped' if self.flip else 'not flipped'}, history {self.history}"

    @property
    def published(self) -> bool:
        """Whether the tensor is the input of a published model, such as Leela."""
        return bool(SPECS[self.spec].moves)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(SPECS[self.spec].shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def packed_size(self) -> int:
        """The bytes of a packed board: a little-endian bitboard a plane, or the tokens."""
        return SPECS[self.spec].packed

    @property
    def moves(self) -> tuple[str, ...]:
        return _move_table(self.spec)

    def expand(self, packed: NDArray[np.uint8]) -> NDArray[Any]:
        """Turns packed boards, each along the last axis, into tensors."""
        if self.spec == "tokens":
            return packed
        lead = packed.shape[:-1]
        planes = np.unpackbits(packed, bitorder="little").reshape(*lead, self.packed_size // 8, 64)
        return np.ascontiguousarray(self.arrange(planes, packed)).reshape(*lead, *self.shape)

    def arrange(self, planes: Any, packed: Any) -> Any:
        """Turns planes of 64 bits into the spec's values and order, in NumPy or in PyTorch."""
        if self.spec == "leela":
            planes[..., LEELA_CLOCK, :] = packed[..., 8 * LEELA_CLOCK, None]
        if self.published:
            return planes.swapaxes(-1, -2) if self.spec == "maia3" else planes
        signed = planes.view(np.int8) if isinstance(planes, np.ndarray) else planes.char()
        return signed if self.size == 768 else signed[..., :6, :] - signed[..., 6:, :]

    def pack(self, boards: NDArray[Any]) -> NDArray[np.uint8]:
        """Packs tensors, one to a row. The plane of Leela's half-move clock loses its count."""
        flat = boards.reshape(-1, self.size)
        if self.spec == "tokens":
            return flat.astype(np.uint8)
        if self.spec == "maia3":
            flat = flat.reshape(-1, *self.shape).swapaxes(1, 2).reshape(flat.shape)
        squares = np.hstack([flat > 0, flat < 0]) if self.size == 384 else flat > 0
        return np.packbits(squares, axis=1, bitorder="little")


@cache
def _move_table(spec: str) -> tuple[str, ...]:
    return tuple(SPECS[spec].moves.split()) or MOVES
