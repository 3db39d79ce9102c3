"""Every column that the Go program writes, against python-chess, read with plain pyarrow."""

import hashlib
import json

import chess
import pyarrow as pa
import pytest

import judge
import random_games

FORMS = [
    "",
    "--flip --history 2 --fen",
    "--spec 6x8x8 --flip --compression zstd",
    "--spec 384 --history 1 --compression none",
    "--spec 768 --flip --layout packed --history 3",
    "--spec 6x8x8 --layout sparse --history 1 --flip",
    "--spec 768 --format parquet --history 1 --fen",
    "--spec 384 --flip --format parquet --layout packed --compression lz4",
    "--flip --format parquet --layout sparse --history 2 --compression none",
    "--dedupe --layout packed",
    "--dedupe --flip --history 1 --fen",
]


def check_schema(schema, manifest):
    described = json.loads(schema.metadata[b"chessmill"])
    encoding = {k: manifest[k] for k in ("spec", "flip", "history", "layout")}
    assert described == {"format": 1, **encoding}  # a shard's own format is the same in all
    types = {name: type_ for type_, names in judge.TYPES.items() for name in names.split()}
    for name, depth in (("board", []), ("history", [manifest["history"]])):
        if manifest["settings"]["file_format"] == "parquet":
            types[name] = pa.binary()
        elif manifest["layout"] == "packed":
            types[name] = pa.list_(pa.uint64(), 12 * max([1, *depth]))
        else:
            types[name] = pa.fixed_shape_tensor(
                pa.int8(), [*depth, *judge.SHAPES[manifest["spec"]]]
            )
        types |= {f"{name}_index": pa.list_(pa.int16()), f"{name}_value": pa.list_(pa.int8())}
    for field in schema:
        if pa.types.is_list(field.type) or pa.types.is_fixed_size_list(field.type):
            assert field.type.value_type == types[field.name].value_type, field
        else:
            assert field.type == types[field.name], field


def check_files(dataset, manifest):
    files = [f for split in (*judge.SPLITS, "games") for f in dataset.glob(f"{split}/*")]
    assert sorted(files) == sorted(dataset / shard["path"] for shard in manifest["shards"])
    assert (dataset / "moves.txt").read_text().split() == judge.MOVES
    for shard in manifest["shards"]:
        table = judge.read_table(path := dataset / shard["path"])
        assert hashlib.sha256(path.read_bytes()).hexdigest() == shard["sha256"]
        assert len(table) == shard["rows"]
        if shard["split"] != "games":
            check_schema(table.schema, manifest)


def check_game(entry, game):
    start = game.boards[0]
    assert chess.Board(entry["start_fen"], chess960=entry["chess960"]) == start
    assert (entry["moves"].split(), entry["chess960"]) == (game.moves, start.chess960)
    assert (entry["white"], entry["black"]) == (game.tags["White"], game.tags["Black"])
    assert (entry["result"], entry["date"]) == (game.result, game.date)
    tags = json.loads(entry["tags"])
    # python-chess makes up the seven required tags where they are missing.
    assert tags.items() <= game.tags.items()
    assert all("?" in game.tags[name] for name in game.tags.keys() - tags.keys())


def check(dataset, *pgns):
    manifest, games = judge.read_manifest(dataset), judge.games_by_id(dataset, *pgns)
    check_files(dataset, manifest)
    wanted = {game.identity for pgn in pgns for game in judge.read_games(pgn)[0]}
    assert len(games) == len(wanted) == manifest["games"]["kept"] > 0
    assert {game.identity for _, game in games.values()} == wanted
    counts = manifest["games"]
    assert counts["read"] == sum(judge.read_games(pgn)[1] for pgn in pgns)
    assert counts["read"] == counts["kept"] + sum(counts["skipped"].values())

    expected, split_of_line = {split: [] for split in judge.SPLITS}, {}
    for game_id, (entry, game) in games.items():
        check_game(entry, game)
        line = game.boards[0].epd(), entry["moves"]
        assert split_of_line.setdefault(line, entry["split"]) == entry["split"]
        for index in range(len(game.boards)):
            expected[entry["split"]].append(judge.expected_row(game, index, game_id, manifest))
    if manifest["settings"]["dedupe"]:
        expected = judge.merge(expected)

    def key(row):
        return row["game_id"], row["ply"]

    for split in judge.SPLITS:
        rows = judge.read_split(dataset, split)
        assert len(rows) == len(expected[split]) == manifest["rows"].get(split, 0)
        for row, want in zip(sorted(rows, key=key), sorted(expected[split], key=key), strict=True):
            assert row == want, f"the game at line {games[want['game_id']][1].line}"


@pytest.mark.parametrize("flags", FORMS)
def test_every_form(build, pgn, flags):
    check(build(flags), pgn)


def test_the_games_have_the_rare_cases(build):
    rows = judge.read_split(build(), "train")
    moves = {judge.MOVES[row["move"]] for row in rows if row["move"] is not None}
    assert {"e1g1", "e8g8"} <= moves
    assert {move[4:] for move in moves} == {"", *"nbrq"}
    for name in ("en_passant", "eval", "clock", "value", "white_elo"):
        assert {row[name] is None for row in rows} == {True, False}, name
    assert any(row["chess960"] and row["castling"] for row in rows)


def test_append(go, pgn, tmp_path):
    more, out = tmp_path / "more.pgn", tmp_path / "shards"
    more.write_text(
        random_games.collection(seed=2, count=12) + "\n" + pgn.read_text().split("\n\n[")[0]
    )
    go("build-dataset", pgn, "--out", out, "--flip", "--layout", "packed")
    go("build-dataset", more, "--out", out, "--append", "--score-unit", "pawns")
    check(out, pgn, more)


@pytest.mark.parametrize("name", ["lichess", "lichess-eval", "otb", "engines", "chess960"])
def test_real_games(go, shared, tmp_path, name):
    with pa.input_stream(shared / "games" / f"{name}.pgn.zst") as stream:
        games = stream.read(8 << 20).decode(errors="replace").split("\n[Event ")[1:-1]
    sample = tmp_path / "sample.pgn"
    sample.write_text("".join(f"\n[Event {game}" for game in games[:: len(games) // 60]))
    flags = ["--flip", "--fen", "--layout", "packed", "--history", 1]
    go("build-dataset", sample, "--out", tmp_path / "shards", *flags)
    check(tmp_path / "shards", sample)


@pytest.mark.parametrize("flags", [flags for flags in FORMS if "parquet" in flags])
def test_polars_and_duckdb_read_the_same_parquet(build, flags):
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    for split in ("train", "games"):
        files, expected = f"{build(flags)}/{split}/*.parquet", judge.read_split(build(flags), split)
        assert polars.read_parquet(files).to_dicts() == expected
        table = duckdb.read_parquet(files)
        assert table.to_arrow_table().to_pylist() == expected
        # A filter passes over row groups by their statistics.
        lost = [row for row in expected if row["result"] == -1]
        assert table.filter("result = -1").to_arrow_table().to_pylist() == lost
