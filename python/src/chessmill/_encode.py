"""Positions and moves as a dataset stores them.

The program does the encoding, so there is one definition of it. It stays running between calls.
"""

import atexit
import os
import re
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from . import _program
from ._columns import Rows, required_flip, to_rows, viewed
from ._encoding import Encoding
from ._errors import Error
from ._moves import FLIPPED, INDEX, MOVES

if TYPE_CHECKING:
    import chess

Position: TypeAlias = "str | chess.Board"
Positions: TypeAlias = "Position | Iterable[Position]"
Moves: TypeAlias = "str | chess.Move | Iterable[str | chess.Move | None] | None"

STATE = {
    "black_to_move": np.bool_,
    "castling": np.int8,
    "chess960": np.bool_,
    "en_passant": np.int8,
    "halfmove_clock": np.int16,
    "ply": np.int32,
}
MAX_HISTORY = 32
REQUEST = 16384  # positions


class _Encoder:
    """A running `chessmill encode --batches`."""

    def __init__(self, flip: bool, history: int) -> None:
        flags = ["--batches", "--layout=packed", f"--flip={flip}", f"--history={history}"]
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [str(_program.find_program()), "encode", *flags]
        self.process: Any = subprocess.Popen(command, **pipes, **_program.APART)
        self._reader: Any = None

    def ask(self, lines: list[str], first: int) -> Iterator[pa.RecordBatch]:
        """`first` is the index of the first line among the caller's positions."""
        text = "\n".join(lines)
        if text.count("\n") >= len(lines):  # as when they are the lines of a file
            text = "\n".join(line.replace("\n", " ") for line in lines)
        try:
            self.process.stdin.write(f"{len(lines)}\n{text}\n".encode(errors="replace"))
            self.process.stdin.flush()
            self._reader = self._reader or pa.ipc.open_stream(self.process.stdout)
            left = len(lines)
            while left:
                batch = self._reader.read_next_batch()
                left -= len(batch)
                yield batch
        except (OSError, StopIteration, pa.ArrowInvalid):
            message = self.process.communicate()[1].decode(errors="replace")
            if fault := re.search(r"line (\d+) of the batch: (.*)", message):
                at = int(fault[1]) - 1
                message = f"position {first + at}, {lines[at]!r:.120}: {fault[2]}"
            raise _program.failure(self.process.returncode, message) from None

    def close(self) -> None:
        self.process.kill()
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            with suppress(OSError):
                pipe.close()
        self.process.wait()


# Encoders that no thread is using, by process, flip and history. A forked child starts its own.
_idle: dict[tuple[int, bool, int], list[_Encoder]] = {}


@atexit.register
def _close_idle() -> None:
    for (owner, *_), encoders in _idle.items():
        while owner == os.getpid() and encoders:
            encoders.pop().close()


def encode(
    positions: Positions, spec: str = "12x8x8", flip: bool = False, history: int = 0
) -> Rows:
    """Returns the rows of FENs or python-chess boards in order, as `load` would give them.

    A board's move stack gives the history, and so does "FEN moves e2e4 e7e5". One position that
    is not in a list gives a batch of one.
    """
    encoding = Encoding(str(spec), bool(flip), history)
    if not 0 <= history <= MAX_HISTORY:
        raise ValueError(f"a history of {history} positions: choose 0 to {MAX_HISTORY}")
    given: list[Any] = _listed(positions)
    lines = [p if isinstance(p, str) else _line(p, history) for p in given]
    rows = {"board": np.empty((len(lines), *encoding.shape), np.int8)}
    if history:
        rows["history"] = np.empty((len(lines), history, *encoding.shape), np.int8)
    rows |= {name: np.empty(len(lines), kind) for name, kind in STATE.items()}
    if lines:
        _fill(rows, lines, encoding)
    # Once the castling rights are gone, a FEN no longer shows the variant.
    rows["chess960"][[i for i, p in enumerate(given) if not isinstance(p, str) and p.chess960]] = 1
    return viewed(rows, encoding.flip)


def _fill(rows: Rows, lines: list[str], encoding: Encoding) -> None:
    idle = _idle.setdefault((os.getpid(), encoding.flip, encoding.history), [])
    try:
        encoder = idle.pop()
    except IndexError:
        encoder = _Encoder(encoding.flip, encoding.history)
    try:
        done = 0
        while done < len(lines):
            for batch in encoder.ask(lines[done : done + REQUEST], done):
                for name, values in to_rows(batch, list(rows), encoding, "packed").items():
                    rows[name][done : done + len(batch)] = values
                done += len(batch)
    except BaseException:
        encoder.close()  # half an answer may be on its way
        raise
    idle.append(encoder)


def _listed(items: Any) -> list[Any]:
    if hasattr(items, "columns"):
        raise TypeError("this is a whole table: give one of its columns")
    if hasattr(items, "to_pylist"):  # Arrow's items are not Python's
        return list(items.to_pylist())
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _line(board: "chess.Board", history: int) -> str:
    if getattr(board, "uci_variant", None) != "chess":
        raise TypeError(f"a position is a FEN or a chess.Board, not {board!r:.100}")
    moves = board.move_stack[-history:] if history else []
    start = board.copy(stack=history).root() if moves else board
    if start.turn ^ (len(moves) % 2) != board.turn:  # unlike other edits, that keeps the stack
        start, moves = board, []
    fen = start.fen(shredder=board.chess960)
    return f"{fen} moves {' '.join(move.uci() for move in moves)}" if moves else fen


def encode_moves(
    moves: Moves, rows: Mapping[str, Any], flip: bool | None = None
) -> NDArray[np.int16]:
    """Returns the index in `MOVES` of each row's move, as the columns `move` and `best` hold it.

    Moves are UCI text or python-chess moves, and None is -1. One row may have any number of them.
    Rows from chessmill know whether they are flipped; a plain dict needs `flip`.
    """
    try:
        indices = [-1 if move is None else INDEX[str(move)] for move in _listed(moves)]
    except KeyError as error:
        raise Error(f"{error} is not a move in UCI notation, such as e2e4 or a7a8q") from None
    return _in_view(np.array(indices, np.int16), rows, required_flip(rows, flip))


def decode_moves(
    indices: ArrayLike, rows: Mapping[str, Any], flip: bool | None = None
) -> list[str | None]:
    """Returns the real move that each row's index stands for, in UCI notation, or None for -1.

    Rows from chessmill know whether they are flipped; a plain dict needs `flip`.
    """
    flip = required_flip(rows, flip)
    numbers = np.asarray(indices).reshape(-1)
    if len(numbers) and not -1 <= numbers.min() <= numbers.max() < len(MOVES):
        raise Error(f"the index of a move is from 0 to {len(MOVES) - 1}, or -1 for none")
    return [MOVES[i] if i >= 0 else None for i in _in_view(numbers, rows, flip).tolist()]


def _in_view(indices: NDArray[Any], rows: Mapping[str, Any], flip: bool) -> NDArray[np.int16]:
    black = np.asarray(rows["black_to_move"]).reshape(-1)
    if len(black) not in (1, len(indices)):
        raise ValueError(f"there are {len(indices)} moves for {len(black)} rows")
    if not len(indices):
        return np.zeros(0, np.int16)
    return np.where(black & flip & (indices >= 0), FLIPPED[indices], indices).astype(np.int16)
