"""A scoring function with its conventions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ._columns import as_array
from ._encoding import EVAL_SCALE
from ._errors import Error

if TYPE_CHECKING:
    import chess

Score = Callable[[list["chess.Board"]], Any]
View = Literal["mover", "white"]

LARGEST_CENTIPAWNS = 30000

# Positions in which White is a queen or more ahead, and nobody is in check.
WHITE_WINS = (
    "rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR",
    "1nb1k1n1/ppp2ppp/4p3/3p4/3P4/2N2N2/PPP1PPPP/R1BQKB1R",
    "5rk1/pp3ppp/8/8/8/2N5/PPQ2PPP/R4RK1",
    "6k1/5ppp/8/8/8/8/5PPP/2RQ2K1",
)
CLEAR_LEAD = 100  # centipawns between such a position and its mirror image


def require_chess() -> None:
    try:
        import chess  # noqa: F401
    except ModuleNotFoundError as error:
        raise Error("an engine needs python-chess: install chessmill[chess]") from error


@dataclass(frozen=True)
class Engine:
    """A function that scores a list of python-chess boards, and what its numbers mean.

    By default they are expected scores from 0 to 1: the logistic function of `eval_scale` times
    centipawns. Without `view`, they are White's or the mover's as the function's scores of a few
    won positions show. If those do not tell, they are the mover's, or in `evaluate` the dataset's.
    """

    score: Score
    _: KW_ONLY
    name: str = "Python"
    unit: Literal["expected", "centipawns"] = "expected"
    view: View | None = None
    eval_scale: float = EVAL_SCALE

    def __post_init__(self) -> None:
        if self.unit not in ("expected", "centipawns") or self.view not in ("mover", "white", None):
            raise ValueError('unit is "expected" or "centipawns", and view "mover" or "white"')
        if not 0 < self.eval_scale < math.inf:
            raise ValueError(f"eval_scale is {self.eval_scale}: give a number above 0")
        require_chess()

    def _with_view(self, usual: View) -> "Engine":
        """Returns the engine with its view filled in: `usual`, unless the scores show another."""
        if self.view:
            return self
        import chess

        won = [chess.Board(f"{placement} {turn} - -") for turn in "wb" for placement in WHITE_WINS]
        lost = [board.mirror() for board in won]
        for board in lost:
            board.turn = not board.turn
        scores = np.array(replace(self, view="mover")._centipawns(won + lost))
        white_moves, black_moves = (scores[: len(won)] - scores[len(won) :]).reshape(2, -1)
        if white_moves.min() > CLEAR_LEAD and black_moves.min() > CLEAR_LEAD:
            return replace(self, view="white")
        if white_moves.min() > CLEAR_LEAD and black_moves.max() < -CLEAR_LEAD:
            return replace(self, view="mover")
        return replace(self, view=usual)

    def _centipawns(self, boards: Sequence["chess.Board"]) -> list[float]:
        """Scores the boards for their side to move."""
        scores = as_array(self.score(list(boards)), float).reshape(-1)
        if len(scores) != len(boards):
            raise Error(f"the function gave {len(scores)} scores for {len(boards)} positions")
        expected = self.unit == "expected"
        for at in np.flatnonzero(
            np.isnan(scores) | expected & ((scores < 0) | (scores > 1))
        ).tolist():
            remedy = ': give an expected score from 0 to 1, or say unit="centipawns"' * expected
            raise Error(f"the function gave {scores[at]} for {boards[at].fen()}{remedy}")
        if expected:
            with np.errstate(divide="ignore"):
                scores = (np.log(scores) - np.log1p(-scores)) / self.eval_scale
        if self.view == "white":
            scores *= [1 if board.turn else -1 for board in boards]
        return list(scores.clip(-LARGEST_CENTIPAWNS, LARGEST_CENTIPAWNS).tolist())
