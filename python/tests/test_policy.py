"""A function over the move table, as a player and as the subject of `evaluate`."""

import sys
from collections import Counter

import chess
import chess.engine
import numpy as np
import pytest

import chessmill
from chessmill import Policy

SCRIPT = """
import chessmill, numpy as np

def by_rating(boards):
    rows = chessmill.encode(boards, "leela", columns=["mover_elo"])
    scores = np.zeros((len(boards), 1858))
    scores[:, chessmill.encode_moves("e7e5" if rows["mover_elo"][0] < 2000 else "e8g8", rows)] = 1
    return scores

chessmill.serve(chessmill.Policy(by_rating))
"""


def greedy(board):
    """Takes the most valuable piece, and otherwise plays the first move in the alphabet."""
    return max(
        sorted(board.legal_moves, key=str), key=lambda m: board.piece_type_at(m.to_square) or 0
    )


def greedy_in(**encoding):
    def scores(boards):
        tables = []
        for board in boards:
            rows = chessmill.encode(board, **encoding, columns=["legal"])
            tables.append(np.where(rows["legal"][0], 0.0, 99))  # which the mask must undo
            tables[-1][chessmill.encode_moves(greedy(board), rows)] = 3
        return np.array(tables)

    return scores


@pytest.mark.parametrize("encoding", [{}, {"flip": True}, {"spec": "leela"}, {"spec": "tokens"}])
def test_evaluate_finds_the_same_figures_in_any_encoding(build, encoding):
    data = chessmill.Dataset(build("--spec maia2"))
    moves = chessmill.evaluate(data, engine=Policy(greedy_in(**encoding)), rows=150)["moves"]

    rows = data.load("test", [*data.columns, "fen", "mover_elo"])
    played = data.decode_moves(rows["move"], rows)
    hits, losses, bands = [], [], Counter()
    for i in np.flatnonzero(rows["move"] >= 0)[:150]:
        board = chess.Board(rows["fen"][i], chess960=rows["chess960"][i])
        hits.append(greedy(board).uci() == played[i])
        losses.append(np.log(board.legal_moves.count() - 1 + np.exp(3)) - 3 * hits[-1])
        bands[max(rows["mover_elo"][i], 0) // 200 * 200] += 1
    assert (moves["rows"], moves["top1"]) == (150, np.mean(hits))
    assert moves["log_loss"] == pytest.approx(np.mean(losses), 1e-5)
    assert {band["from"]: band["rows"] for band in moves["by_rating"]} == bands


def test_evaluate_hands_over_stored_rows_and_takes_probabilities(build, monkeypatch):
    data, sizes = chessmill.Dataset(build("--spec leela")), []
    monkeypatch.setattr(chessmill._encode, "_fill", None)  # nothing may be encoded anew

    def uniform(boards):
        rows = data.encode(boards, columns=["legal", "mover_elo"])
        sizes.append(len(boards))
        return rows["legal"] / rows["legal"].sum(axis=1, keepdims=True)

    moves = chessmill.evaluate(data, engine=Policy(uniform, batch_size=100))["moves"]
    rows = data.load("test", ["legal", "move"])
    choices = rows["legal"][rows["move"] >= 0].sum(axis=1)
    assert 90 < max(sizes) <= 100
    assert moves["log_loss"] == pytest.approx(np.log(choices).mean(), 1e-5)
    assert moves["top1"] < 0.2  # equal scores are no hit


def test_it_plays_a_match_and_solves_puzzles(go, tmp_path):
    policy = Policy(greedy_in(spec="leela"))
    result = chessmill.match(policy, "material", games=2, depth=1, out=tmp_path / "match.pgn")
    assert result["wins"] + result["draws"] + result["losses"] == 2
    assert "infraction" not in (tmp_path / "match.pgn").read_text()
    (tmp_path / "puzzles.csv").write_text(
        "PuzzleId,FEN,Moves,Rating\n"
        "a,3qk3/8/8/8/8/8/8/Q3K3 w - - 0 1,a1a5 d8a5,900\n"
        "b,3qk3/8/8/8/8/8/8/Q3K3 w - - 0 1,a1a5 d8e7,900\n"
    )
    assert chessmill.evaluate(tmp_path / "puzzles.csv", engine=policy)["solved"] == 1


def test_it_is_served_with_a_rating(go):
    board = chess.Board("r3k2r/4p3/8/8/8/8/8/4K3 b kq - 0 1")
    with chess.engine.SimpleEngine.popen_uci([sys.executable, "-c", SCRIPT], timeout=120) as engine:
        assert engine.play(board, chess.engine.Limit(depth=1)).move.uci() == "e7e5"
        engine.configure({"UCI_Elo": 2200})
        assert engine.play(board, chess.engine.Limit(depth=1)).move.uci() == "e8g8"


def test_a_temperature_draws_moves_by_their_chances(go):
    scores = np.full((1, len(chessmill.MOVES)), -np.inf)
    scores[0, [chessmill.MOVES.index("e2e4"), chessmill.MOVES.index("d2d4")]] = np.log([3, 1])
    policy = Policy(lambda _: scores, temperature=1)
    boards = (chess.Board(chess.STARTING_FEN[:-1] + str(number)) for number in range(1, 401))
    drawn = Counter(policy._choose(board, 1500) for board in boards)
    assert drawn.keys() == {"e2e4", "d2d4"}
    assert 270 < drawn["e2e4"] < 330


def test_scores_of_another_table_are_refused(build):
    with pytest.raises(chessmill.Error, match=r"shape \(\d+, 1858\), not \(\d+, 1968\)"):
        chessmill.evaluate(build(), engine=Policy(lambda boards: np.zeros((len(boards), 1858))))


@pytest.mark.parametrize("mask", [0, np.nan])
def test_masked_probabilities_are_not_taken_for_logits(build, mask):
    data = chessmill.Dataset(build("--max-games 2"))
    chances = np.random.default_rng(1).dirichlet(np.ones(len(data.moves)))

    def masked(boards):
        return np.where(data.encode(boards, columns=["legal"])["legal"], chances, mask)

    losses = [
        chessmill.evaluate(data, engine=Policy(function), split="train")["moves"]["log_loss"]
        for function in (masked, lambda boards: np.tile(np.log(chances), (len(boards), 1)))
    ]
    assert losses[0] == pytest.approx(losses[1], 1e-5)


def test_evaluate_names_a_flag_that_a_policy_cannot_take(build):
    policy = Policy(lambda boards: np.zeros((len(boards), len(chessmill.MOVES))))
    data = build("--max-games 2")
    assert chessmill.evaluate(data, engine=policy, rows=5, threads=None)["moves"]["rows"] == 5
    with pytest.raises(chessmill.Error, match="not threads"):
        chessmill.evaluate(data, engine=policy, threads=1)
