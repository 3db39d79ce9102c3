"""chessmill's datasets and checkpoints in PyTorch. Needs the extra `chessmill[torch]`."""

from ._network import Network
from ._rows import ShuffledRows

__all__ = ["Network", "ShuffledRows"]
