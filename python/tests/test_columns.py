"""The columns that are worked out on loading, whole games, and packed rows."""

import io
import json

import chess
import chess.pgn
import duckdb
import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal
from torch.utils.data import DataLoader

import chessmill
from chessmill.torch import ShuffledRows


@pytest.mark.parametrize("flags", ["", "--flip --layout packed", "--spec leela", "--spec tokens"])
def test_legal_moves_fens_and_ratings_are_those_of_python_chess(build, flags):
    data = chessmill.Dataset(build(flags))
    derived = ["legal", "fen", "mover_elo", "opponent_elo"]
    rows = data.load("val", [*data.columns, *derived])
    assert_array_equal(rows["fen"], chessmill.load(build("--fen"), "val")["fen"])
    for i, fen in enumerate(rows["fen"]):
        board = chess.Board(fen, chess960=rows["chess960"][i])
        row = {name: column[i] for name, column in rows.items()}
        moves = data.decode_moves(np.flatnonzero(row["legal"]), row)
        assert sorted(moves) == sorted(move.uci() for move in board.legal_moves)
        ratings = [row["white_elo"], row["black_elo"]][:: 1 if board.turn else -1]
        assert [row["mover_elo"], row["opponent_elo"]] == ratings
    batches = list(data.batches("val", 100, derived))
    for name in derived:
        assert_array_equal(np.concatenate([batch[name] for batch in batches]), rows[name])


@pytest.mark.parametrize("flags", ["", "--spec maia2"])
def test_action_values_are_the_movers_scores(build, tmp_path, flags):
    source = build(f"--max-games 6 {flags}")
    with pytest.raises(chessmill.Error, match=r"label .* with multipv"):
        chessmill.load(source, columns=["action_values"])
    data = chessmill.label(source, tmp_path / "labelled", depth=1, multipv="all", all=True)
    rows = data.load(columns=["action_values", "legal", "best", "eval", "black_to_move"])
    assert_array_equal(~np.isnan(rows["action_values"]), rows["legal"])
    moves = rows["best"] >= 0
    values = rows["action_values"][moves]
    expected = np.where(rows["black_to_move"] & (not flags), -rows["eval"], rows["eval"])[moves]
    assert_array_equal(np.nanmax(values, axis=1), expected)
    assert_array_equal(values[np.arange(len(values)), rows["best"][moves]], expected)


@pytest.mark.parametrize("flags", ["", "--spec leela --format parquet"])
def test_sequences_are_the_moves_of_the_rows(build, flags):
    data = chessmill.Dataset(build(flags))
    rows, games, cut = data.load("test"), data.sequences("test"), data.sequences("test", max_len=9)
    assert set(games["game_id"]) == set(rows["game_id"][rows["move"] >= 0])
    assert_array_equal(cut["moves"], games["moves"][:, :9])
    for i, game_id in enumerate(games["game_id"]):
        own = np.flatnonzero(rows["game_id"] == game_id)
        moves = rows["move"][own[rows["ply"][own].argsort()]][:-1]
        assert games["moves"][i].tolist() == [
            *moves,
            *[-1] * (games["moves"].shape[1] - len(moves)),
        ]
        for name in ("number_of_moves", "white_elo", "black_elo"):
            assert games[name][i] == rows[name][own[0]]
        assert games["tags"][i].get("White") == games["white"][i]


@pytest.mark.parametrize("flags", ["", "--spec leela", "--format parquet"])
def test_duckdb_opens_the_shards(build, flags):
    data = chessmill.Dataset(build(flags))
    connection = duckdb.connect()
    for name in ("train", "games"):
        connection.register(name, data.arrow(name))
    query = "select count(*), count(board), sum(ply) from train join games using (game_id)"
    rows = data.manifest["rows"]
    assert connection.sql(query).fetchone() == (rows["train"],) * 2 + (data.load()["ply"].sum(),)
    assert len(data) == sum(rows.values())


def test_games_of_a_dataset_come_back_as_pgn(go, build):
    data = chessmill.Dataset(build())
    text = io.StringIO(go("games", data.path, "--to", "pgn").stdout)
    games = iter(lambda: chess.pgn.read_game(text), None)
    moves = [" ".join(move.uci() for move in game.mainline_moves()) for game in games]
    assert moves == data.games()["moves"].to_pylist()
    counts = json.loads(go("games", data.path, "--max-games", 3, "--json").stdout)
    assert counts["games"]["kept"] == 3


@pytest.mark.parametrize(
    "flags",
    [
        "--history 2",
        "--spec 6x8x8 --layout sparse",
        "--spec 768 --flip --history 1 --layout packed --format parquet",
        *(f"--spec {spec}" for spec in ("leela", "maia2", "maia3", "tokens")),
    ],
)
def test_packed_rows_expand_to_the_usual_ones(build, flags):
    data = chessmill.Dataset(build(flags))
    options = {"batch_size": 128, "columns": [*data.columns, "legal", "fen"]}
    usual, packed = (ShuffledRows(data, "val", **options, packed=p) for p in (False, True))
    loader = DataLoader(packed, batch_size=None)
    for expected, batch in zip(usual, loader, strict=True):
        assert batch["board"].dtype == torch.uint8
        assert batch["board"].shape[1:] == (data.encoding.packed_size,)
        expanded = packed.expand(batch, "cuda" if torch.cuda.is_available() else "cpu")
        for name, values in expected.items():
            got = expanded[name] if name == "fen" else expanded[name].cpu()
            assert_array_equal(np.asarray(got), values, name, strict=name != "fen")


@pytest.mark.parametrize("batch_size", [None, 97])
@pytest.mark.filterwarnings("error:Length of IterableDataset")
def test_a_loader_knows_its_length_with_any_workers(build, batch_size):
    rows = ShuffledRows(build(), "val", batch_size, ["ply"])
    for workers in (0, 2):
        loader = DataLoader(rows, batch_size=None, num_workers=workers)
        assert len(loader) == sum(1 for _ in loader)


def test_sequences_take_games_without_players_or_a_date(go, tmp_path):
    (tmp_path / "bare.pgn").write_text("1. e4 e5 2. Nf3 1-0\n")
    data = chessmill.build(tmp_path / "bare.pgn", tmp_path / "shards", val=0, test=0)
    games = data.sequences()
    assert [data.moves[i] for i in games["moves"][0]] == ["e2e4", "e7e5", "g1f3"]
    assert games["date"].tolist() == [None]


@pytest.mark.parametrize(("stored", "given"), [("12x8x8", "6x8x8"), ("6x8x8", "768")])
def test_the_rules_take_boards_of_another_shape(build, stored, given):
    data = chessmill.Dataset(build(f"--spec {stored} --max-games 2"))
    rows = chessmill.encode(chess.STARTING_FEN, given)
    assert data.fen(rows, 0) == chess.STARTING_FEN
    assert data.legal_moves(rows).sum() == 20
