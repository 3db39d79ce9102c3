"""chessmill's datasets as NumPy arrays.

    import chessmill
    rows = chessmill.load("shards", split="train")
    rows["board"].shape  # (n, 12, 8, 8)

`chessmill.torch` has the parts that need PyTorch.
"""

from ._columns import FILL, Rows
from ._dataset import Dataset, batches, load
from ._errors import Error
from ._moves import MOVES

__all__ = ["FILL", "MOVES", "Dataset", "Error", "Rows", "batches", "load"]
