"""What a manifest says that its shards hold, and the check that they do."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ._columns import stored_names
from ._encoding import Encoding
from ._tables import COLUMNS, GAME_TYPES, columns_of

NULLABLE = {c.name for c in COLUMNS if c.nullable}

# Our names for Arrow's types. The large and view kinds count as the plain ones.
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
        return None


def expected(manifest: Mapping[str, Any], encoding: Encoding, split: str) -> Expected:
    # Later formats only add to format 1, and their files still say 1.
    metadata = {"format": 1} | {key: manifest[key] for key in ("spec", "flip", "history", "layout")}
    if split == "games":
        return Expected(metadata, GAME_TYPES)
    file_format, layout = manifest["settings"]["file_format"], manifest["layout"]
    types: dict[str, str] = {}
    for column, count in columns_of(manifest).items():
        stored = [column.type]
        if column.type == "boards":
            stored = _board_types(layout, file_format, count, encoding)
        types.update(zip(stored_names([column.name], layout), stored, strict=True))
    return Expected(metadata, types)


def _board_types(layout: str, file_format: str, boards: int, encoding: Encoding) -> list[str]:
    if layout == "sparse":
        return ["list of int16", "list of int8"]
    in_arrow = {
        "dense": f"{'u' * encoding.published}int8[{boards * encoding.size}]",
        "packed": f"uint64[{boards * encoding.packed_size // 8}]",
    }
    return [{"arrow": in_arrow[layout], "parquet": "binary"}[file_format]]


def _type_name(type_: pa.DataType) -> str:
    if isinstance(type_, pa.BaseExtensionType):
        type_ = type_.storage_type
    if pa.types.is_fixed_size_list(type_):
        return f"{_type_name(type_.value_type)}[{type_.list_size}]"
    if pa.types.is_list(type_) or pa.types.is_large_list(type_):
        return f"list of {_type_name(type_.value_type)}"
    return TYPE_NAMES.get(str(type_), str(type_))
