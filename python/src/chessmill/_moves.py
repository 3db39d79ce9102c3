"""Real moves as indices of a move table, and back."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._columns import encoding_of, listed, require, required_flip
from ._encoding import Encoding
from ._errors import Error

if TYPE_CHECKING:
    import chess

Moves: TypeAlias = "str | chess.Move | Iterable[str | chess.Move | None] | None"

MIRRORED = str.maketrans("12345678", "87654321")
PAWN, KING = 0, 5
# In Leela's table the king castles onto its rook, and a pawn's plain move promotes to a knight.
LEELA_CASTLING = {"e1g1": "e1h1", "e1c1": "e1a1"}
USUAL_CASTLING = {leela: usual for usual, leela in LEELA_CASTLING.items()}


def encode_moves(
    moves: Moves, rows: Mapping[str, Any], flip: bool | None = None
) -> NDArray[np.int16]:
    """Returns the index of each row's move, as the columns `move` and `best` hold it.

    Moves are UCI text or python-chess moves, and None is -1. One row may have any number of them.
    Rows from chessmill know their encoding; a plain dict needs `flip`, and has the table `MOVES`.
    """
    return to_indices(moves, rows, _encoding(rows, flip))


def decode_moves(
    indices: ArrayLike, rows: Mapping[str, Any], flip: bool | None = None
) -> list[str | None]:
    """Returns the real move that each row's index stands for, in UCI notation, or None for -1.

    Rows from chessmill know their encoding; a plain dict needs `flip`, and has the table `MOVES`.
    """
    return to_moves(indices, rows, _encoding(rows, flip))


def _encoding(rows: Mapping[str, Any], flip: bool | None) -> Encoding:
    known = encoding_of(rows)
    return Encoding(known.spec if known else "12x8x8", required_flip(rows, flip), 0)


def to_indices(moves: Moves, rows: Mapping[str, Any], encoding: Encoding) -> NDArray[np.int16]:
    given, index = listed(moves), _index(encoding)
    flipped, piece = _flipped(rows, encoding, len(given)), _leela_pieces(rows, encoding)
    indices = np.full(len(given), -1, np.int16)
    for i, move in enumerate(given):
        if move is None:
            continue
        name = str(move).translate(MIRRORED) if flipped[i] else str(move)
        if piece and name in LEELA_CASTLING and piece(i, name) == KING:
            name = LEELA_CASTLING[name]
        if (number := index.get(name.removesuffix("n") if piece else name)) is None:
            raise Error(f"{str(move)!r} is not a move in UCI notation, such as e2e4 or a7a8q")
        indices[i] = number
    return indices


def to_moves(indices: ArrayLike, rows: Mapping[str, Any], encoding: Encoding) -> list[str | None]:
    numbers, table = np.asarray(indices).reshape(-1), encoding.moves
    if len(numbers) and not -1 <= numbers.min() <= numbers.max() < len(table):
        raise Error(f"the index of a move is from 0 to {len(table) - 1}, or -1 for none")
    flipped, piece = _flipped(rows, encoding, len(numbers)), _leela_pieces(rows, encoding)

    def real(i: int, name: str) -> str:
        if piece and name in USUAL_CASTLING and piece(i, name) == KING:
            name = USUAL_CASTLING[name]
        elif piece and name[3:] == "8" and piece(i, name) == PAWN:
            name += "n"
        return name.translate(MIRRORED) if flipped[i] else name

    return [real(i, table[n]) if n >= 0 else None for i, n in enumerate(numbers.tolist())]


@cache
def _index(encoding: Encoding) -> dict[str, int]:
    return {move: index for index, move in enumerate(encoding.moves)}


def _flipped(rows: Mapping[str, Any], encoding: Encoding, moves: int) -> list[bool]:
    black = np.asarray(rows["black_to_move"]).reshape(-1)
    if len(black) not in (1, moves):
        raise ValueError(f"there are {moves} moves for {len(black)} rows")
    return list(np.broadcast_to(black & encoding.flip, moves).tolist())


def _leela_pieces(
    rows: Mapping[str, Any], encoding: Encoding
) -> Callable[[int, str], int | None] | None:
    """Returns a function that names the piece that moves in row i. Only Leela's table needs one.

    The function gives PAWN, KING (in standard chess only), or None for any other piece.
    """
    if encoding.spec != "leela":
        return None
    require(rows, "Leela's move table", "board", "chess960")
    boards = np.asarray(rows["board"]).reshape(-1, *encoding.shape)
    chess960 = np.asarray(rows["chess960"]).reshape(-1)

    def piece(i: int, move: str) -> int | None:
        i %= len(boards)
        on_origin = boards[i, :, int(move[1]) - 1, ord(move[0]) - ord("a")]
        return PAWN if on_origin[PAWN] else KING if on_origin[KING] and not chess960[i] else None

    return piece
