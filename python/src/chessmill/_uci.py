"""The engine's side of the Universal Chess Interface."""

import operator
import queue
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import pairwise, takewhile
from typing import Any

import chess

from ._engine import LARGEST_CENTIPAWNS, Engine
from ._policy import Policy
from ._search import MATE, Limits, Search

NUMBERS = {"depth", "nodes", "mate", "movetime", "wtime", "btime", "winc", "binc", "movestogo"}
OVERHEAD = 0.03  # seconds of the clock that are left to the pipes
MOVES_TO_GO = 30
MAX_ELO = 5000


class Session:
    """Obeys commands in order on the calling thread, while another listens for `stop`."""

    def __init__(
        self,
        player: Engine | Policy,
        send: Callable[[str], None],
        call: Callable[..., Any] = operator.call,
    ) -> None:
        """Whatever runs the player's function goes through `call`."""
        self._player, self._send_line, self._call = player, send, call
        self._elo = player.elo if isinstance(player, Policy) else 0
        self._sending = threading.Lock()
        # A command's words, its time of arrival, and the event that stops it.
        self._commands: queue.SimpleQueue[tuple[list[str], float, threading.Event]]
        self._commands = queue.SimpleQueue()
        self._searching = False
        self._board: chess.Board | None = chess.Board()
        self._chess960 = self._warm = False

    def run(self, lines: Iterable[bytes]) -> None:
        threading.Thread(target=self._listen, args=[lines], daemon=True).start()
        while True:
            (command, *words), arrived, stop = self._commands.get()
            match command:
                case "quit":
                    return
                case "uci":
                    self._send(f"id name {' '.join(self._player.name.split())}")
                    self._send("option name UCI_Chess960 type check default false")
                    if self._elo:
                        limits = f"default {self._elo} min 1 max {MAX_ELO}"
                        self._send(f"option name UCI_Elo type spin {limits}")
                    self._send("uciok")
                case "isready":
                    self._warm_up()
                    self._send("readyok")
                case "setoption" if "uci_chess960" in map(str.lower, words):
                    self._chess960 = words[-1].lower() == "true"
                case "setoption" if "uci_elo" in map(str.lower, words) and words[-1].isdecimal():
                    self._elo = min(max(int(words[-1]), 1), MAX_ELO)
                case "position":
                    self._set_position(words)
                case "go":
                    self._go(words, arrived, stop)

    def _listen(self, lines: Iterable[bytes]) -> None:
        stop, endless = threading.Event(), False  # of the searches since the last `stop`
        with suppress(OSError, EOFError):
            for line in lines:
                words = line.decode("utf-8-sig", "replace").split()
                if words[:1] in (["stop"], ["quit"]):
                    stop.set()
                    stop, endless = threading.Event(), False
                if words[:1] == ["isready"] and self._searching:
                    self._send("readyok")
                elif words:
                    self._commands.put((words, time.monotonic(), stop))
                    endless |= words[0] == "go" and ("infinite" in words or not NUMBERS & {*words})
        if endless:  # nobody is left to say stop
            stop.set()
        self._commands.put((["quit"], 0, stop))

    def _send(self, line: str) -> None:
        with self._sending:
            self._send_line(line)

    def _warm_up(self) -> None:
        """A model's first call is slow, so it is made before any clock runs."""
        if self._warm:
            return
        if isinstance(self._player, Policy):
            self._call(self._player._choose, chess.Board(), self._elo)
        else:
            self._call(self._player._centipawns, [chess.Board(), chess.Board()])
        self._warm = True

    def _set_position(self, words: list[str]) -> None:
        start = list(takewhile("moves".__ne__, words))
        try:
            fen = chess.STARTING_FEN if start == ["startpos"] else " ".join(start[1:])
            board = chess.Board(fen, chess960=self._chess960)
            board.chess960 |= board.has_chess960_castling_rights()
            board.castling_rights = board.clean_castling_rights()
            if board.status() & ~chess.STATUS_INVALID_EP_SQUARE & ~chess.STATUS_IMPOSSIBLE_CHECK:
                raise ValueError(f"impossible position: {fen}")
            for move in words[len(start) + 1 :]:
                if not board.push_uci(move):
                    raise ValueError("a null move cannot be played")
            self._board = board
        except ValueError as error:
            self._board = None  # a move for the previous position would be worse than none
            self._send(f"info string {error}")

    def _go(self, words: list[str], arrived: float, stop: threading.Event) -> None:
        board, best = self._board, "0000"
        self._searching = True
        if board is not None and not any(board.legal_moves):
            self._send(f"info depth 0 score {'mate 0' if board.is_check() else 'cp 0'}")
        elif board is not None and isinstance(self._player, Policy):
            among = _limits(words, board, arrived).moves
            best = self._call(self._player._choose, board, self._elo, among)
            self._send(f"info depth 1 nodes 1 pv {best}")
        elif board is not None and isinstance(self._player, Engine):
            centipawns = partial(self._call, self._player._centipawns)
            search = Search(centipawns, _limits(words, board, arrived), stop.is_set)
            for depth, score, line in search.deepen(board):
                milliseconds = round(1000 * (time.monotonic() - arrived))
                self._send(
                    f"info depth {depth} score {_score(score)} nodes {search.nodes}"
                    f" time {milliseconds} pv {' '.join(move.uci() for move in line)}"
                )
                best = line[0].uci()
        if "infinite" in words:
            stop.wait()
        self._searching = False
        self._send(f"bestmove {best}")


def _limits(words: list[str], board: chess.Board, began: float) -> Limits:
    given = {}
    for name, value in pairwise(words):
        if name in NUMBERS:
            with suppress(ValueError):
                given[name] = int(value)
    limits = Limits(moves=[move for move in board.legal_moves if move.uci() in words])
    limits.nodes = given.get("nodes", limits.nodes)
    limits.depth = given.get("depth", 2 * given["mate"] if "mate" in given else limits.depth)
    if "movetime" in given:
        limits.deadline = began + given["movetime"] / 1000
    side = "w" if board.turn else "b"
    if f"{side}time" in given:
        left = given[f"{side}time"] / 1000 - OVERHEAD
        share = left / max(given.get("movestogo", MOVES_TO_GO), 1)
        share += 0.75 * given.get(f"{side}inc", 0) / 1000
        limits.deadline = min(limits.deadline, began + min(share, left / 2))
    return limits


def _score(score: float) -> str:
    if abs(score) <= LARGEST_CENTIPAWNS:
        return f"cp {round(score)}"
    moves = (MATE - round(abs(score)) + 1) // 2
    return f"mate {moves if score > 0 else -moves}"
