"""A Python function as a UCI engine, with python-chess and `match` at the other end."""

import math
import random
import subprocess
import sys
import zlib

import chess
import chess.engine
import pytest
from chess.engine import Cp, Limit, Mate

import chessmill
from chessmill._encoding import EVAL_SCALE
from chessmill._search import Limits, Search, _by_rule

SCRIPT = """
import math, chessmill

def score(boards):
    print("this is not UCI")
    lead = [2 * b.occupied_co[b.turn].bit_count() - b.occupied.bit_count() for b in boards]
    return [1 / (1 + math.exp(-0.00368208 * 100 * pieces)) for pieces in lead]

chessmill.serve(chessmill.Engine(score, name="Counter"))
"""


def count(boards):
    return [100 * (2 * b.occupied_co[b.turn].bit_count() - b.occupied.bit_count()) for b in boards]


@pytest.fixture(scope="module")
def engine():
    command = [sys.executable, "-c", SCRIPT]
    options = {"timeout": 120, "stderr": subprocess.DEVNULL}
    with chess.engine.SimpleEngine.popen_uci(command, **options) as engine:
        yield engine
        engine.quit()
    assert engine.returncode.result(60) == 0


def analyse(engine, fen, **limit):
    info = engine.analyse(chess.Board(fen), Limit(**limit))
    return info["score"].relative, " ".join(move.uci() for move in info.get("pv", []))


def test_depth_1_is_the_functions_own_score(engine):
    assert engine.id["name"] == "Counter"
    assert analyse(engine, "4k3/8/8/3q4/4P3/8/8/R3K3 b - -", depth=1) == (Cp(-100), "d5e4")
    assert analyse(engine, "6k1/5ppp/8/8/8/8/8/R3K3 w - -", depth=1) == (Cp(-200), "a1a8")


def test_mates_and_stalemates(engine):
    assert analyse(engine, "6k1/5ppp/8/8/8/8/8/R3K3 w - -", depth=5) == (Mate(1), "a1a8")
    assert analyse(engine, "k7/8/2K5/8/8/8/8/7R w - -", mate=2)[0] == Mate(2)
    assert analyse(engine, "k7/8/1K6/8/8/8/8/7R b - -", depth=3)[0] == Mate(-1)
    assert analyse(engine, "R5k1/5ppp/8/8/8/8/8/4K3 b - -", depth=1) == (Mate(0), "")
    assert analyse(engine, "k7/2Q5/8/8/8/8/8/4K3 b - -", depth=1) == (Cp(0), "")
    assert analyse(engine, "k7/2n5/8/8/8/8/P7/2Q1K3 w - -", depth=1)[1] != "c1c7"  # stalemate


def test_limits(engine):
    board = chess.Board()
    assert 21 < engine.analyse(board, Limit(nodes=300))["nodes"] <= 300
    assert engine.analyse(board, Limit(depth=2))["depth"] == 2
    for limit in Limit(nodes=1), Limit(time=0.05), Limit(white_clock=0.001, black_clock=9999):
        assert engine.play(board, limit).move in board.legal_moves
    only = chess.Move.from_uci("h2h4")
    assert engine.play(board, Limit(depth=2), root_moves=[only]).move == only
    with engine.analysis(board) as endless:
        next(info for info in endless if info["depth"] == 2)
        endless.stop()
        assert endless.wait().move in board.legal_moves


def test_chess960_castling(engine):
    board = chess.Board("1r2k1r1/8/8/8/8/8/8/1R2K1R1 w GBgb - 0 1", chess960=True)
    castle = chess.Move.from_uci("e8b8")
    board.push_uci("g1h1")
    assert engine.play(board, Limit(depth=1), root_moves=[castle]).move == castle


def test_bad_commands_and_the_end_of_input(python):
    commands = ["nonsense", "position fen x", "go depth 1", "position startpos moves e2e5"]
    commands += ["position fen 8/8/8/8/8/8/8/8 w - -", "position startpos", "go infinite"]
    lines = python("-c", SCRIPT, input="\r\n".join(commands)).stdout.splitlines()
    assert sum(line.startswith("info string") for line in lines) == 3
    first, second = (line.split()[1] for line in lines if line.startswith("bestmove"))
    assert first == "0000"
    assert chess.Move.from_uci(second) in chess.Board().legal_moves
    assert all(line.startswith(("info", "bestmove")) for line in lines)


