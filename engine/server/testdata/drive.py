"""Drive the engine named on the command line with python-chess, which checks all it says."""

import logging
import sys

import chess
import chess.engine
from chess.engine import Limit, Mate


class Complaints(logging.Handler):
    """python-chess only logs a line that it cannot parse, or an illegal move in a PV."""

    def __init__(self):
        super().__init__(logging.WARNING)
        self.messages = []

    def emit(self, record):
        self.messages.append(record.getMessage())


def analyse(engine):
    lines = engine.analyse(chess.Board(), Limit(depth=6), multipv=3)
    assert [(line["multipv"], line["depth"]) for line in lines] == [(1, 6), (2, 6), (3, 6)]
    assert len({line["pv"][0] for line in lines}) == 3

    smothered = chess.Board("r6k/6pp/8/6N1/2Q5/8/8/6K1 w - - 0 1")
    assert engine.analyse(smothered, Limit(mate=4))["score"].white() == Mate(4)

    only = chess.Move.from_uci("g2g4")
    assert engine.play(chess.Board(), Limit(time=0.01), root_moves=[only]).move == only

    with engine.analysis(chess.Board()) as endless:
        next(info for info in endless if info["depth"] >= 8)
        endless.stop()
        assert endless.wait().move in chess.Board().legal_moves


def play_chess960(engine):
    castled = 0
    for number in (0, 333, 700, 959):
        board = chess.Board.from_chess960_pos(number)
        while not board.is_game_over() and board.ply() < 80:
            castling = list(board.generate_castling_moves())
            move = engine.play(board, Limit(nodes=500), root_moves=castling or None).move
            castled += board.is_castling(move)
            board.push(move)
    assert castled >= 4


def ponder(engine):
    board = chess.Board()
    clock = Limit(white_clock=0.2, black_clock=0.2, white_inc=0.01, black_inc=0.01)
    for turn in range(8):
        answer = engine.play(board, clock, ponder=True, game="pondering")
        board.push(answer.move)
        hit = answer.ponder is not None and turn % 2 == 0
        board.push(answer.ponder if hit else next(iter(board.legal_moves)))


complaints = Complaints()
logging.getLogger("chess.engine").addHandler(complaints)
with chess.engine.SimpleEngine.popen_uci(sys.argv[1], timeout=60) as engine:
    engine.configure({"Hash": 2, "Move Overhead": 0})
    analyse(engine)
    play_chess960(engine)
    engine.configure({"Threads": 2})
    ponder(engine)
    engine.quit()
assert not complaints.messages, complaints.messages
