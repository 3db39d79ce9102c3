"""Arrow columns as NumPy arrays, without a Python loop over rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ._encoding import Encoding
from ._errors import Error
from ._tables import COLUMNS

Rows = dict[str, NDArray[Any]]
"""Columns by name. The first axis of each is the row."""

FILL: dict[str, int] = {
    c.name: min(c.null, -1) for c in COLUMNS if c.nullable and "int" in c.type and not c.score
}
"""What stands for null in each integer column that can be null. In floats it is NaN."""

EVALS = [c.name for c in COLUMNS if c.score]
TENSORS = [c.name for c in COLUMNS if c.type == "boards"]


class ViewedRows(Rows):
    """Rows that know their encoding. `DataLoader` and pickle keep that."""

    encoding: Encoding | None = None

    def copy(self) -> Rows:
        return viewed(self, self.encoding)


def viewed(columns: Mapping[str, Any], encoding: Encoding | None) -> Rows:
    rows = ViewedRows(columns)
    rows.encoding = encoding
    return rows


def encoding_of(rows: Mapping[str, Any]) -> Encoding | None:
    """Returns None for rows that do not say, such as a plain dict."""
    return rows.encoding if isinstance(rows, ViewedRows) else None


class MissingColumnError(Error, KeyError):
    __str__ = Exception.__str__  # KeyError would put the message in quotes


def require(rows: Mapping[str, Any], purpose: str, *columns: str) -> None:
    if missing := [name for name in columns if name not in rows]:
        names = ", ".join(missing)
        raise MissingColumnError(f"{purpose} needs columns that the rows lack: load {names} too")


def listed(items: Any) -> list[Any]:
    """Returns the items of a column or a list, or else a list of the one that is given."""
    if hasattr(items, "columns"):
        raise TypeError("this is a whole table: give one of its columns")
    if hasattr(items, "to_pylist"):  # Arrow's items are not Python's
        return list(items.to_pylist())
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def as_array(values: Any, dtype: type) -> NDArray[Any]:
    """Copies numbers, also from a tensor on any device, with or without a gradient."""
    if hasattr(values, "detach"):
        values = values.detach().cpu().double().numpy()
    return np.array(values, dtype)


def required_flip(rows: Mapping[str, Any], given: bool | None) -> bool:
    """Returns the caller's `flip` argument, or else the rows' own."""
    known = encoding_of(rows)
    flip = known.flip if known and given is None else given
    if flip is None:
        raise Error(
            "a plain dict does not say whether its rows are flipped: give flip=True or flip=False,"
            " or the rows as chessmill returned them"
        )
    return bool(flip)


def column_names(stored: Sequence[str]) -> list[str]:
    """Names a shard's columns as users see them: a sparse tensor's two columns are one."""
    parts = {f"{name}_{part}": name for name in TENSORS for part in ("index", "value")}
    return list(dict.fromkeys(parts.get(name, name) for name in stored))


def stored_names(columns: Sequence[str], layout: str) -> list[str]:
    names = []
    for name in columns:
        sparse = layout == "sparse" and name in TENSORS
        names += [f"{name}_index", f"{name}_value"] if sparse else [name]
    return names


def to_rows(batch: pa.RecordBatch, columns: Sequence[str], encoding: Encoding, layout: str) -> Rows:
    """Converts a batch. The arrays are writable and share no memory with the file."""
    return {
        name: _tensor(batch, name, encoding, layout) if name in TENSORS else _plain(batch, name)
        for name in columns
    }


def _plain(batch: pa.RecordBatch, name: str) -> NDArray[Any]:
    column = batch[name].cast(pa.float32()) if name in EVALS else batch[name]
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if pa.types.is_fixed_size_list(column.type):  # as another program may add
        return np.array(column.flatten()).reshape(len(column), column.type.list_size)
    if column.null_count and pa.types.is_signed_integer(column.type):
        column = column.fill_null(FILL.get(name, -1))
    values: NDArray[Any] = column.to_numpy(zero_copy_only=False, writable=True)
    return values


def _tensor(batch: pa.RecordBatch, name: str, encoding: Encoding, layout: str) -> NDArray[Any]:
    shape = (len(batch), *([encoding.history] if name == "history" else []), *encoding.shape)
    if layout == "dense" and not encoding.published:
        # What Arrow has decompressed is ours to keep; only the mapped file is read-only.
        return np.require(bytes_of(batch[name]).view(np.int8).reshape(shape), requirements="W")
    if layout != "sparse":
        lead = shape[: -len(encoding.shape)]
        packed = bytes_of(batch[name]).reshape(*lead, encoding.packed_size)
        return np.require(encoding.expand(packed), requirements="W")
    tensors = np.zeros(shape, np.int8)
    if len(batch):
        indices, values = batch[f"{name}_index"], batch[f"{name}_value"]
        rows = np.repeat(np.arange(len(batch)), indices.value_lengths().to_numpy())
        tensors.reshape(len(batch), -1)[rows, indices.flatten().to_numpy()] = values.flatten()
    return tensors


def bytes_of(column: pa.Array) -> NDArray[np.uint8]:
    """Returns the bytes of all of a column's values: tensors, lists or binaries."""
    if len(column) == 0:
        return np.zeros(0, np.uint8)
    if isinstance(column, pa.ExtensionArray):
        column = column.storage
    if pa.types.is_fixed_size_list(column.type):
        items = column.flatten()
        size = items.type.byte_width
        return np.frombuffer(items.buffers()[1], np.uint8, len(items) * size, items.offset * size)
    _, offsets, data = column.buffers()
    width = np.dtype("i8" if pa.types.is_large_binary(column.type) else "i4")
    bounds = np.frombuffer(offsets, width)[column.offset :]
    return np.frombuffer(data, np.uint8)[bounds[0] : bounds[len(column)]]
