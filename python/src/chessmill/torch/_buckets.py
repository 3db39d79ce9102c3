"""The inputs and buckets of a perspective network, as docs/nnue.md defines them."""

import re
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

PIECE_SQUARES = 768
MAX_KING_BUCKETS = 42
MAX_OUTPUT_BUCKETS = 32
KING = 5

KING_TABLES: dict[str, tuple[int, ...]] = {
    "none": (),
    "mirror": (0,) * 32,
    "4": (0, 0, 1, 1, 2, 2, 2, 2) + (3,) * 24,
    "10": (0, 1, 2, 3, 4, 4, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7) + (8,) * 8 + (9,) * 8,
}


@dataclass(frozen=True)
class Buckets:
    """`kings` is empty, or has 32 squares if views are mirrored, or else 64."""

    kings: tuple[int, ...]
    outputs: int

    @classmethod
    def parse(cls, kings: str, outputs: int = 1) -> Self:
        text = kings.strip().lower().removesuffix(",") or "none"
        if text not in KING_TABLES and not (
            re.fullmatch(r"\d+(\s*,\s*\d+)*", text) and text.count(",") + 1 in (32, 64)
        ):
            raise ValueError(
                f"king buckets {kings!r}: choose none, mirror, 4, 10,"
                " or a table of 32 or 64 numbers with commas"
            )
        table = KING_TABLES[text] if text in KING_TABLES else tuple(map(int, text.split(",")))
        if max(table, default=0) >= MAX_KING_BUCKETS:
            raise ValueError(f"king buckets are numbered from 0 to {MAX_KING_BUCKETS - 1} at most")
        if not 1 <= outputs <= MAX_OUTPUT_BUCKETS:
            raise ValueError(f"{outputs} output buckets: choose 1 to {MAX_OUTPUT_BUCKETS}")
        return cls(table, outputs)

    @classmethod
    def of_feature_set(cls, name: str) -> Self:
        match = re.fullmatch(r"perspective king_buckets=(\S+) output_buckets=(\d+)", name)
        if not match:
            raise ValueError(f"unknown feature set {name!r}")
        return cls.parse(match[1], int(match[2]))

    @property
    def feature_set(self) -> str:
        return f"perspective king_buckets={self.kings_text} output_buckets={self.outputs}"

    @property
    def kings_text(self) -> str:
        names = {table: name for name, table in KING_TABLES.items()}
        return names.get(self.kings) or ",".join(map(str, self.kings))

    @property
    def king_count(self) -> int:
        return max(self.kings, default=0) + 1

    def output(self, pieces: Tensor) -> Tensor:
        """Returns the output bucket for each number of pieces."""
        return ((pieces - 2) // -(-32 // self.outputs)).clamp(0, self.outputs - 1)

    def inputs(self, row: Tensor, piece_square: Tensor, side: Tensor) -> Tensor:
        """Returns the input that each piece sets in the view of its row's side, 1 for Black."""
        plane, square = (piece_square // 64 + 6 * side[row]) % 12, piece_square % 64
        square = square ^ 56 * side[row]
        if not self.kings:
            return 64 * plane + square
        king = torch.zeros_like(side).index_add_(0, row, square * (plane == KING)) % 64
        if len(self.kings) == 32:
            mirror = 7 * (king % 8 > 3)
            square, king = square ^ mirror[row], king // 8 * 4 + (king ^ mirror) % 8
        bucket = torch.tensor(self.kings, device=row.device)[king]
        return PIECE_SQUARES * bucket[row] + 64 * plane + square
