"""An alpha-beta search that scores all the moves of a position in one batch."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import chess

from ._encode import MAX_HISTORY

MATE = 32000  # less the half-moves from the root
MAX_DEPTH = 64
MAX_REMEMBERED = 20_000  # positions whose moves' scores are kept for the next iteration

Line = tuple[chess.Move, ...]


@dataclass
class Limits:
    depth: int = MAX_DEPTH
    nodes: float = math.inf
    deadline: float = math.inf  # by time.monotonic()
    moves: list[chess.Move] = field(default_factory=list)  # to choose among; empty for all


class _StoppedError(Exception):
    pass


class Search:
    """`nodes` counts the positions that were scored, by the function or by the rules."""

    def __init__(
        self,
        centipawns: Callable[[Sequence[chess.Board]], list[float]],
        limits: Limits,
        stopped: Callable[[], bool],
    ) -> None:
        self._centipawns, self._limits, self._stopped = centipawns, limits, stopped
        self._scores: dict[Line, dict[chess.Move, float]] = {}
        self._batch_seconds = 0.0
        self._leading: tuple[float, Line] | None = None  # at the root, so far
        self.nodes = 0

    def deepen(self, board: chess.Board) -> Iterator[tuple[int, float, Line]]:
        """Yields the depth, score and line of each iteration. The board must have a move.

        The first is never cut short. Its score is the function's own, of the board itself.
        """
        moves = self._limits.moves or list(board.legal_moves)
        scores, (own,) = self._score_moves(board, moves, 0, also=[board.copy(stack=MAX_HISTORY)])
        self._scores[()] = scores
        best = max(scores, key=scores.__getitem__)
        yield 1, own, (best,)
        for depth in range(2, min(self._limits.depth, MAX_DEPTH) + 1):
            self._leading = None
            try:
                score, line = self._negamax(board.copy(), (), depth, -math.inf, math.inf)
            except _StoppedError:
                if self._leading:  # the last iteration's move, or one that has beaten it
                    yield depth, *self._leading
                return
            yield depth, score, line
            if MATE - abs(score) <= depth:
                return

    def _negamax(
        self, board: chess.Board, path: Line, depth: int, alpha: float, beta: float
    ) -> tuple[float, Line]:
        if self._stopped() or time.monotonic() + self._batch_seconds > self._limits.deadline:
            raise _StoppedError
        scores = self._scores.get(path)
        if scores is None:
            moves = list(board.legal_moves)
            if self.nodes + len(moves) > self._limits.nodes:
                raise _StoppedError
            scores, _ = self._score_moves(board, moves, len(path))
            if len(self._scores) < MAX_REMEMBERED:
                self._scores[path] = scores
        ordered = sorted(scores, key=scores.__getitem__, reverse=True)
        if depth == 1:
            return scores[ordered[0]], (ordered[0],)

        best: tuple[float, Line] = -math.inf, ()
        line: Line
        for move in ordered:
            board.push(move)
            score, line = _by_rule(board, len(path) + 1), ()
            if score is None:
                score, line = self._negamax(board, (*path, move), depth - 1, -beta, -alpha)
            board.pop()
            if -score > best[0]:
                best, alpha = (-score, (move, *line)), max(alpha, -score)
                if not path:
                    self._leading = best
            if alpha >= beta:
                break
        # The next iteration tries this move first. It is never at depth 1 here again.
        scores[best[1][0]] = scores[ordered[0]] + 1
        return best

    def _score_moves(
        self,
        board: chess.Board,
        moves: Sequence[chess.Move],
        ply: int,
        also: Sequence[chess.Board] = (),
    ) -> tuple[dict[chess.Move, float], list[float]]:
        """Returns the mover's score after each move, and those of further boards."""
        began = time.monotonic()
        scores, open_ = {}, {}
        for move in moves:
            board.push(move)
            if (score := _by_rule(board, ply + 1)) is None:
                open_[move] = board.copy(stack=MAX_HISTORY)
            else:
                scores[move] = -score
            board.pop()
        batch = [*open_.values(), *also]
        values = self._centipawns(batch) if batch else []
        scores |= {move: -value for move, value in zip(open_, values, strict=False)}
        self.nodes += len(moves) + len(also)
        self._batch_seconds = time.monotonic() - began
        return scores, values[len(open_) :]


def _by_rule(board: chess.Board, ply: int) -> float | None:
    """The mover's score if the game is over, or is back at an earlier position."""
    if not any(board.generate_legal_moves()):
        return ply - MATE if board.is_check() else 0
    repeats = board.halfmove_clock >= 4 and board.is_repetition(2)
    return 0 if repeats or board.halfmove_clock >= 100 or board.is_insufficient_material() else None
