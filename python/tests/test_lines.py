"""The columns of `label --multipv --wdl`, against what python-chess reads from Stockfish."""

import chess
import chess.engine
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import chessmill
import judge
import test_rewritten as rewriting

pytestmark = pytest.mark.filterwarnings("ignore:Extension type")

LINES, DEPTH = 4, 3
NAMES = ["line_moves", "line_evals", "wdl"]


@pytest.fixture(scope="module")
def labelled(go, build, stockfish, tmp_path_factory):
    """Rows that came with an eval are not labelled, so they have nulls."""
    out = tmp_path_factory.mktemp("lines") / "shards"
    search = ["--engine", stockfish, "--depth", DEPTH, "--workers", 1]
    go("label", build("--fen --per-game 3"), "--out", out, "--multipv", LINES, "--wdl", *search)
    return out


@pytest.fixture(scope="module")
def analyses(labelled, stockfish):
    found = {}
    with chess.engine.SimpleEngine.popen_uci(stockfish) as engine:
        engine.configure({"Hash": 1, "UCI_ShowWDL": True})
        for row in judge.read_split(labelled, "train"):
            board = chess.Board(row["fen"], chess960=row["chess960"])
            if row["eval_source"] == 1 and any(board.legal_moves):
                limit = chess.engine.Limit(depth=DEPTH)
                lines = engine.analyse(board, limit, multipv=LINES, game=object())
                found[row["game_id"], row["ply"]] = board, lines
    return found


def expected(board, lines, flip):
    side, mirror = board.turn if flip else chess.WHITE, flip and board.turn == chess.BLACK
    moves = [board.uci(line["pv"][0]) for line in lines]
    if mirror:
        moves = [move.translate(str.maketrans("12345678", "87654321")) for move in moves]
    padding = LINES - len(lines)
    return (
        [chessmill.MOVES.index(move) for move in moves] + [-1] * padding,
        [line["score"].pov(side).score(mate_score=32000) for line in lines] + [np.nan] * padding,
        list(lines[0]["wdl"].pov(side)),
    )


@pytest.mark.parametrize("flags", ["", "--flip --layout packed", "--flip --format parquet"])
def test_the_arrays_hold_what_stockfish_says(go, labelled, analyses, tmp_path, flags):
    dataset = tmp_path / "shards" if flags else labelled
    if flags:
        go("build-dataset", labelled, "--out", dataset, "--val", 0, "--test", 0, *flags.split())
    rows, compared = chessmill.load(dataset), 0
    assert [(rows[name].shape[1], rows[name].dtype) for name in NAMES] == [
        (LINES, np.int16),
        (LINES, np.float32),
        (3, np.int16),
    ]
    for i, key in enumerate(zip(rows["game_id"], rows["ply"], strict=True)):
        if key in analyses:
            got = tuple(rows[name][i].tolist() for name in NAMES)
            np.testing.assert_equal(got, expected(*analyses[key], flip=bool(flags)), str(key))
            compared += 1
    assert compared == len(analyses) > 30
    unlabelled = rows["eval_source"] == 0
    assert unlabelled.any()
    for name in NAMES:
        np.testing.assert_array_equal(rows[name][unlabelled], chessmill.FILL.get(name, np.nan))


@pytest.fixture(scope="module", params=["arrow", "parquet"])
def stored(request, go, labelled, tmp_path_factory):
    out = tmp_path_factory.mktemp("stored") / "shards"
    go("build-dataset", labelled, "--out", out, "--format", request.param, "--chunk-size", 50)
    return out


def test_other_readers_see_the_same_nulls(stored):
    (shard,) = stored.glob("train/*")
    table = judge.read_table(shard).select(NAMES)
    assert 0 < table["wdl"].null_count < len(table)
    read = pl.read_parquet if shard.suffix == ".parquet" else pl.read_ipc
    assert read(shard, columns=NAMES).to_dicts() == table.to_pylist()
    if shard.suffix == ".parquet":
        found = duckdb.read_parquet(str(shard)).select(*NAMES).fetchall()
        assert found == [tuple(row.values()) for row in table.to_pylist()]


def with_column(name, change):
    def replace(table):
        column = change(table[name].combine_chunks())
        return table.set_column(table.column_names.index(name), name, column)

    return rewriting.through_pyarrow(replace)


def hide_items_under_nulls(column):
    filled = pa.array([row or [7, 7, 7] for row in column.to_pylist()], column.type)
    return pa.ListArray.from_arrays(filled.offsets, filled.values, mask=column.is_null())


def test_shards_that_others_wrote_again_keep_their_lines(go, stored, tmp_path):
    rewrites = [rewriting.through_polars, rewriting.through_typed_pandas]
    if any(stored.glob("train/*.arrow")):
        rewrites.append(with_column("wdl", hide_items_under_nulls))
    for n, rewrite in enumerate(rewrites):
        theirs = rewriting.rewritten(stored, tmp_path / str(n), rewrite, ["train"])
        go("build-dataset", theirs, "--out", tmp_path / f"copy{n}")
        for dataset in (theirs, tmp_path / f"copy{n}"):
            np.testing.assert_equal(*(chessmill.load(d, columns=NAMES) for d in (dataset, stored)))


@pytest.mark.parametrize(
    ("name", "items"), [("line_moves", [1] * 9), ("wdl", [1, 2, 3, 4]), ("wdl", [1, None, 3])]
)
def test_lists_that_cannot_be_ours_are_refused(go, stored, tmp_path, name, items):
    spoil = with_column(name, lambda column: pa.array([items] * len(column), column.type))
    dataset = rewriting.rewritten(stored, tmp_path, spoil, ["train"])
    assert name in go("inspect", dataset, status=1).stderr
    with pytest.raises(chessmill.Error, match=name):
        chessmill.load(dataset)


def test_several_datasets_are_padded_to_the_widest(root, tmp_path, labelled):
    narrow = root / "testdata" / "datasets" / "format2"
    wide = chessmill.build(labelled, out=tmp_path / "wide", flip=True, history=1)
    both, first = (chessmill.load(d, columns=NAMES) for d in ([narrow, wide.path], narrow))
    count = len(first["wdl"])
    padded = np.pad(first["line_moves"], ((0, 0), (0, 1)), constant_values=-1)
    np.testing.assert_array_equal(both["line_moves"][:count], padded)
    np.testing.assert_array_equal(both["line_evals"][count:], wide.load()["line_evals"])

    # A row's lines decode like its other moves.
    rows = chessmill.load(narrow)
    row = {name: column[rows["ply"].tolist().index(3)] for name, column in rows.items()}
    assert wide.decode_moves(row["line_moves"], row) == ["f6d5", "f6e4", "f6g8"]


def test_the_stored_sample_of_format_2_loads(root):
    rows = chessmill.load(root / "testdata" / "datasets" / "format2", "test")
    start, unlabelled, mated = (rows["ply"].tolist().index(ply) for ply in (0, 3, 4))
    assert [chessmill.MOVES[move] for move in rows["line_moves"][start]] == ["d2d4", "g2g3", "e2e4"]
    np.testing.assert_array_equal(rows["line_evals"][[start, mated]], [[54, 44, 35], [np.nan] * 3])
    wdl = rows["wdl"][[start, unlabelled, mated]]
    assert wdl.tolist() == [[116, 883, 1], [-1, -1, -1], [0, 0, 1000]]
