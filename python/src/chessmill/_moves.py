"""The move table: a move is its index among all UCI strings that could ever be legal."""

from collections.abc import Iterator
from itertools import product

import numpy as np

SQUARES = tuple(file + rank for rank in "12345678" for file in "abcdefgh")


def _all_moves() -> Iterator[str]:
    for origin, target in product(range(64), repeat=2):
        files, ranks = abs(origin % 8 - target % 8), abs(origin // 8 - target // 8)
        move = SQUARES[origin] + SQUARES[target]
        if origin != target and (files * ranks in (0, 2) or files == ranks):
            yield move
        if files <= 1 and (origin // 8, target // 8) in ((6, 7), (1, 0)):
            yield from (move + piece for piece in "nbrq")


MOVES: tuple[str, ...] = tuple(sorted(_all_moves()))
"""The 1,968 moves in UCI notation, by index."""

INDEX = {move: index for index, move in enumerate(MOVES)}

FLIPPED = np.array([INDEX[m.translate(str.maketrans("12345678", "87654321"))] for m in MOVES])
"""The index of each move on a board whose ranks are mirrored."""
