"""Shards that other tools wrote again, and manifests that were edited, in both readers."""

import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import feather

import chessmill
import judge

pytestmark = pytest.mark.filterwarnings("ignore:Extension type")

FORMATS = ["arrow", "parquet"]
LAYOUTS = ["dense", "packed", "sparse"]


def form(file_format, layout="dense"):
    return f"--flip --history 1 --fen --format {file_format} --layout {layout}"


def through_pandas(old, new, **options):
    if old.suffix == ".parquet":
        pd.read_parquet(old, **options).to_parquet(new)
    else:
        pd.read_feather(old, **options).to_feather(new)


def through_typed_pandas(old, new):
    through_pandas(old, new, dtype_backend="pyarrow")


def through_polars(old, new):
    if old.suffix == ".parquet":
        pl.read_parquet(old).write_parquet(new)
    else:
        pl.read_ipc(old).write_ipc(new)


def through_pyarrow(change):
    def rewrite(old, new):
        if old.suffix == ".parquet":
            pq.write_table(change(pq.read_table(old)), new)
        else:
            feather.write_feather(change(feather.read_table(old)), new)

    return rewrite


def declare_required(table):
    fields = [field.with_nullable(table[field.name].null_count > 0) for field in table.schema]
    return table.cast(pa.schema(fields))


def rewritten(source, folder, rewrite, splits=(*judge.SPLITS, "games")):
    dataset, manifest = shutil.copytree(source, folder / "shards"), judge.read_manifest(source)
    for shard in manifest["shards"]:
        if shard["split"] in splits:
            rewrite(source / shard["path"], dataset / shard["path"])
            shard["sha256"] = hashlib.sha256((dataset / shard["path"]).read_bytes()).hexdigest()
    (dataset / "manifest.json").write_text(json.dumps(manifest))
    return dataset


def assert_refused(go, dataset, cause):
    assert cause in go("inspect", dataset, "--verify", "--row", 0, status=1).stderr
    for read in (chessmill.Dataset.load, chessmill.Dataset.verify):
        with pytest.raises(chessmill.Error, match=cause):
            read(chessmill.Dataset(dataset))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize(
    "rewrite", [through_polars, through_typed_pandas, through_pyarrow(declare_required)]
)
def test_a_round_trip_that_keeps_the_types_reads(go, build, tmp_path, rewrite, file_format, layout):
    source = build(form(file_format, layout))
    dataset = rewritten(source, tmp_path, rewrite)
    np.testing.assert_equal(chessmill.load(dataset), chessmill.load(source))
    games = [chessmill.Dataset(d).games().to_pylist() for d in (dataset, source)]
    assert games[0] == games[1]

    # A build reads the labels and the games table, and an audit the boards as well.
    for name, folder in (("ours", source), ("theirs", dataset)):
        go("build-dataset", folder, "--out", tmp_path / name)
    shards = [judge.read_manifest(tmp_path / name)["shards"] for name in ("ours", "theirs")]
    assert shards[0] == shards[1]
    last = judge.read_manifest(source)["rows"]["train"] - 1
    shown = [go("inspect", d, "--row", last).stdout for d in (dataset, source)]
    assert shown[0] == shown[1]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("file_format", FORMATS)
def test_plain_pandas_changes_a_type_and_the_column_is_named(
    go, build, tmp_path, file_format, layout
):
    dataset = rewritten(build(form(file_format, layout)), tmp_path, through_pandas)
    lists = file_format == "arrow" and layout != "sparse"
    assert_refused(go, dataset, "column board is list of" if lists else "is float64, not int")


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_null_where_none_may_be(go, build, tmp_path, file_format):
    def without_ply(table):
        nulls = pa.nulls(len(table), pa.int32())
        return table.set_column(table.schema.get_field_index("ply"), "ply", nulls)

    dataset = rewritten(build(form(file_format)), tmp_path, through_pyarrow(without_ply), ["train"])
    assert "column ply: it has nulls" in go("inspect", dataset, status=1).stderr
    with pytest.raises(chessmill.Error, match="column ply has nulls"):
        chessmill.load(dataset)


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"flip": true', '"flip": false', "flip true, and the manifest says false"),
        ('"dense"', '"packed"', 'layout "dense", and the manifest says "packed"'),
        ('"12x8x8"', '"768"', 'spec "12x8x8", and the manifest says "768"'),
        ('"history": 1', '"history": 0', "history 1, and the manifest says 0"),
        ('"dedupe": false', '"dedupe": true', "no column count"),
    ],
)
def test_a_manifest_that_differs(go, build, tmp_path, file_format, old, new, cause):
    manifest = shutil.copytree(build(form(file_format)), tmp_path / "shards") / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    assert_refused(go, manifest.parent, cause)


def add_columns(table):
    """Adds columns of many layouts, in front of chessmill's and after them."""
    numbers = np.arange(len(table))
    texts = pa.array([f"a text that is long enough for a buffer, {n}" for n in numbers])
    for name, column in {
        "nothing": pa.nulls(len(table)),
        "view": texts.cast(pa.string_view()),
        "kind": pa.array(["ab"[n % 2] for n in numbers]).dictionary_encode(),
        "nested": pa.array([{"a": [n], "b": "x"} for n in numbers.tolist()]),
        "pair": pa.FixedSizeListArray.from_arrays(table["ply"].to_numpy().repeat(2), 2),
    }.items():
        table = table.add_column(1, name, column)
    return table.append_column("weight", pa.array(table["ply"].to_numpy() / 2))


@pytest.mark.parametrize("file_format", FORMATS)
def test_added_columns_are_carried_by_python_and_ignored_by_the_program(
    go, build, tmp_path, file_format
):
    source = build(form(file_format))
    dataset = rewritten(source, tmp_path, through_pyarrow(add_columns), judge.SPLITS)
    texts = [go("convert", d, "--to", "csv", "--out", "-").stdout for d in (source, dataset)]
    assert texts[0] == texts[1]
    rows = chessmill.load(dataset)
    np.testing.assert_array_equal(rows["weight"], rows["ply"] / 2)
    np.testing.assert_array_equal(rows["pair"][:, 1], rows["ply"])
    assert set(rows["kind"]) == {"a", "b"}
    refusal = go("label", dataset, "--out", dataset, "--force", "--depth", 1, status=1).stderr
    assert "would lose it" in refusal


def test_parquet_claims_no_distinct_count(build):
    group = pq.read_metadata(min(build(form("parquet")).glob("train/*"))).row_group(0)
    statistics = [group.column(i).statistics for i in range(group.num_columns)]
    assert {s.has_distinct_count for s in statistics if s} == {False}
