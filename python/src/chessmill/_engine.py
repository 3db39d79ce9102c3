"""A scoring function with its conventions."""

import math
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ._encoding import EVAL_SCALE
from ._errors import Error

if TYPE_CHECKING:
    import chess

Score = Callable[[list["chess.Board"]], Any]

LARGEST_CENTIPAWNS = 30000


@dataclass(frozen=True)
class Engine:
    """A function that scores a list of python-chess boards, and what its numbers mean.

    By default they are the side to move's expected score from 0 to 1, like `value` in a flipped
    dataset. That is the logistic function of `eval_scale` times centipawns.
    """

    score: Score
    _: KW_ONLY
    name: str = "Python"
    unit: Literal["expected", "centipawns"] = "expected"
    view: Literal["mover", "white"] = "mover"
    eval_scale: float = EVAL_SCALE

    def __post_init__(self) -> None:
        if self.unit not in ("expected", "centipawns") or self.view not in ("mover", "white"):
            raise ValueError('unit is "expected" or "centipawns", and view "mover" or "white"')
        if not 0 < self.eval_scale < math.inf:
            raise ValueError(f"eval_scale is {self.eval_scale}: give a number above 0")
        try:
            import chess  # noqa: F401
        except ModuleNotFoundError as error:
            raise Error("an engine needs python-chess: install chessmill[chess]") from error

    def _centipawns(self, boards: Sequence["chess.Board"]) -> list[float]:
        """Scores the boards for their side to move."""
        given = self.score(list(boards))
        # tolist() takes a tensor from any device, with or without a gradient.
        scores = np.array(given.tolist() if hasattr(given, "tolist") else given, float).reshape(-1)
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


def serve(score: Score | Engine) -> None:
    """Plays as a UCI engine on standard input and output, until told to quit.

    `score` takes a list of python-chess boards, and returns the side to move's expected score
    from 0 to 1 for each. An `Engine` allows other conventions, and a name.
    """
    engine = score if isinstance(score, Engine) else Engine(score)
    from ._uci import Session  # needs python-chess

    out = sys.stdout
    # Not sys.stdin itself, whose lock the interpreter needs at its exit, while a thread reads on.
    commands = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    with redirect_stdout(sys.stderr):  # what the function prints is not UCI
        Session(engine, lambda line: print(line, file=out, flush=True)).run(commands)
