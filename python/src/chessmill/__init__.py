"""chessmill from Python: building datasets, reading them, and playing with one's own model.

    import chessmill
    data = chessmill.build("games.pgn", out="shards", flip=True)
    rows = data.load("train")
    rows["board"].shape  # (n, 12, 8, 8)

`chessmill.torch` has the parts that need PyTorch.
"""

from ._columns import FILL, Rows
from ._commands import build, evaluate, label, match, mine, serve, train
from ._dataset import Dataset, batches, load
from ._encode import encode
from ._engine import Engine
from ._errors import Error
from ._moves import decode_moves, encode_moves
from ._policy import Policy
from ._tables import MOVES

__all__ = [
    "FILL",
    "MOVES",
    "Dataset",
    "Engine",
    "Error",
    "Policy",
    "Rows",
    "batches",
    "build",
    "decode_moves",
    "encode",
    "encode_moves",
    "evaluate",
    "label",
    "load",
    "match",
    "mine",
    "serve",
    "train",
]
