"""What a manifest says that its shards hold, and the check that they do."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ._columns import EVALS, FILL, TENSORS, stored_names
from ._encoding import Encoding
from ._lists import widths

ROW_TYPES = {
    "float32": "value clock",
    "int8": "result castling en_passant source",
    "int16": "eval eval_source move best halfmove_clock white_elo black_elo",
    "int32": "ply number_of_moves",
    "int64": "game_id",
    "bool": "black_to_move chess960",
}
GAME_TYPES = {
    "int8": "source result",
    "int64": "game_id line",
    "bool": "chess960",
    "string": "split white black date tags start_fen moves file",
}
NULLABLE = {*FILL, *EVALS, "value", "clock"}

# Those that differ only in how they keep offsets have one name.
TYPE_NAMES = {
    "float": "float32",
    "double": "float64",
    "large_string": "string",
    "string_view": "string",
    "large_binary": "binary",
}


@dataclass(frozen=True)
class Expected:
    metadata: dict[str, Any]
    types: dict[str, str]

    def mismatch(self, schema: pa.Schema, metadata: Mapping[bytes, bytes] | None) -> str | None:
        """Says how a shard differs. It may have no metadata, as pandas and Polars drop that."""
        if text := (metadata or {}).get(b"chessmill"):
            stored = json.loads(text)
            for key, value in self.metadata.items():
                if stored.get(key) != value:
                    written, listed = json.dumps(stored.get(key)), json.dumps(value)
                    return f"it was written with {key} {written}, and the manifest says {listed}"
        for name, expected in self.types.items():
            if name not in schema.names:
                return f"it has no column {name}"
            if (found := _type_name(schema.field(name).type)) != expected:
                hint = 'pandas keeps the types if it reads with dtype_backend="pyarrow"'
                return f"its column {name} is {found}, not {expected} ({hint})"
        for name in ("history", "history_index", "count", "fen", "line_moves", "wdl"):
            if name in schema.names and name not in self.types:
                return f"it has an extra column {name}"
        return None


def expected(manifest: Mapping[str, Any], encoding: Encoding, split: str) -> Expected:
    # Format 2 only adds columns, and its files still say 1.
    metadata = {"format": 1} | {key: manifest[key] for key in ("spec", "flip", "history", "layout")}
    if split == "games":
        return Expected(metadata, _by_name(GAME_TYPES))
    settings, layout = manifest["settings"], manifest["layout"]
    types: dict[str, str] = {}
    for name, boards in zip(TENSORS, (1, encoding.history), strict=True):
        if boards:
            stored = _board_types(layout, settings["file_format"], boards, encoding)
            types.update(zip(stored_names([name], layout), stored, strict=True))
    types |= _by_name(ROW_TYPES)
    if settings["dedupe"]:
        types["count"] = "int32"
    if settings["fen"]:
        types["fen"] = "string"
    types |= dict.fromkeys(widths(settings), "list of int16")
    return Expected(metadata, types)


def _board_types(layout: str, file_format: str, boards: int, encoding: Encoding) -> list[str]:
    if layout == "sparse":
        return ["list of int16", "list of int8"]
    in_arrow = {"dense": f"int8[{boards * encoding.size}]", "packed": f"uint64[{boards * 12}]"}
    return [{"arrow": in_arrow[layout], "parquet": "binary"}[file_format]]


def _by_name(names_by_type: Mapping[str, str]) -> dict[str, str]:
    return {name: type_ for type_, names in names_by_type.items() for name in names.split()}


def _type_name(type_: pa.DataType) -> str:
    if isinstance(type_, pa.BaseExtensionType):
        type_ = type_.storage_type
    if pa.types.is_fixed_size_list(type_):
        return f"{_type_name(type_.value_type)}[{type_.list_size}]"
    if pa.types.is_list(type_) or pa.types.is_large_list(type_):
        return f"list of {_type_name(type_.value_type)}"
    return TYPE_NAMES.get(str(type_), str(type_))
