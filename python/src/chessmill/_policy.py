"""A function that scores the entries of a move table: playing from it, and measuring it."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _encode, _moves, _stream
from ._columns import FILL, Rows, as_array
from ._dataset import Dataset
from ._encoding import Encoding
from ._errors import Error

if TYPE_CHECKING:
    import chess

BAND = 200  # the width of a band of ratings, as in the program's `evaluate`
MINED = 2  # in the column `source`


@dataclass(frozen=True)
class Policy:
    """A function that gives a list of python-chess boards a score for each entry of a move table.

    The scores are logits or probabilities. Illegal moves are ruled out, and a temperature of 0
    plays the likeliest. The table and view are those in which the function encodes the boards,
    or else `spec` and `flip`. In games, both sides are rated `elo`.
    """

    function: Callable[[Sequence["chess.Board"]], Any]
    temperature: float = 0
    _: KW_ONLY
    name: str = "Python"
    elo: int = 1500
    spec: str = "12x8x8"
    flip: bool = False
    batch_size: int = 1024

    def __post_init__(self) -> None:
        if not 0 <= self.temperature < math.inf:
            raise ValueError(f"temperature is {self.temperature}: give 0 or more")
        Encoding(self.spec, self.flip, 0)

    def _logits(self, boards: _encode.Boards) -> tuple[NDArray[np.float32], Rows]:
        """Returns the logits, with -inf for illegal moves, and the rows in the same encoding."""
        given, used = _encode.watch(self.function, boards)
        scores = as_array(given, np.float32)
        rows = _encode.encoded(boards, used or Encoding(self.spec, self.flip, 0), ["legal"])
        legal = rows["legal"]
        if scores.shape != legal.shape:
            raise Error(
                f"the function gave scores of shape {scores.shape}, not {legal.shape}: give a row"
                " for each board, with a score for each entry of the move table"
            )
        # Probabilities sum to less than 1 if the function has masked illegal moves with 0 or NaN.
        numbers = np.where(np.isnan(scores), 0, scores)
        if numbers.min() >= 0 and numbers.sum(axis=1).max() <= 1.01:
            scores = np.log(np.maximum(scores, np.finfo(np.float32).tiny))
        # A legal move stays above the illegal ones, even if the function rules it out.
        logits = np.where(legal, scores.clip(-1e30, 1e30), -np.inf)
        for at in np.flatnonzero(np.isnan(logits).any(axis=1)).tolist():
            raise Error(f"the function gave nan for a legal move in {boards[at].fen()}")
        return logits, rows

    def _choose(self, board: "chess.Board", elo: int, among: Sequence["chess.Move"] = ()) -> str:
        """Returns a move in UCI notation. Draws are seeded by the game, so they can be repeated."""
        ratings = {name: np.full(1, elo, np.int16) for name in _encode.RATINGS}
        logits, rows = self._logits(_encode.Boards(1, lambda _: board.copy(), ratings))
        choices = _moves.encode_moves(among, rows) if among else np.flatnonzero(rows["legal"])
        scores = logits[0, choices].astype(float)
        if self.temperature:
            game = zlib.crc32(f"{board.fen()} {board.move_stack}".encode())
            scores += self.temperature * np.random.default_rng(game).gumbel(size=len(scores))
        return str(_moves.decode_moves(choices[scores.argmax()], rows)[0])


def measure(
    policy: Policy, data: Dataset, split: str | None = None, rows: int | None = None
) -> dict[str, Any]:
    """Returns how well a policy foresees the moves of a split, as `evaluate` does for a network."""
    counts = data.manifest["rows"]
    split = split or next((name for name in ("test", "val") if counts.get(name)), "train")
    parts = [_judge(policy, boards) for boards in _played(data, split, policy.batch_size, rows)]
    if not parts:
        raise Error(f"{data.path} has no {split} rows with a move: choose another split")
    judged = _stream.concatenate(parts)
    bands = np.where(judged["elo"] > 0, judged["elo"] // BAND * BAND, -1)
    by_rating = [
        {"from": max(low, 0), "to": (low + BAND - 1) * (low >= 0)}
        | _figures(_stream.select(judged, bands == low))
        for low in np.unique(bands).tolist()
    ]
    moves = _figures(judged) | {"by_rating": by_rating}
    return {"split": split, "model": policy.name, "moves": moves}


def _played(data: Dataset, split: str, size: int, most: int | None) -> Iterator[_encode.Boards]:
    """Yields the stored rows that have a move. A board is set up only if the function takes it."""
    columns = [*_encode.columns_of(data.encoding), *_encode.RATINGS]
    left = most or math.inf
    games = cache(partial(_games_by_id, data))
    for batch in data.batches(split, size, [*columns, "legal", "move", "game_id", "source"]):
        usable = (batch["move"] != FILL["move"]) & (batch["source"] != MINED)
        rows = _stream.select(batch, usable & (usable.cumsum() <= left))
        if count := _stream.length(rows):
            yield _encode.Boards(count, partial(_replay, games, rows), rows)
        if (left := left - count) == 0:
            return


def _games_by_id(data: Dataset) -> dict[int, tuple[str, bool, str]]:
    games = data.games(["game_id", "start_fen", "chess960", "moves"]).to_pydict()
    lines = zip(games["start_fen"], games["chess960"], games["moves"], strict=True)
    return dict(zip(games["game_id"], lines, strict=True))


def _replay(games: Callable[[], dict[int, Any]], rows: Rows, i: int) -> "chess.Board":
    import chess

    start, chess960, moves = games()[int(rows["game_id"][i])]
    board = chess.Board(start, chess960=chess960)
    for move in moves.split()[: rows["ply"][i] - board.ply()]:
        board.push(chess.Move.from_uci(move))
    return board


def _judge(policy: Policy, boards: _encode.Boards) -> Rows:
    logits, rows = policy._logits(boards)
    played = _moves.encode_moves(_moves.decode_moves(boards.known["move"], boards.known), rows)
    own = np.take_along_axis(logits, played[:, None].astype(np.intp), axis=1)
    earlier = np.arange(logits.shape[1]) < played[:, None]  # of equal scores, the first is played
    top = logits.max(axis=1, keepdims=True)
    return {
        "rank": 1 + ((logits > own) | (logits == own) & earlier).sum(axis=1),
        "loss": np.log(np.exp(logits - top).sum(axis=1)) + (top - own)[:, 0],
        "choices": rows["legal"].sum(axis=1),
        "elo": boards.known["mover_elo"].astype(int),
    }


def _figures(judged: Rows) -> dict[str, Any]:
    return {
        "rows": len(judged["rank"]),
        "top1": float(np.mean(judged["rank"] == 1)),
        "top3": float(np.mean(judged["rank"] <= 3)),
        "log_loss": float(np.mean(judged["loss"], dtype=float)),
        "random": float(np.mean(1 / judged["choices"])),
    }
