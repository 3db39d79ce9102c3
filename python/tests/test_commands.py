"""The commands as Python functions."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import chessmill

GAMES = {
    "white": ["A", "B", "C"],
    "white_elo": [2100, 2200, 1500],
    "black_elo": [2100, 2300, 1500],
    "moves": ["e4 e5 Qh5 Nc6 Bc4 Nf6 Qxf7#", "f3 e5 g4 Qh4#", "d4 d5"],
    "result": ["1-0", "0-1", "1/2-1/2"],
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(go, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_call_is_the_command(build, pgn):
    data = chessmill.build(
        [pgn], buckets=3.0, chunk_size=250, val=0.15, test=0.15, flip=False, min_elo=None
    )
    assert data.path == Path("shards").absolute()
    assert data.manifest == chessmill.Dataset(build()).manifest


def test_flags_may_be_arrays_and_timestamps(pgn):
    data = chessmill.build(pgn, max_games=12, val=0.3, test_since=datetime(2999, 1, 2))
    assert data.manifest["splitting"]["test_since"] == "2999-01-02"
    run = chessmill.train(data, layers=np.array([8, 4]), epochs=1, threads=1)
    assert "layers = [8, 4]" in Path(run["best"]).with_name("config.toml").read_text()


def test_build_label_mine_and_train(pgn, capsys):
    data = chessmill.build(pgn, "-odd name", flip=True, max_games=12, val=0.3)
    labelled = chessmill.label(data, "labelled", static=True, all=True)
    assert not np.isnan(labelled.load()["eval"]).any()
    mined = chessmill.mine(pgn, depth=1, max_games=3, dataset=labelled, keep="all", workers=1)
    assert mined["rows"] == (rows_in("labelled") - rows_in(data)) > 0
    run = chessmill.train(["-odd name", labelled], layers=[8, 4], epochs=2, threads=1)
    assert run["epochs"] == 2
    assert "layers = [8, 4]" in Path(run["run"], "config.toml").read_text()
    assert "epoch 1: train" in capsys.readouterr().err
    assert chessmill.evaluate(data, model=run["best"])["split"] == "val"


def rows_in(path):
    return sum(chessmill.Dataset(path).manifest["rows"].values())


def test_data_frames_give_one_dataset():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    frames = [
        pa.table(GAMES),
        polars.LazyFrame(GAMES),
        polars.DataFrame(GAMES).with_columns(polars.col("result").cast(polars.Categorical)),
        pandas.DataFrame(GAMES, index=[7, 3, 5]).astype({"result": "category"}),
        pandas.DataFrame(GAMES).set_index("white"),
        [pa.table(GAMES)[:1], pa.table(GAMES)[1:]],
    ]
    for frame in frames:
        data = chessmill.build(frame, force=True, min_elo=2000, val=0, test=0)
        assert sorted(data.games()["white"].to_pylist()) == ["A", "B"]
        assert np.bincount(data.load()["result"] + 1).tolist() == [5, 0, 8]
    table = pa.table({"position": ["4k3/8/8/8/8/8/4P3/4K3 w - -"], "mine": [1.5]})
    flags = {"columns": {"eval": "mine"}, "score_unit": "pawns", "val": 0, "test": 0}
    one, two = (chessmill.build(table, out, **flags) for out in ("one", "two"))
    assert one.load()["eval"].tolist() == [150]
    assert one.manifest == two.manifest
    fens = [f"4k3/8/8/8/8/8/4P3/4K3 w - - 0 {n}" for n in (1, 2, 3)]
    mixed = pandas.DataFrame({"fen": fens, "eval": [35, "#3", None]})
    evals = chessmill.build(mixed, "mixed", val=0, test=0).load()["eval"]
    np.testing.assert_array_equal(np.sort(evals), [35, 31997, np.nan])
    assert evals[np.abs(evals) < 300].tolist() == [35]
    with pytest.raises(chessmill.Error, match="no rows"):
        chessmill.build(mixed[:0], "empty")


def test_the_programs_message_is_the_error(monkeypatch):
    with pytest.raises(chessmill.Error, match=r"^chessmill build-dataset: .*missing\.pgn"):
        chessmill.build("missing.pgn")
    with pytest.raises(chessmill.Error, match="--min-elo"):
        chessmill.build(min_eloo=2000)
    with pytest.raises(chessmill.Error, match="empty"):
        chessmill.build(Path().glob("*.pgn"))
    with pytest.raises(TypeError, match="data frame"):
        chessmill.build(GAMES)
    assert not list(Path().iterdir())
    monkeypatch.delenv("CHESSMILL")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(chessmill.Error, match="cannot find the program chessmill, which this call"):
        chessmill.build()


def test_ctrl_c_stops_the_program_cleanly(build):
    script = (
        "import chessmill, sys; chessmill.train(sys.argv[1], epochs=10**6, layers=4, threads=1)"
    )
    command = [sys.executable, "-c", script, build()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as python:
        next(line for line in python.stderr if line.startswith("epoch 1:"))
        os.killpg(python.pid, signal.SIGINT)  # as a terminal and Jupyter do
        rest = python.stderr.read()
    assert "to go on: chessmill train --resume" in rest
    assert rest.endswith("KeyboardInterrupt\n")
    done = json.loads(Path("runs/001/metrics.jsonl").read_text().splitlines()[-1])["epoch"]
    assert chessmill.train(resume="runs/001", epochs=done + 2)["epochs"] == done + 2


def test_several_datasets(build):
    paths = [build("--fen --seed 2"), build("--layout packed")]
    parts = [chessmill.load(path, "val") for path in paths]
    rows = chessmill.load(paths, "val")
    assert rows.keys() == parts[1].keys() == parts[0].keys() - {"fen"}
    for name, column in rows.items():
        np.testing.assert_array_equal(column, np.concatenate([part[name] for part in parts]))
    limit = len(parts[0]["ply"]) + 5
    assert chessmill.load(paths, "val", limit=limit)["ply"].tolist() == rows["ply"][:limit].tolist()
    streamed = [ply for batch in chessmill.batches(paths, "val", 99) for ply in batch["ply"]]
    assert streamed == rows["ply"].tolist()
    fens = chessmill.load(paths, "val", columns=["fen"])["fen"]  # worked out where it is not stored
    assert len(fens) == len(rows["ply"])
    assert fens[: len(parts[0]["fen"])].tolist() == parts[0]["fen"].tolist()
    with pytest.raises(chessmill.Error, match=r"not flipped.* but .* flipped"):
        chessmill.load([build(), build("--flip")])


def test_held_out_rows_of_another_datasets_training_games_are_refused(build):
    paths = [build(), build("--val 0 --test 0")]
    assert len(chessmill.load(paths)["ply"]) > len(chessmill.load(paths[1])["ply"])
    for split in "val", "test":
        with pytest.raises(chessmill.Error, match=f"{split} games of .* are training games in"):
            chessmill.load(paths, split)


def test_shuffled_rows_mix_several_datasets(build):
    pytest.importorskip("torch")
    from chessmill.torch import ShuffledRows

    paths = [build("--max-games 30"), build("--skip-draws")]
    mixed = [i for batch in ShuffledRows(paths, batch_size=100) for i in batch["game_id"]]
    stored = chessmill.load(paths)["game_id"].tolist()
    assert mixed != stored
    assert sorted(mixed) == sorted(stored)


def test_results_hold_no_folder(pgn, tmp_path):
    """A dataset, a data frame and a function all reach the program as absolute paths."""

    def score(boards):
        return [0.5] * len(boards)

    data = chessmill.build([pa.table(GAMES)[:1], pa.table(GAMES)[1:]], val=0, test=0)
    data = chessmill.label(data, "labelled", engine=score, depth=1, all=True)
    chessmill.mine(pgn, depth=1, max_games=1, model_engine=score, disagree=0.01, dataset=data)
    chessmill.train(data, epochs=1, layers=4, threads=1)
    printed = [
        chessmill.evaluate(data, engine=score, rows=2, html="errors.html"),
        chessmill.match(score, "material", games=2, depth=1, out="match.pgn"),
    ]
    texts = {"--json": json.dumps(printed), "games": str(data.games().to_pylist())}
    texts |= {f: f.read_bytes().decode("latin-1") for f in Path().rglob("*") if f.is_file()}
    folders = [tmp_path, pgn.parent, Path(tempfile.gettempdir(), "chessmill-"), sys.executable]
    assert [name for name, text in texts.items() if any(str(f) in text for f in folders)] == []
