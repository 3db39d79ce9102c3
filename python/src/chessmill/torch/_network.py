"""A chessmill checkpoint as a PyTorch module, and back."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from .._dataset import StrPath
from .._encoding import Encoding
from .._errors import Error
from .._files import write_atomically

FORMAT = 1
CHECKSUM_KEY = "chessmill_sha256"
EVAL_SCALE = 0.00368208
FEATURES = ("board", "history", "state")
STATE_COLUMNS = ("black_to_move", "castling", "en_passant")
STATE_SIZE = 1 + 4 + 8

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "leaky_relu": partial(nn.functional.leaky_relu, negative_slope=0.01),
    "relu": nn.functional.relu,
    "clipped_relu": partial(nn.functional.hardtanh, min_val=0.0, max_val=1.0),
    "tanh": torch.tanh,
}


class Network(nn.Module):
    """A feed-forward value network that chessmill's commands can read.

    It maps inputs of shape (n, ...) to n expected scores from 0 to 1: the mover's with `flip`,
    otherwise White's. `activation` is a name, or one for each hidden layer.
    """

    def __init__(
        self,
        spec: str = "12x8x8",
        flip: bool = False,
        history: int = 0,
        *,
        layers: Sequence[int] = (256, 32),
        activation: str | Sequence[str] = "leaky_relu",
        features: Sequence[str] = ("board",),
        eval_scale: float = EVAL_SCALE,
    ) -> None:
        super().__init__()
        self.encoding = Encoding(spec, flip, history)
        self.eval_scale = eval_scale
        self.features = [name for name in FEATURES if name in features]
        self.activations = [activation] * len(layers) if isinstance(activation, str) else activation
        if "board" not in features or set(features) - set(FEATURES):
            raise ValueError(f"features {features}: give board, and history or state if wanted")
        if "history" in features and not history:
            raise ValueError("the history feature needs a dataset built with --history")
        if len(self.activations) != len(layers) or set(self.activations) - set(ACTIVATIONS):
            raise ValueError(f"activation {activation}: use one of {', '.join(ACTIVATIONS)}")
        boards = 1 + history * ("history" in features)
        inputs = boards * self.encoding.size + STATE_SIZE * ("state" in features)
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise([inputs, *layers, 1]))

    @property
    def columns(self) -> list[str]:
        """The columns that `inputs` reads."""
        tensors = [name for name in self.features if name != "state"]
        return [*tensors, *STATE_COLUMNS] if "state" in self.features else tensors

    def inputs(self, batch: Mapping[str, Any]) -> Tensor:
        """Lays a batch of rows out as input vectors, on the network's device."""
        weight = next(self.parameters())
        rows = {name: torch.as_tensor(batch[name], device=weight.device) for name in self.columns}
        parts = [rows[name].flatten(1) for name in self.features if name != "state"]
        if "state" in self.features:
            black, castling, target = (rows[name][:, None] for name in STATE_COLUMNS)
            numbers = torch.arange(8, dtype=torch.int8, device=weight.device)
            parts += [black, castling >> numbers[:4] & 1, (target >= 0) & (target % 8 == numbers)]
        return torch.cat(parts, dim=1).to(weight.dtype)

    def forward(self, inputs: Tensor, logits: bool = False) -> Tensor:
        """Returns the scores, or with `logits` the values before the sigmoid."""
        x = inputs.flatten(1).to(next(self.parameters()).dtype)
        for layer, activation in zip(self.layers, self.activations, strict=False):
            x = ACTIVATIONS[activation](layer(x))
        sums: Tensor = self.layers[-1](x).squeeze(1)
        return sums if logits else sums.sigmoid()

    def save(self, path: StrPath) -> None:
        """Writes a checkpoint."""
        if not all(weights.isfinite().all() for weights in self.parameters()):
            raise Error(f"{path} is not written: a weight is NaN or infinite")
        about = {
            "format": FORMAT,
            **asdict(self.encoding),
            "features": self.features,
            "eval_scale": self.eval_scale,
            "activations": [*self.activations, "sigmoid"],
        }
        write_tensors(Path(path), self.state_dict(), "chessmill", about)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Reads a checkpoint onto the CPU."""
        tensors, about = read_tensors(Path(path), "chessmill")
        try:
            if about.get("feature_set", "planes") not in ("", "planes"):
                raise ValueError(f"unknown feature set {about['feature_set']!r}")
            *hidden, last = about["activations"]
            if last != "sigmoid" or not all(t.isfinite().all() for t in tensors.values()):
                raise ValueError("a weight is not finite, or the last activation not sigmoid")
            with torch.device("meta"):
                network = cls(
                    about["spec"],
                    about["flip"],
                    about["history"],
                    layers=[len(tensors[f"layers.{k}.bias"]) for k in range(len(hidden))],
                    activation=hidden,
                    features=about["features"],
                    eval_scale=about["eval_scale"],
                )
            network.load_state_dict(tensors, assign=True)
        except (KeyError, ValueError, TypeError, RuntimeError) as error:
            raise Error(f"{path} is damaged ({error}): use another checkpoint") from error
        return network


def write_tensors(path: Path, tensors: Mapping[str, Tensor], key: str, about: object) -> None:
    plain = {name: t.detach().to("cpu", torch.float32).contiguous() for name, t in tensors.items()}
    metadata = {key: json.dumps(about)}
    metadata[CHECKSUM_KEY] = checksum(metadata, plain)
    write_atomically(path, with_sorted_header(safetensors.torch.save(plain, metadata)))


def with_sorted_header(file: bytes) -> bytes:
    """Makes equal files equal bytes: the library writes the metadata's keys in any order."""
    size = int.from_bytes(file[:8], "little")
    header = json.dumps(json.loads(file[8 : 8 + size]), sort_keys=True, separators=(",", ":"))
    return b"".join([file[:8], header.encode().ljust(size), memoryview(file)[8 + size :]])


def checksum(metadata: Mapping[str, str], tensors: Mapping[str, Tensor]) -> str:
    """The SHA-256 that docs/network.md defines."""
    digest = hashlib.sha256()
    for key in sorted(metadata.keys() - {CHECKSUM_KEY}):
        digest.update(f"{key}\0{metadata[key]}\0".encode())
    for name in sorted(tensors):
        digest.update(f"{name}\0".encode())
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def read_tensors(path: Path, key: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """Reads a safetensors file, and the JSON that chessmill keeps under a key of its metadata."""
    if not path.is_file():
        raise Error(f"{path} is not a file: name a checkpoint, such as a run's best.safetensors")
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata, names = file.metadata() or {}, file.keys()
            if key not in metadata:
                raise Error(f"{path} is not chessmill's: it has no metadata key {key!r}")
            about = json.loads(metadata[key])
            if about["format"] > FORMAT:
                raise Error(f"{path} has the newer format {about['format']}: update chessmill")
            tensors = {name: file.get_tensor(name).clone() for name in names}
            if CHECKSUM_KEY in metadata and metadata[CHECKSUM_KEY] != checksum(metadata, tensors):
                raise Error(
                    f"{path} is damaged: its content does not match its checksum (the metadata"
                    f" key {CHECKSUM_KEY}); copy it again, or use another checkpoint of the run"
                )
            return tensors, about
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise Error(f"{path} is damaged or not safetensors ({error}): copy it again") from error
