"""The parts of FEN that the package needs."""

import re

import numpy as np
from numpy.typing import NDArray

from ._legal import KING, ROOK, Bitboards, Positions, squares
from ._moves import SQUARES

FILES = "abcdefgh"


def fen(position: Positions, black_to_move: bool, halfmove_clock: int, ply: int) -> str:
    """Writes the one position given. Chess960 castling rights are file letters."""
    planes = squares(position.pieces).reshape(12, 8, 8)
    letters = np.where(planes.any(axis=0), np.array([*"PNBRQKpnbrqk"])[planes.argmax(axis=0)], "1")
    placement = "/".join("".join(rank) for rank in letters[::-1])
    placement = re.sub("1+", lambda gap: str(len(gap[0])), placement)

    castling = ""
    for right, file in zip("KQkq", position.rooks.ravel(), strict=True):
        if file >= 0:
            letter = FILES[file].upper() if right.isupper() else FILES[file]
            castling += letter if position.chess960[0] else right
    target = SQUARES[position.en_passant[0]] if position.en_passant[0] >= 0 else "-"
    turn = "b" if black_to_move else "w"
    return f"{placement} {turn} {castling or '-'} {target} {halfmove_clock} {ply // 2 + 1}"


def outermost_rooks(pieces: Bitboards) -> NDArray[np.int64]:
    """The files of the rooks nearest the h- and the a-file, indexed [row, colour, wing]."""
    home = squares(pieces[:, :, ROOK] >> np.array([0, 56], np.uint64))[..., :8]
    return np.stack([7 - home[..., ::-1].argmax(axis=-1), home.argmax(axis=-1)], axis=-1)


def two_rooks(pieces: Bitboards) -> NDArray[np.bool_]:
    """Whether several rooks are at home on that side of the king, indexed [row, colour, wing]."""
    home = squares(pieces[:, :, [ROOK, KING]] >> np.array([[0], [56]], np.uint64))[..., :8]
    rooks, beyond = home[:, :, 0], home[:, :, 1].cumsum(axis=-1) > 0
    counts = [(rooks & wing).sum(axis=-1) for wing in (beyond, ~beyond)]
    return np.asarray(np.stack(counts, axis=-1) > 1)


def named_rooks(text: str) -> NDArray[np.int64]:
    """The files of the rooks that a FEN names by letter, indexed [colour, wing], or -1."""
    placement, _, castling, *_ = text.split()
    ranks = re.sub(r"\d", lambda gap: "1" * int(gap[0]), placement).split("/")
    rooks = np.full((2, 2), -1)
    for letter in castling:
        if (file := FILES.find(letter.lower())) >= 0:
            king = ranks[-1].find("K") if letter.isupper() else ranks[0].find("k")
            rooks[int(letter.islower()), int(file < king)] = file
    return rooks
