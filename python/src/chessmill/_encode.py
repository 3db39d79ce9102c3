"""Positions as a dataset stores them.

The program does the encoding, so there is one definition of it. It stays running between calls.
"""

import atexit
import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa

from . import _program
from ._columns import FILL, Rows, encoding_of, listed, to_rows, viewed
from ._encoding import Encoding
from ._errors import Error

if TYPE_CHECKING:
    import chess

Position: TypeAlias = "str | chess.Board"
Positions: TypeAlias = "Position | Iterable[Position]"

STATE = {
    "black_to_move": np.bool_,
    "castling": np.int8,
    "chess960": np.bool_,
    "en_passant": np.int8,
    "halfmove_clock": np.int16,
    "ply": np.int32,
}
RATINGS = ("mover_elo", "opponent_elo")
EXTRAS = ("legal", "fen", *RATINGS)
MAX_HISTORY = 32
REQUEST = 16384  # positions


class _Encoder:
    """A running `chessmill encode --batches`."""

    def __init__(self, flags: Sequence[str]) -> None:
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [str(_program.find_program()), "encode", "--batches", "--layout=packed", *flags]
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


# Encoders that no thread is using, by process and flags. A forked child starts its own.
_idle: dict[tuple[int, tuple[str, ...]], list[_Encoder]] = {}


@atexit.register
def _close_idle() -> None:
    for (owner, _), encoders in _idle.items():
        while owner == os.getpid() and encoders:
            encoders.pop().close()


@dataclass(eq=False)
class Boards(Sequence["chess.Board"]):
    """What a `Policy`'s function is given: boards that are set up only when one is taken.

    `encode` takes their ratings from `known`, and the whole rows if those have its encoding.
    """

    size: int
    set_up: Callable[[int], "chess.Board"]
    known: Rows

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            raise TypeError(f"these are boards: their rows are data.encode(boards)[{index!r}]")
        chosen = range(self.size)[index]
        return list(map(self.set_up, chosen)) if isinstance(chosen, range) else self.set_up(chosen)


_latest = threading.local()


def watch(function: Callable[[Boards], Any], boards: Boards) -> tuple[Any, Encoding | None]:
    """Calls a function. Returns its result, and the encoding of its last call of `encode`."""
    _latest.encoding = None
    return function(boards), _latest.encoding


def columns_of(encoding: Encoding) -> list[str]:
    """The columns that `encode` always gives."""
    return ["board", *["history"][: encoding.history], *STATE]


def encode(
    positions: Positions,
    spec: str = "12x8x8",
    flip: bool = False,
    history: int = 0,
    columns: Sequence[str] = (),
) -> Rows:
    """Returns the rows of FENs or python-chess boards in order, as `load` would give them.

    A board's move stack gives the history, and so does "FEN moves e2e4 e7e5". One position that
    is not in a list gives a batch of one. `columns` adds any of `legal`, `fen`, `mover_elo` and
    `opponent_elo`; only the boards of a `Policy` have ratings.
    """
    if not 0 <= history <= MAX_HISTORY:
        raise ValueError(f"a history of {history} positions: choose 0 to {MAX_HISTORY}")
    _latest.encoding = Encoding(str(spec), bool(flip), history)
    return encoded(positions, _latest.encoding, listed(columns))


def encoded(positions: Positions, encoding: Encoding, columns: Sequence[str]) -> Rows:
    names = list(dict.fromkeys([*columns_of(encoding), *columns]))
    for name in set(names) - {*columns_of(encoding), *EXTRAS}:
        raise Error(f"encode has no column {name!r}: it can add {', '.join(EXTRAS)}")
    known = positions.known if isinstance(positions, Boards) else {}
    if encoding_of(known) == encoding and known.keys() >= set(names):
        return viewed({name: known[name].copy() for name in names}, encoding)

    given: list[Any] = listed(positions)
    lines = [p if isinstance(p, str) else _line(p, encoding) for p in given]
    kind = np.uint8 if encoding.published else np.int8
    forms: dict[str, tuple[Any, tuple[int, ...]]] = {
        "board": (kind, encoding.shape),
        "history": (kind, (encoding.history, *encoding.shape)),
        "legal": (bool, (len(encoding.moves),)),
        "fen": (object, ()),
    } | {name: (dtype, ()) for name, dtype in STATE.items()}
    rows = {n: np.zeros((len(lines), *forms[n][1]), forms[n][0]) for n in names if n in forms}
    if lines:
        _fill(rows, lines, encoding)
    for name in set(names) & set(RATINGS):
        rows[name] = np.full(len(lines), known.get(name, FILL["white_elo"]), np.int16)
    # Once the castling rights are gone, a FEN no longer shows the variant.
    rows["chess960"][[i for i, p in enumerate(given) if not isinstance(p, str) and p.chess960]] = 1
    return viewed(rows, encoding)


def _fill(rows: Rows, lines: list[str], encoding: Encoding) -> None:
    flags = [f"--{name}={value}" for name, value in vars(encoding).items()]
    flags += [f"--{name}" for name in ("legal", "fen") if name in rows]
    idle = _idle.setdefault((os.getpid(), tuple(flags)), [])
    plain = [name for name in rows if name != "legal"]
    try:
        encoder = idle.pop()
    except IndexError:
        encoder = _Encoder(flags)
    try:
        done = 0
        while done < len(lines):
            for batch in encoder.ask(lines[done : done + REQUEST], done):
                for name, values in to_rows(batch, plain, encoding, "packed").items():
                    rows[name][done : done + len(batch)] = values
                if "legal" in rows:
                    row = done + batch["legal"].value_parent_indices().to_numpy()
                    rows["legal"][row, batch["legal"].flatten().to_numpy()] = True
                done += len(batch)
    except BaseException:
        encoder.close()  # half an answer may be on its way
        raise
    idle.append(encoder)


def _line(board: "chess.Board", encoding: Encoding) -> str:
    if getattr(board, "uci_variant", None) != "chess":
        raise TypeError(f"a position is a FEN or a chess.Board, not {board!r:.100}")
    # Leela's planes of repetitions look through the whole game.
    history = {"leela": len(board.move_stack), "maia3": 7}.get(encoding.spec, encoding.history)
    moves = board.move_stack[-history:] if history else []
    start = board.copy(stack=history).root() if moves else board
    if start.turn ^ (len(moves) % 2) != board.turn:  # unlike other edits, that keeps the stack
        start, moves = board, []
    fen = start.fen(shredder=board.chess960, en_passant="fen")
    return f"{fen} moves {' '.join(move.uci() for move in moves)}" if moves else fen
