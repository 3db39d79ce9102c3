"""Writes two small tables in many forms. Each form must read as its JSON does."""

import json
from decimal import Decimal
from pathlib import Path
from typing import Any

import datasets
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

Rows = list[dict[str, Any]]


def start(folder: str, rows: Rows) -> pa.Table:
    Path(folder).mkdir()
    Path(folder + ".jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return pa.Table.from_pylist(rows)


def parquet(table: pa.Table, path: str, **options: Any) -> None:
    pq.write_table(table, path, store_schema=False, write_statistics=False, **options)


def positions() -> None:
    pawns, results = [9.5, None, -0.35], ["1-0", "1/2-1/2", "0-1"]
    boards = ["3QK3 w", "4K3 b", "R3K3 w"]
    fens = [f"r3k3/8/8/8/8/8/8/{board} - - 0 1" for board in boards]
    rows = [
        {"fen": f, "eval_pawns": p, "result": r}
        for f, p, r in zip(fens, pawns, results, strict=True)
    ]
    table = start("positions", rows)
    exact = [None if p is None else Decimal(str(p)) for p in pawns]
    wide = table.set_column(1, "eval_pawns", pa.array(exact, pa.decimal128(38, 18)))
    wider = table.set_column(1, "eval_pawns", pa.array(exact, pa.decimal256(70, 40)))
    for version in "1.0", "2.0":
        for name, form, encoding in (
            ("split", table, "BYTE_STREAM_SPLIT"),
            ("delta", wide, "DELTA_BYTE_ARRAY"),
        ):
            parquet(
                form,
                f"positions/lz4-{name}-{version}.parquet",
                compression="lz4",
                data_page_version=version,
                use_dictionary=False,
                column_encoding={"eval_pawns": encoding},
            )
    parquet(wider, "positions/decimal256.parquet", row_group_size=2)
    feather.write_feather(wider, "positions/decimal256.arrow", chunksize=2)
    coded = table.set_column(2, "result", table["result"].dictionary_encode())
    options = pa.ipc.IpcWriteOptions(compression="zstd")
    with pa.ipc.new_stream("positions/stream.arrow", coded.schema, options=options) as stream:
        stream.write_table(coded, 2)
    frame = pl.DataFrame(rows).with_columns(pl.col("result").cast(pl.Categorical))
    frame.lazy().sink_ipc("positions/polars.arrow")
    datasets.Dataset(table).class_encode_column("result").save_to_disk("positions/saved")


def games() -> None:
    analysis = [{"eval": -50}, {"eval": -60}, {"mate": -1}]
    players = {"white": {"rating": 1500}, "black": {"rating": 1600}}
    table = start(
        "games",
        [{"moves": "f3 e5 g4 Qh4#", "winner": "black", "players": players, "analysis": analysis}],
    )
    maps = table.set_column(
        2, "players", pa.array([players], pa.map_(pa.string(), pa.struct({"rating": pa.int16()})))
    )
    maps = maps.set_column(
        3, "analysis", pa.array([analysis], pa.list_(pa.map_(pa.string(), pa.int32())))
    )
    for name, form in ("structs", table), ("maps", maps):
        parquet(form, f"games/{name}.parquet")
        feather.write_feather(form, f"games/{name}.arrow", compression="uncompressed")


if __name__ == "__main__":
    positions()
    games()
