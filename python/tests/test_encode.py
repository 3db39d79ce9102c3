"""`encode` against the datasets that build-dataset writes, and against python-chess."""

import multiprocessing
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor

import chess
import numpy as np
import pyarrow as pa
import pytest

import chessmill
import judge
from chessmill._columns import column_names, to_rows

FORMS = ["", "--flip --history 3 --layout packed", "--spec 384 --flip --history 1 --layout sparse"]
SHUFFLED = chess.Board("1r2k1r1/8/8/8/8/8/8/1R2K1R1 b GBgb - 0 1", chess960=True)
AFTER_E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1"

pytestmark = pytest.mark.usefixtures("go")


def assert_equal(rows, expected):
    for name, column in rows.items():
        np.testing.assert_array_equal(column, expected[name], name, strict=True)


def stream(go, *flags, text):
    done = subprocess.run([*go.command, "encode", *flags], input=text.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr
    return pa.ipc.open_stream(done.stdout).read_all()


def boards_of(data, rows):
    """python-chess's board of each row, with the game's moves on its stack."""
    games, boards = {game["game_id"]: game for game in data.games().to_pylist()}, []
    for game_id, ply in zip(rows["game_id"], rows["ply"], strict=True):
        game = games[game_id]
        boards.append(board := chess.Board(game["start_fen"], chess960=game["chess960"]))
        for move in game["moves"].split()[: ply - board.ply()]:
            board.push(chess.Move.from_uci(move))
    return boards


@pytest.mark.parametrize("form", FORMS)
def test_boards_and_moves_give_a_datasets_rows(build, form):
    data = chessmill.Dataset(build(form))
    stored = data.load(limit=600)
    boards = boards_of(data, stored)
    rows = data.encode(boards)
    assert {"board", "castling", "en_passant", "ply"} < rows.keys()
    assert ("history" in rows) == ("history" in stored)
    assert rows["chess960"].any()
    assert_equal(rows, stored)

    moves = data.decode_moves(stored["move"], rows)
    assert None in moves
    assert all(b.parse_uci(m).uci() == m for b, m in zip(boards, moves, strict=True) if m)
    assert_equal({"move": data.encode_moves(moves, rows)}, stored)
    for board in [SHUFFLED, *(board for board in boards[:50] if not board.chess960)]:
        row = data.encode(board)
        legal = np.flatnonzero(data.legal_moves(row))
        assert sorted(data.encode_moves(board.legal_moves, row)) == legal.tolist()


@pytest.mark.parametrize("form", FORMS)
def test_the_command_gives_games_in_order_with_repeats(go, build, pgn, form):
    data = chessmill.Dataset(build(form))
    table = stream(go, *form.split(), text=pgn.read_text())
    batch = table.combine_chunks().to_batches()[0]
    rows = to_rows(batch, column_names(table.column_names), data.encoding, data.manifest["layout"])
    assert {"board", "value", "eval", "move"} < rows.keys()

    stored, first = data.load(), {}
    starts = np.flatnonzero(np.r_[True, rows["move"][:-1] < 0])  # a last position has no move
    entries = sorted(data.games().to_pylist(), key=lambda game: game["line"])
    for game, start in zip(entries[:20], starts, strict=False):
        first[game["game_id"]] = start - rows["ply"][start]
    assert len(starts) == judge.read_games(pgn)[1]
    chosen = np.flatnonzero(np.isin(stored["game_id"], list(first)))
    places = [first[stored["game_id"][i]] + stored["ply"][i] for i in chosen]
    assert len(places) > 300
    assert_equal({k: v[places] for k, v in rows.items()}, {k: v[chosen] for k, v in stored.items()})


def test_fens_keep_their_order_across_requests(go):
    fens = [f"4k3/8/8/8/8/8/4P3/4K3 b - - 0 {n // 2 + 1}" for n in range(20_000)]
    plies = [n // 2 * 2 + 1 for n in range(20_000)]
    assert chessmill.encode(fens)["ply"].tolist() == plies
    assert stream(go, "--layout=packed", text="\n".join(fens))["ply"].to_pylist() == plies
    with pytest.raises(chessmill.Error, match=r"position 20000, 'x y': bad FEN"):
        chessmill.encode([*fens, "x y"])


def test_every_way_to_give_positions():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    expected = chessmill.encode([AFTER_E4], flip=True)
    assert expected["board"][0, 6, 4, 4] == 1  # the opponent's pawn, seen from Black's side
    assert expected["en_passant"].tolist() == [-1]  # no pawn can take it
    kinds = [iter, np.array, pa.array, pandas.Series, polars.Series]
    singles = [AFTER_E4, f"{AFTER_E4}\r\n", chess.Board(AFTER_E4), "startpos moves e2e4"]
    for positions in [*singles, *(kind([AFTER_E4]) for kind in kinds)]:
        assert_equal(chessmill.encode(positions, flip=True), expected)
    assert chessmill.encode([], "384", history=2)["history"].shape == (0, 2, 384)


def test_bad_input_is_named_and_does_no_lasting_harm():
    for bad in ["", "8/8/8/8/8/8/8/8 w - -", f"{AFTER_E4}\n{AFTER_E4}", "startpos moves e2e5"]:
        with pytest.raises(chessmill.Error, match="position 1, "):
            chessmill.encode([AFTER_E4, bad, AFTER_E4])
        assert chessmill.encode(AFTER_E4)["ply"].tolist() == [1]
    with pytest.raises(TypeError, match="not None"):
        chessmill.encode([None])
    with pytest.raises(ValueError, match="0 to 32"):
        chessmill.encode(AFTER_E4, history=33)
    rows = chessmill.encode([AFTER_E4] * 2)
    with pytest.raises(chessmill.Error, match="'Nf6' is not a move"):
        chessmill.encode_moves(["Nf6", "e7e5"], rows)
    with pytest.raises(chessmill.Error, match="from 0 to 1967"):
        chessmill.decode_moves([0, -2], rows)
    with pytest.raises(ValueError, match="3 moves for 2 rows"):
        chessmill.decode_moves([0, 1, 2], rows)


@pytest.mark.parametrize("flip", [False, True])
def test_moves_are_in_the_view_of_their_rows(build, flip):
    rows = chessmill.encode(AFTER_E4, flip=flip)
    index = chessmill.MOVES.index("e2e4" if flip else "e7e5")
    for kept in rows, rows.copy(), pickle.loads(pickle.dumps(rows)):
        assert chessmill.decode_moves(index, kept) == ["e7e5"]
        assert chessmill.encode_moves("e7e5", kept).tolist() == [index]
    assert chessmill.decode_moves(index, dict(rows), flip) == ["e7e5"]
    with pytest.raises(chessmill.Error, match="give flip=True or flip=False"):
        chessmill.decode_moves(index, dict(rows))
    with pytest.raises(chessmill.Error, match="give flip=True or flip=False"):
        chessmill.encode_moves("e7e5", dict(rows))

    data, other = (chessmill.Dataset(build("--flip" * f)) for f in (flip, not flip))
    for stored in data.load(), *data.batches(batch_size=999):
        moves = stored["move"]
        assert chessmill.decode_moves(moves, stored) == data.decode_moves(moves, dict(stored))
    for misuse in (
        lambda: other.fen(rows, 0),
        lambda: other.legal_moves(rows),
        lambda: other.decode_moves(index, rows),
        lambda: other.encode_moves("e7e5", rows),
    ):
        with pytest.raises(chessmill.Error, match=f"these rows have flip={flip}"):
            misuse()


def plies(number):
    fen = f"4k3/8/8/8/8/8/8/4K3 w - - 0 {number + 1}"
    return {int(chessmill.encode(fen)["ply"][0]) for _ in range(30)}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forked_workers_get_their_own_answers():
    expected = [{2 * number} for number in range(6)]
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(plies, range(6))) == expected
    with multiprocessing.get_context("fork").Pool(2) as workers:
        assert workers.map_async(plies, range(6)).get(60) == expected


def test_a_board_whose_turn_was_changed_is_taken_as_it_stands():
    board = chess.Board()
    board.push_san("e4")
    board.turn, board.ep_square = chess.WHITE, None
    assert_equal(chessmill.encode(board, history=2), chessmill.encode(board.fen(), history=2))