def test_the_search_is_minimax():
    def noise(boards):
        return [zlib.crc32(board.epd().encode()) % 2001 - 1000 for board in boards]

    def minimax(board, depth, ply):
        if ply and (score := _by_rule(board, ply)) is not None:
            return score
        if depth == 0:
            return noise([board])[0]
        best = -math.inf
        for move in board.legal_moves:
            board.push(move)
            best = max(best, -minimax(board, depth - 1, ply + 1))
            board.pop()
        return best

    chance, board = random.Random(1), chess.Board("8/1pk5/8/8/8/8/P1K4P/8 w - - 0 1")
    for _ in range(4):
        board.push(chance.choice(list(board.legal_moves)))
        found = [score for _, score, _ in Search(noise, Limits(depth=4), bool).deepen(board)]
        assert found == [minimax(board, depth, 0) for depth in (0, 2, 3, 4)]


def test_conventions(root):
    assert f"DefaultEvalScale = {EVAL_SCALE}" in "".join(
        path.read_text() for path in (root / "model").glob("*.go")
    )
    black = [chess.Board("4k3/8/8/8/8/8/4P3/4K3 b - -")]

    def centipawns(scores, **conventions):
        return chessmill.Engine(lambda _: scores, **conventions)._centipawns(black)[0]

    assert centipawns([[0.75]]) == pytest.approx(math.log(3) / EVAL_SCALE)
    assert centipawns([0.75], view="white", eval_scale=0.01) == pytest.approx(-100 * math.log(3))
    assert (centipawns([0]), centipawns([1e9], unit="centipawns")) == (-30000, 30000)
    for scores, message in ([-0.5], "from 0 to 1"), ([math.nan], "nan for 4k3"), ([], "0 scores"):
        with pytest.raises(chessmill.Error, match=message):
            centipawns(scores)


@pytest.mark.usefixtures("go")
def test_match_plays_a_function_of_this_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counter = chessmill.Engine(count, name="Counter", unit="centipawns")
    giver = chessmill.Engine(lambda boards: [-score for score in count(boards)], unit="centipawns")
    result = chessmill.match(counter, giver, games=2, nodes=1, workers=2)
    assert result["players"] == ["Counter", "Python"]
    assert (result["games"], result["losses"], result["faults"]) == (2, 0, [0, 0])

    with pytest.raises(ZeroDivisionError):
        chessmill.match(lambda _: 1 / 0, "material", games=2, out="failed.pgn")


@pytest.mark.parametrize("usual", ["mover", "white"])
def test_the_view_is_the_one_given_or_shown_or_usual(usual):
    def for_white(boards):
        return [s if b.turn else -s for s, b in zip(count(boards), boards, strict=True)]

    def view(score, **given):
        return chessmill.Engine(score, unit="centipawns", **given)._with_view(usual).view

    assert (view(count), view(for_white)) == ("mover", "white")
    assert view(count, view="white") == "white"
    assert view(lambda boards: [zlib.crc32(b.epd().encode()) % 999 for b in boards]) == usual


@pytest.mark.parametrize("flags", ["", "--flip", "--history 2", "--flip --history 2"])
def test_a_checkpoint_scores_the_same_through_python(build, tmp_path, flags):
    """Any wrong plane, sign or scale on the way there and back would part the two."""
    torch = pytest.importorskip("torch")
    from chessmill.torch import Network

    data = chessmill.Dataset(build(flags))
    features = ["board", "state", *["history"] * ("history" in flags)]
    # Random weights show no view of their own, and depend on every input.
    torch.manual_seed(1)
    net = Network("12x8x8", data.encoding.flip, data.encoding.history, layers=[], features=features)
    torch.nn.init.normal_(net.layers[0].weight, std=0.2)
    net.save(checkpoint := tmp_path / "net.safetensors")

    direct, served = (
        chessmill.evaluate(data, split="train", rows=30, threads=1, **subject)["target"]["network"]
        for subject in (
            {"model": checkpoint},
            {"engine": lambda boards: net(net.inputs(data.encode(boards)))},
        )
    )
    assert served == pytest.approx(direct, rel=0.002)


def test_a_network_of_the_movers_view_scores_the_same_on_an_unflipped_dataset(build, tmp_path):
    pytest.importorskip("torch")
    from chessmill.torch import Network

    data = chessmill.Dataset(build())
    best = chessmill.train(data, out=tmp_path / "run", layers=8, epochs=3, lr=0.01)["best"]
    net = Network.load(best)
    assert net.encoding.flip
    direct, served = (
        chessmill.evaluate(data, split="train", rows=30, threads=1, **subject)["results"]
        for subject in ({"model": best}, {"engine": lambda b: net(net.inputs(data.encode(b)))})
    )
    assert direct["network"] < 0.95 * direct["constant"]
    assert served["network"] == pytest.approx(direct["network"], rel=0.005)
