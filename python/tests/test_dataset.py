"""The NumPy side of the package."""

import json
import shutil

import chess
import numpy as np
import pytest

import chessmill
import judge

FORMS = [
    "--flip --history 2 --fen",
    "--spec 384 --history 1 --compression none",
    "--spec 768 --flip --layout packed --history 3",
    "--spec 6x8x8 --layout sparse --history 1 --flip",
    "--spec 768 --format parquet --history 1 --fen",
    "--spec 384 --flip --format parquet --layout packed --compression lz4",
    "--flip --format parquet --layout sparse --history 2 --compression none",
]


def places(dataset, pgn, rows):
    """Returns python-chess's game and the index of the position in it, for each row."""
    games = judge.games_by_id(dataset, pgn)
    chosen = [games[game_id][1] for game_id in rows["game_id"]]
    return [(g, ply - g.boards[0].ply()) for g, ply in zip(chosen, rows["ply"], strict=True)]


@pytest.mark.parametrize("flags", FORMS)
def test_load_gives_tensors_in_the_specs_shape(build, pgn, flags):
    rows, manifest = chessmill.load(build(flags), "val"), judge.read_manifest(build(flags))
    spec, flip, depth = manifest["spec"], manifest["flip"], manifest["history"]
    expected = np.array(
        [
            [judge.tensor(judge.view(game, index, flip, back), spec) for back in range(1 + depth)]
            for game, index in places(build(flags), pgn, rows)
        ]
    )
    np.testing.assert_array_equal(rows["board"], expected[:, 0], strict=True)
    if depth:
        np.testing.assert_array_equal(rows["history"], expected[:, 1:], strict=True)


@pytest.mark.parametrize("flags", [FORMS[0], FORMS[4]])
def test_columns_keep_their_order_and_type_and_nulls_are_filled(build, flags):
    rows, stored = chessmill.load(build(flags)), judge.read_split(build(flags), "train")
    assert list(rows) == list(stored[0])
    for type_, names in judge.TYPES.items():
        for name in rows.keys() & names.split():
            fill = chessmill.FILL.get(name, np.nan)
            values = [fill if row[name] is None else row[name] for row in stored]
            expected = np.array(values, np.float32 if name == "eval" else type_.to_pandas_dtype())
            np.testing.assert_array_equal(rows[name], expected, name, strict=True)


@pytest.mark.parametrize("size", [7, 250, 1000, 10**6])
def test_batches_add_up_to_load(build, size):
    whole, parts = chessmill.load(build()), list(chessmill.batches(build(), batch_size=size))
    assert {len(part["board"]) for part in parts[:-1]} <= {size}
    assert all(column.flags.writeable for column in parts[0].values())
    np.testing.assert_equal(
        {name: np.concatenate([p[name] for p in parts]) for name in whole}, whole
    )


@pytest.mark.parametrize("flags", FORMS[:2])
def test_changing_a_batch_leaves_the_dataset_alone(build, flags):
    next(chessmill.batches(build(flags), batch_size=10))["board"][:] = 0
    assert next(chessmill.batches(build(flags), batch_size=10))["board"].any()


def test_columns_and_limit(build):
    whole = chessmill.load(build())
    some = chessmill.load(build(), columns=["ply", "board"], limit=300)
    np.testing.assert_equal(some, {"ply": whole["ply"][:300], "board": whole["board"][:300]})


@pytest.mark.parametrize("form", ["", "--layout packed", "--layout sparse --format parquet"])
def test_an_empty_split(build, form):
    dataset = build(f"--val 0 {form}")
    assert chessmill.load(dataset, "val")["board"].shape == (0, 12, 8, 8)
    assert list(chessmill.batches(dataset, "val")) == []


def test_games(build, pgn):
    games = chessmill.Dataset(build()).games(["game_id", "white"]).to_pylist()
    expected = judge.games_by_id(build(), pgn).items()
    assert games == [{"game_id": key, "white": game.tags["White"]} for key, (_, game) in expected]


def test_the_move_table():
    assert list(chessmill.MOVES) == judge.MOVES


@pytest.mark.parametrize("flags", FORMS[:2])
def test_fens_and_legal_moves(build, pgn, flags):
    dataset = chessmill.Dataset(build(flags))
    for split in judge.SPLITS:
        rows = dataset.load(split)
        masks = dataset.legal_moves(rows)
        for i, (game, index) in enumerate(places(dataset.path, pgn, rows)):
            seen = judge.view(game, index, dataset.encoding.flip)
            assert dataset.fen(rows, i) == judge.fen(game.boards[index])
            moves = {chessmill.MOVES[move] for move in np.flatnonzero(masks[i])}
            assert moves == set(map(chess.Move.uci, seen.legal_moves)), seen.fen()

    row = {name: column[3] for name, column in rows.items()}
    assert dataset.fen(row) == dataset.fen(rows, 3)
    np.testing.assert_array_equal(dataset.legal_moves(row), masks[3], strict=True)


def edit_manifest(dataset, **changes):
    (dataset / "manifest.json").write_text(json.dumps(judge.read_manifest(dataset) | changes))


def first_shard(dataset):
    return min(dataset.glob("train/*"))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: (d / "manifest.json").unlink(), "is not a dataset"),
        (lambda d: (d / "manifest.json").write_text("{"), "manifest.json is damaged"),
        (lambda d: edit_manifest(d, format=4, spec=None), "has format 4.*update chessmill"),
        (lambda d: edit_manifest(d, shards=[{"path": "../x"}]), "outside the dataset"),
        (lambda d: first_shard(d).unlink(), "0000-00000.arrow is in the manifest but missing"),
        (lambda d: first_shard(d).write_bytes(b"ARROW1"), "0000-00000.arrow cannot be read"),
        (lambda d: shutil.copy(min(d.glob("val/*")), first_shard(d)), "rows, the manifest"),
    ],
)
def test_faults_are_named(build, tmp_path, spoil, message):
    dataset = shutil.copytree(build(), tmp_path / "shards")
    spoil(dataset)
    with pytest.raises(chessmill.Error, match=message):
        chessmill.load(dataset)


def test_wrong_arguments(build):
    with pytest.raises(chessmill.Error, match="no column 'history', only board, value"):
        chessmill.load(build(), columns=["history"])
    with pytest.raises(ValueError, match="use train, val or test"):
        chessmill.load(build(), "validation")


def test_a_missing_column_is_named(build):
    dataset = chessmill.Dataset(build())
    rows = dataset.load(columns=["board", "black_to_move", "ply", "chess960"], limit=5)
    with pytest.raises(chessmill.Error, match=r"^legal_moves needs.*load castling, en_passant too"):
        dataset.legal_moves(rows)
    with pytest.raises(KeyError, match="halfmove_clock"):
        dataset.fen(rows, 0)
