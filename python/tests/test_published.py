"""The inputs of published models, against answers that those projects' own code made."""

import json
import subprocess

import chess
import chess.pgn
import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import chessmill

# Each spec's name in the answers.
SPECS = {"leela": "leela", "maia2": "maia2", "maia3": "maia3", "tokens": "searchless"}
each_spec = pytest.mark.parametrize("spec", SPECS)


@pytest.fixture(scope="module")
def answers(shared):
    lines = (shared / "encodings" / "positions.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def tensor(case, spec):
    answer = case[SPECS[spec]]
    if spec == "tokens":
        return np.array(answer["tokens"])
    words = np.array([int(word, 16) for word in answer["planes"].split()], "<u8")
    planes = np.unpackbits(words.view(np.uint8), bitorder="little").reshape(-1, 8, 8)
    if spec == "leela":
        return np.concatenate([planes, np.multiply.outer(answer["scalars"], np.ones((8, 8)))])
    return planes.reshape(96, 64).T if spec == "maia3" else planes


def board_of(case):
    board = chess.Board(case["start"], chess960=case["chess960"])
    for move in case["moves"].split():
        board.push_uci(move)
    return board


def check(rows, i, case, spec):
    assert_array_equal(rows["board"][i], tensor(case, spec), case["what"])
    indices = case[SPECS[spec]]["legal"]
    assert np.flatnonzero(rows["legal"][i]).tolist() == sorted(indices), case["what"]


@each_spec
def test_encode_meets_every_answer(go, answers, spec):
    cases = [case for case in answers if SPECS[spec] in case]
    lines = [f"{case['start']} moves {case['moves']}" for case in cases]
    for positions in (lines, map(board_of, cases)):
        rows = chessmill.encode(positions, spec=spec, columns=["legal"])
        for i, case in enumerate(cases):
            check(rows, i, case, spec)
            row = rows.copy()
            row.update({name: column[i] for name, column in rows.items()})
            indices = case[SPECS[spec]]["legal"]
            assert chessmill.encode_moves(case["legal"], row).tolist() == indices
            assert chessmill.decode_moves(indices, row) == case["legal"]


@each_spec
@pytest.mark.parametrize("file_format", ["arrow", "parquet"])
def test_a_dataset_meets_every_answer(go, shared, answers, tmp_path, spec, file_format):
    cases = [case for case in answers if SPECS[spec] in case]
    with (tmp_path / "games.pgn").open("w") as file:
        for number, case in enumerate(cases):
            board = board_of(case)
            if case["legal"]:
                board.push_uci(case["legal"][-1])
            game = chess.pgn.Game.from_board(board)
            result = board.result() if board.is_checkmate() else "1/2-1/2"
            game.headers.update(White=str(number), FEN=case["start"], Result=result)
            print(game, end="\n\n", file=file)
    # By way of another spec's dataset, which must lose nothing.
    other = "leela" if spec == "tokens" else "tokens"
    first = chessmill.build(tmp_path / "games.pgn", tmp_path / "first", spec=other, val=0, test=0)
    data = chessmill.build(first, tmp_path / "second", spec=spec, format=file_format)

    table = (shared / "encodings" / f"moves-{SPECS[spec]}.txt").read_text()
    assert (data.path / "moves.txt").read_text() == table
    assert list(data.moves) == table.split()
    games = data.games(["white", "game_id"]).to_pydict()
    ids = dict(zip(games["white"], games["game_id"], strict=True))
    rows = data.load(columns=[*data.columns, "legal", "fen"])
    for number, case in enumerate(cases):
        here = (rows["game_id"] == ids[str(number)]) & (rows["ply"] == board_of(case).ply())
        (i,) = np.flatnonzero(here)
        check(rows, i, case, spec)
        assert chess.Board(rows["fen"][i], chess960=case["chess960"]).fen() == board_of(case).fen()
        assert rows["move"][i] == [-1, *case[SPECS[spec]]["legal"]][-1]
    assert_array_equal(data.legal_moves(rows), rows["legal"])
    assert data.fen(rows, 7) == rows["fen"][7]


@each_spec
def test_the_stream_holds_dense_tensors_in_the_order_of_a_game(go, spec):
    moves = ["e2e4", "g8f6", "g1f3", "f6g8", "f3g1", "g8f6"]
    board = chess.Board()
    text = board.variation_san(map(chess.Move.from_uci, moves)) + " *"
    done = subprocess.run(
        [*go.command, "encode", "--spec", spec], input=text.encode(), stdout=subprocess.PIPE
    )
    boards = pa.ipc.open_stream(done.stdout).read_all()["board"].combine_chunks()
    lines = [f"startpos moves {' '.join(moves[:n])}" for n in range(len(moves) + 1)]
    assert_array_equal(
        boards.to_numpy_ndarray(), chessmill.encode(lines, spec)["board"], strict=True
    )


@each_spec
def test_labels_use_the_specs_table_and_keep_the_tensors(build, tmp_path, spec):
    options = {"nodes": 50, "multipv": 3, "all": True}
    usual = chessmill.label(build("--flip --max-games 8"), tmp_path / "usual", **options)
    source = build(f"--spec {spec} --max-games 8")
    data = chessmill.label(source, tmp_path / "own", **options)
    back = chessmill.build(data, tmp_path / "back", spec="12x8x8", flip=True, buckets=3)
    there = chessmill.build(usual, tmp_path / "there", spec=spec)

    rows, expected = data.load(), usual.load()
    assert_array_equal(rows["board"], chessmill.load(source)["board"])
    assert data.decode_moves(rows["best"], rows) == usual.decode_moves(expected["best"], expected)
    for name in ("board", "move", "best", "line_moves", "line_evals"):
        assert_array_equal(back.load()[name], expected[name], name)
        assert_array_equal(there.load()[name], rows[name], name)


@each_spec
def test_the_commands_take_such_a_dataset(go, build, tmp_path, spec):
    data, flipped = build(f"--spec {spec}"), build("--flip")
    assert json.loads(go("inspect", data, "--verify", "--json").stdout)["spec"] == spec
    assert json.loads(go("audit", data, "--json").stdout)["impossible_rows"] == 0
    runs = [
        chessmill.train(d, epochs=1, layers=8, out=tmp_path / d.parent.name)
        for d in (data, flipped)
    ]
    assert runs[0]["val_loss"] == runs[1]["val_loss"]
    texts = [go("convert", d, "--to", "epd", "--out", "-").stdout for d in (data, flipped)]
    assert texts[0] == texts[1] != ""


def test_a_view_or_counter_that_a_spec_lacks_is_refused(go, pgn, tmp_path):
    for flags in (
        {"spec": "tokens", "flip": True},
        {"spec": "leela", "flip": False},
        {"spec": "maia3", "history": 2},
    ):
        with pytest.raises(chessmill.Error, match="a view and a history of its own"):
            chessmill.build(pgn, tmp_path / "shards", **flags)
    with pytest.raises(chessmill.Error, match=r"position 1.*counters up to 999"):
        chessmill.encode(["startpos", "4k3/8/8/8/8/8/8/R3K3 w - - 0 1000"], "tokens")
    assert (
        chessmill.encode("4k3/8/8/8/8/8/8/R3K3 w - - 140 200", "leela")["board"][0, 109, 3, 3]
        == 140
    )
