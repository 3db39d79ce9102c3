"""Legal moves of many positions at once, on arrays of bitboards.

The mover is always White here; callers mirror the others. Candidates come from tables over the
move list, and those that leave the king attacked are then struck out.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ._moves import INDEX, MOVES, SQUARES

Bitboards = NDArray[np.uint64]

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
BIT = np.uint64(1) << np.arange(64, dtype=np.uint64)
NOTHING = np.uint64(0)

# Steps, as (files, ranks).
STRAIGHT = ((1, 0), (-1, 0), (0, 1), (0, -1))
DIAGONAL = ((1, 1), (-1, 1), (1, -1), (-1, -1))
JUMPS = ((1, 2), (-1, 2), (1, -2), (-1, -2), (2, 1), (-2, 1), (2, -1), (-2, -1))
PAWN_CAPTURES = DIAGONAL[:2]

ORIGIN = np.array([SQUARES.index(move[:2]) for move in MOVES])
TARGET = np.array([SQUARES.index(move[2:4]) for move in MOVES])
FILES, RANKS = abs(TARGET % 8 - ORIGIN % 8), TARGET // 8 - ORIGIN // 8


def _between(origin: int, target: int) -> int:
    files, ranks = target % 8 - origin % 8, target // 8 - origin // 8
    if abs(files * ranks) == 2:
        return 0
    step = (target - origin) // max(abs(files), abs(ranks))
    return sum(1 << square for square in range(origin + step, target, step))


def _candidates() -> NDArray[np.int16]:
    """The moves of each [piece type, square] on an empty board, padded with -1."""
    promotes = np.array([len(move) == 5 for move in MOVES])
    straight, diagonal = FILES * RANKS == 0, abs(RANKS) == FILES
    double_step = (RANKS == 2) & (FILES == 0) & (ORIGIN // 8 == 1)
    pawn = ((RANKS == 1) & (FILES <= 1) | double_step) & (promotes == (TARGET >= 56))
    knight, king = FILES * abs(RANKS) == 2, np.maximum(FILES, abs(RANKS)) == 1
    pieces = np.array([knight, diagonal, straight, straight | diagonal, king]) & ~promotes
    table = np.full((6, 64, 27), -1, np.int16)
    for piece, reach in enumerate([pawn, *pieces]):
        for square in range(64):
            moves = np.flatnonzero(reach & (square == ORIGIN))
            table[piece, square, : len(moves)] = moves
    return table


BETWEEN = np.array([_between(int(a), int(b)) for a, b in zip(ORIGIN, TARGET, strict=True)], "u8")
CANDIDATES = _candidates()
FIRST_RANK_MOVE = np.array([[INDEX.get(a + b, -1) for b in SQUARES[:8]] for a in SQUARES[:8]])


@dataclass
class Positions:
    pieces: Bitboards  # [row, colour, piece type]
    en_passant: NDArray[np.int64]  # the target square, or -1
    rooks: NDArray[np.int64]  # [row, colour, wing]: the file of a rook that may castle, or -1
    chess960: NDArray[np.bool_]

    def mirrored(self, where: NDArray[np.bool_]) -> "Positions":
        """Mirrors the ranks and swaps the colours of some rows."""
        rows = where[:, None, None]
        return Positions(
            np.where(rows, self.pieces[:, ::-1].byteswap(), self.pieces),
            np.where(where & (self.en_passant >= 0), self.en_passant ^ 56, self.en_passant),
            np.where(rows, self.rooks[:, ::-1], self.rooks),
            self.chess960,
        )


def squares(boards: Bitboards) -> NDArray[np.uint8]:
    """Spreads each bitboard over a new last axis of 64."""
    octets = np.ascontiguousarray(boards[..., None], "<u8").view(np.uint8)
    return np.unpackbits(octets, axis=-1, bitorder="little")


def legal_moves(positions: Positions) -> NDArray[np.bool_]:
    own, enemy = positions.pieces[:, 0], positions.pieces[:, 1]
    friends, foes = np.bitwise_or.reduce(positions.pieces, axis=2).T
    occupied = friends | foes
    passing = np.where(positions.en_passant >= 0, BIT[positions.en_passant], NOTHING)

    row, piece, origin = np.nonzero(squares(own).view(bool))
    candidates = CANDIDATES[piece, origin]
    man, slot = np.nonzero(candidates >= 0)
    row, piece, move = row[man], piece[man], candidates[man, slot].astype(np.intp)
    target = BIT[TARGET[move]]
    clear = (BETWEEN[move] & occupied[row] | target & friends[row]) == 0
    captures = target & (foes | passing)[row] != 0
    possible = clear & ((piece != PAWN) | (captures == (FILES[move] == 1)))
    row, move, piece, target = (values[possible] for values in (row, move, piece, target))

    taken = np.where((piece == PAWN) & (target == passing[row]), target >> np.uint64(8), target)
    king = np.where(piece == KING, target, own[row, KING])
    after = occupied[row] & ~BIT[ORIGIN[move]] & ~taken | target
    safe = ~_attacked(king, after, enemy.T.take(row, axis=1) & ~taken)

    mask = np.zeros((len(own), len(MOVES)), bool)
    mask[row[safe], move[safe]] = True
    for wing in (0, 1):
        mask[_castling(positions, occupied, wing)] = True
    return mask


def _castling(
    positions: Positions, occupied: Bitboards, wing: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns the rows that can castle king's side (wing 0) or queen's side, and their moves."""
    row = np.flatnonzero(positions.rooks[:, 0, wing] >= 0)
    own, enemy = positions.pieces[row, 0], positions.pieces[row, 1].T
    king, rook = squares(own[:, KING]).argmax(axis=1), positions.rooks[row, 0, wing]
    king_to, rook_to = ((6, 5), (2, 3))[wing]
    others = occupied[row] & ~BIT[king] & ~BIT[rook]

    def path(start: NDArray[np.int64], end: int) -> Bitboards:
        return np.asarray(BIT[np.maximum(start, end) + 1] - BIT[np.minimum(start, end)])

    legal = (path(king, king_to) | path(rook, rook_to)) & others == 0
    legal &= ~_attacked(path(king, king_to), others | BIT[rook], enemy)
    # In Chess960 the rook may have been shielding the square where the king lands.
    legal &= ~_attacked(np.full(len(row), BIT[king_to]), others | BIT[rook_to], enemy)
    move = FIRST_RANK_MOVE[king, np.where(positions.chess960[row], rook, king_to)]
    return row[legal], move[legal]


def _attacked(where: Bitboards, occupied: Bitboards, enemy: Bitboards) -> NDArray[np.bool_]:
    """Whether Black, indexed [piece type, row], attacks any of the squares."""
    attackers = np.zeros_like(where)
    for piece, steps in ((PAWN, PAWN_CAPTURES), (KNIGHT, JUMPS), (KING, STRAIGHT + DIAGONAL)):
        for step in steps:
            attackers |= _shift(where, step) & enemy[piece]
    empty = ~occupied
    for piece, lines in ((ROOK, STRAIGHT), (BISHOP, DIAGONAL)):
        for step in lines:
            ray = where
            for _ in range(6):
                ray = ray | _shift(ray, step) & empty
            attackers |= _shift(ray, step) & (enemy[piece] | enemy[QUEEN])
    return attackers.astype(bool)


def _shift(boards: Bitboards, step: tuple[int, int]) -> Bitboards:
    files, ranks = step
    staying = sum(0x0101010101010101 << file for file in range(8) if 0 <= file + files < 8)
    boards, by = boards & np.uint64(staying), files + 8 * ranks
    return boards << np.uint64(by) if by > 0 else boards >> np.uint64(-by)
