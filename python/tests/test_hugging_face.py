"""Every kind of dataset in the `datasets` library, through its card."""

import re
import shutil

import numpy as np
import pytest

import chessmill
import judge

datasets = pytest.importorskip("datasets")

RICH = "--spec 6x8x8 --flip=false --history 2 --fen --dedupe --val 0.05 --test 0 --chunk-size 250"


def as_stored(rows):
    """Spells the library's rows as the judge does, which gives a tensor as its bytes."""
    dense = [n for n, kind in rows.features.items() if getattr(kind, "length", 0) >= 384]
    return [row | {n: np.int8(row[n]).tobytes() for n in dense} for row in rows.to_list()]


def assert_loads(folder, cache):
    expected = {split: rows for split in judge.SPLITS if (rows := judge.read_split(folder, split))}
    # The names show that the card was read: left to guess, the library calls val "validation".
    loaded = datasets.load_dataset(str(folder), cache_dir=cache)
    assert {split: as_stored(rows) for split, rows in loaded.items()} == expected
    return loaded


@pytest.mark.parametrize("layout", ["dense", "packed", "sparse"])
@pytest.mark.parametrize("file_format", ["arrow", "parquet"])
def test_every_layout_and_format_loads(go, root, build, tmp_path, layout, file_format):
    form = f"--layout {layout} --format {file_format}"
    plain, rich = build(f"--per-game 3 {form}"), tmp_path / "rich"
    sources = plain, root / "testdata" / "datasets" / "format2"
    go("build-dataset", *sources, "--out", rich, *f"{RICH} {form}".split())
    board = assert_loads(plain, tmp_path)["train"].with_format("numpy")[:5].get("board")
    assert "wdl" in assert_loads(rich, tmp_path)["train"].features
    games = datasets.load_dataset(str(plain), "games", split="games", cache_dir=tmp_path)
    assert games.to_list() == judge.read_split(plain, "games")
    if file_format == "arrow" and layout != "sparse":
        assert board.shape == (5, {"dense": 768, "packed": 12}[layout])


@pytest.mark.parametrize("file_format", ["arrow", "parquet"])
def test_the_manual_gets_arrays_of_boards(root, build, tmp_path, monkeypatch, file_format):
    manual = (root / "docs" / "dataset.md").read_text()
    (snippet,) = re.findall(r"```python\n(import datasets\n.*?)```", manual, re.DOTALL)
    shutil.copytree(
        build(f"--per-game 3 --layout dense --format {file_format}"), tmp_path / "public"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    exec(snippet, made := {})
    expected = chessmill.load("public", limit=len(made["boards"]))["board"]
    np.testing.assert_array_equal(made["boards"], expected, strict=True)
    assert len(expected) > 10


def test_an_appended_dataset_loads_and_streams(go, pgn, tmp_path):
    folder = tmp_path / "shards"
    for games in (2, 6):
        go("build-dataset", pgn, "--out", folder, "--append", "--max-games", games, "--per-game", 5)
        loaded = assert_loads(folder, tmp_path / "cache")
    streamed = datasets.load_dataset(str(folder), split="train", streaming=True)
    assert list(streamed) == loaded["train"].to_list()


@pytest.mark.parametrize("name", ["CC-BY-4.0", "0BSD", "no", "1.0"])
def test_the_hub_reads_the_licence_as_text(build, name):
    card = pytest.importorskip("huggingface_hub").DatasetCard
    folder = build(f"--max-games 1 --license {name}")
    assert card.load(folder / "README.md").data.license == name.lower()
