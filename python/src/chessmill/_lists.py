"""The list columns of `label --multipv` and `--wdl`, as arrays of one width."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ._columns import EVALS, FILL
from ._errors import Error
from ._tables import columns_of


def widths(manifest: Mapping[str, Any]) -> dict[str, int]:
    """Returns the most items in a row of each of a dataset's list columns."""
    columns = columns_of(manifest).items()
    return {c.name: c.width or most for c, most in columns if c.type.startswith("list")}


def padded(batch: pa.RecordBatch, name: str, width: int) -> NDArray[Any]:
    lengths = batch[name].value_lengths().fill_null(0).to_numpy()
    items = batch[name].flatten()
    if items.null_count or lengths.max(initial=0) > width:
        raise Error(f"a shard is damaged: a row of {name} has a null item, or more than {width}")
    fill = np.float32("nan") if name in EVALS else np.int16(FILL[name])
    rows = np.full((len(batch), width), fill)
    rows[np.arange(width) < lengths[:, None]] = items.to_numpy()
    return rows
