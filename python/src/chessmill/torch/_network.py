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

from .._columns import require, required_flip
from .._dataset import StrPath
from .._encoding import EVAL_SCALE, Encoding
from .._errors import Error
from .._files import write_atomically
from ._buckets import PIECE_SQUARES, Buckets

FORMAT = 3
KEY = "chessmill"  # of the metadata
POSITIONS_KEY = "chessmill_positions"  # a sample of those trained on, which `evaluate` checks
CHECKSUM_KEY = "chessmill_sha256"
PERSPECTIVE_EVAL_SCALE = 0.0025
FEATURES = ("board", "history", "state", "ratings")
STATE_COLUMNS = ("black_to_move", "castling", "en_passant")
STATE_SIZE = 1 + 4 + 8
RATING_COLUMNS = ("white_elo", "black_elo", "black_to_move")
LEAD_STEPS = (10, 30, 50, 75, 100, 130, 160, 200, 250, 300, 400, 500, 700)
RATINGS_SIZE = 2 + 12 + 8 + 2 * len(LEAD_STEPS)
VALUE_HEAD = {"name": "value", "link": "sigmoid", "points": [1]}

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "leaky_relu": partial(nn.functional.leaky_relu, negative_slope=0.01),
    "relu": nn.functional.relu,
    "clipped_relu": partial(nn.functional.hardtanh, min_val=0.0, max_val=1.0),
    "screlu": lambda x: nn.functional.hardtanh(x, 0.0, 1.0).square(),
    "tanh": torch.tanh,
}


class Network(nn.Module):
    """A feed-forward value network that chessmill's commands can read.

    It maps inputs of shape (n, ...) to n expected scores from 0 to 1: the mover's with `flip`,
    otherwise White's. Those of `inputs(batch)` are in the batch's view.
    `activation` is a name, or one for each hidden layer.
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
        if self.encoding.published:
            raise ValueError(f"a Network is fed boards, as in 12x8x8, not the tensors of {spec}")
        self.eval_scale = eval_scale
        self.features = [name for name in FEATURES if name in features]
        self.activations = [activation] * len(layers) if isinstance(activation, str) else activation
        if "board" not in features or set(features) - set(FEATURES):
            raise ValueError(f"features {features}: give board, and any of {FEATURES[1:]}")
        if "history" in features and not history:
            raise ValueError("the history feature needs a dataset built with --history")
        if len(self.activations) != len(layers) or set(self.activations) - set(ACTIVATIONS):
            raise ValueError(f"activation {activation}: use one of {', '.join(ACTIVATIONS)}")
        boards = 1 + history * ("history" in features)
        inputs = boards * self.encoding.size + STATE_SIZE * ("state" in features)
        inputs += RATINGS_SIZE * ("ratings" in features)
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise([inputs, *layers, 1]))
        self.factoriser: nn.Linear | None = None
        self._heads: list[dict[str, Any]] = [VALUE_HEAD]
        self._buckets: Buckets | None = None
        self._quantisation: dict[str, int] = {}  # an imported network's qa and qb
        self._positions: str | None = None

    @classmethod
    def perspective(
        cls,
        spec: str = "12x8x8",
        flip: bool = False,
        history: int = 0,
        *,
        hidden: int = 256,
        activation: str = "screlu",
        king_buckets: str = "none",
        output_buckets: int = 1,
        factoriser: bool = False,
        eval_scale: float = PERSPECTIVE_EVAL_SCALE,
    ) -> Self:
        """Makes the network that engines use. Without `flip`, feed it `inputs(batch)`."""
        if activation not in ("screlu", "clipped_relu"):
            raise ValueError(f"a perspective network has screlu or clipped_relu, not {activation}")
        buckets = Buckets.parse(king_buckets, output_buckets)
        network = cls(spec, flip, history, layers=[], eval_scale=eval_scale)
        network._buckets, network.activations = buckets, [activation]
        first = nn.Linear(PIECE_SQUARES * buckets.king_count, hidden)
        network.layers = nn.ModuleList([first, nn.Linear(2 * hidden, buckets.outputs)])
        if factoriser:
            network.factoriser = nn.Linear(PIECE_SQUARES, hidden, bias=False)
            nn.init.zeros_(network.factoriser.weight)
        return network

    @property
    def columns(self) -> list[str]:
        """The columns that `inputs` may read."""
        others = {"state": STATE_COLUMNS, "ratings": RATING_COLUMNS}
        names = [name for feature in self.features for name in others.get(feature, [feature])]
        return list(dict.fromkeys([*names, "black_to_move"]))

    def inputs(self, batch: Mapping[str, Any], flip: bool | None = None) -> Tensor:
        """Lays a batch of rows out as input vectors, on the network's device.

        Rows in another view than the network's are turned, and get one more value, by which
        `forward` turns their scores back. Rows from chessmill know whether they are flipped;
        a plain dict needs `flip`.
        """
        weight, turn = next(self.parameters()), required_flip(batch, flip) != self.encoding.flip

        def column(name: str) -> Tensor:
            require(batch, "this network", name)
            values = torch.as_tensor(batch[name], device=weight.device)
            return values.flatten(1) if values.ndim > 1 else values[:, None]

        parts = [column(name) for name in self.features if name in ("board", "history")]
        if turn:
            parts = [torch.where(column("black_to_move"), self._turned(p), p) for p in parts]
        if "state" in self.features:
            black, castling, target = map(column, STATE_COLUMNS)
            if turn:
                castling = torch.where(black, castling >> 2 | (castling & 3) << 2, castling)
            numbers = torch.arange(8, dtype=torch.int8, device=weight.device)
            parts += [black, castling >> numbers[:4] & 1, (target >= 0) & (target % 8 == numbers)]
        if "ratings" in self.features:
            white, black, black_to_move = map(column, RATING_COLUMNS)
            swap = black_to_move & self.encoding.flip
            parts += rating_inputs(torch.where(swap, black, white), torch.where(swap, white, black))
        if self._buckets and not self.encoding.flip:
            parts.append(column("black_to_move"))
        if turn:
            parts.append(column("black_to_move"))
        return torch.cat(parts, dim=1).to(weight.dtype)

    def _turned(self, boards: Tensor) -> Tensor:
        """Mirrors the ranks and swaps the colours of flat boards."""
        planes = boards.unflatten(1, (-1, self.encoding.size // 64, 8, 8)).flip(3)
        swapped: Tensor = planes.roll(6, 2) if self.encoding.size == PIECE_SQUARES else -planes
        return swapped.flatten(1)

    def forward(self, inputs: Tensor, logits: bool = False) -> Tensor:
        """Returns the expected scores, or with `logits` their logits."""
        head, sums = self._heads[0], self._sums(inputs)[0]
        if head["link"] == "sigmoid":
            return sums.squeeze(1) if logits else sums.squeeze(1).sigmoid()
        scores = sums.softmax(1) @ sums.new_tensor(head["points"])
        return scores.logit() if logits else scores

    def outputs(self, inputs: Tensor) -> dict[str, Tensor]:
        """Returns the outputs of each head by its name, with a row for each input."""
        return {
            head["name"]: sums.sigmoid() if head["link"] == "sigmoid" else sums.softmax(1)
            for head, sums in zip(self._heads, self._sums(inputs), strict=True)
        }

    @property
    def _sizes(self) -> list[int]:
        return [len(head["points"]) for head in self._heads]

    def _turn(self, sums: Tensor, where: Tensor) -> Tensor:
        """Takes some rows of the last layer's sums to the other side's view."""
        heads = [x.flip(1) if x.shape[1] > 1 else -x for x in sums.split(self._sizes, dim=1)]
        return torch.where(where[:, None], torch.cat(heads, dim=1), sums)

    def _sums(self, inputs: Tensor) -> list[Tensor]:
        x, turned = inputs.flatten(1), None
        if self._buckets:
            width = self.encoding.size + (not self.encoding.flip)
        else:
            width = self.get_parameter("layers.0.weight").shape[1]
        if x.shape[1] == width + 1:
            x, turned = x[:, :width], x[:, width] != 0
        sums = self._two_views(x, self._buckets) if self._buckets else self._stack(x)
        if turned is not None:
            sums = self._turn(sums, turned)
        return list(sums.split(self._sizes, dim=1))

    def _stack(self, x: Tensor) -> Tensor:
        x = x.to(next(self.parameters()).dtype)
        for layer, activation in zip(self.layers, self.activations, strict=False):
            x = ACTIVATIONS[activation](layer(x))
        sums: Tensor = self.layers[-1](x)
        return sums

    def _two_views(self, x: Tensor, buckets: Buckets) -> Tensor:
        size, flip = self.encoding.size, self.encoding.flip
        if x.shape[1] != size + (not flip):
            raise ValueError(f"rows of {x.shape[1]} values do not fit: use inputs(batch)")
        mover = x.new_zeros(len(x)).long() if flip else x[:, size].long()
        board = x[:, :size]
        planes = board if size == PIECE_SQUARES else torch.cat([board > 0, board < 0], dim=1)
        row, piece_square = planes.nonzero(as_tuple=True)
        pieces = row.bincount(minlength=len(x))

        weight: Tensor = self.get_parameter("layers.0.weight")
        bias = self.get_parameter("layers.0.bias")
        if self.factoriser is not None:
            weight = weight + self.factoriser.weight.repeat(1, buckets.king_count)
        table, starts = weight.T.contiguous(), pieces.cumsum(0) - pieces
        views = (buckets.inputs(row, piece_square, side) for side in (mover, 1 - mover))
        sums = [nn.functional.embedding_bag(v, table, starts, mode="sum") + bias for v in views]
        outputs: Tensor = self.layers[1](ACTIVATIONS[self.activations[0]](torch.cat(sums, dim=1)))
        by_bucket = outputs.unflatten(1, (buckets.outputs, -1))
        own = by_bucket.take_along_dim(buckets.output(pieces)[:, None, None], dim=1).squeeze(1)
        return self._turn(own, mover == 1)

    def save(self, path: StrPath) -> None:
        """Writes a checkpoint."""
        if not all(weights.isfinite().all() for weights in self.parameters()):
            raise Error(f"{path} is not written: a weight is NaN or infinite")
        about = {
            "format": FORMAT,
            **asdict(self.encoding),
            "features": self.features,
            "eval_scale": self.eval_scale,
            "activations": [*self.activations, ",".join(head["link"] for head in self._heads)],
            "heads": self._heads,
            **({"feature_set": self._buckets.feature_set} if self._buckets else {}),
            **self._quantisation,
        }
        write_tensors(Path(path), self.state_dict(), about, self._positions)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Reads a checkpoint onto the CPU."""
        tensors, about, positions = read_tensors(Path(path))
        if "move_activation" in about:
            raise Error(f"{path} has a move head, which only the program computes: use predict")
        try:
            heads = about.get("heads", [VALUE_HEAD])
            if about["activations"][-1:] != [links := ",".join(head["link"] for head in heads)]:
                raise ValueError(f"the last activation is not {links}")
            if not all(t.isfinite().all() for t in tensors.values()):
                raise ValueError("a weight is not finite")
            with torch.device("meta"):
                network = cls._shaped_like(tensors, about)
                network._heads, last = (
                    heads,
                    network.get_parameter(f"layers.{len(network.layers) - 1}.weight"),
                )
                network.layers[-1] = nn.Linear(last.shape[1], len(last) * sum(network._sizes))
            network.load_state_dict(tensors, assign=True)
        except (KeyError, ValueError, TypeError, RuntimeError) as error:
            raise Error(f"{path} is damaged ({error}): use another checkpoint") from error
        network._positions = positions
        return network

    @classmethod
    def _shaped_like(cls, tensors: Mapping[str, Tensor], about: Mapping[str, Any]) -> Self:
        encoding, hidden = (
            (about["spec"], about["flip"], about["history"]),
            about["activations"][:-1],
        )
        layers = [len(tensors[f"layers.{k}.bias"]) for k in range(len(hidden))]
        if about.get("feature_set", "") in ("", "planes"):
            return cls(
                *encoding,
                layers=layers,
                activation=hidden,
                features=about["features"],
                eval_scale=about["eval_scale"],
            )
        buckets = Buckets.of_feature_set(about["feature_set"])
        if len(layers) != 1 or about["features"] != ["board"]:
            raise ValueError("a perspective network has one hidden layer, and is fed the board")
        network = cls.perspective(
            *encoding,
            hidden=layers[0],
            activation=hidden[0],
            king_buckets=buckets.kings_text,
            output_buckets=buckets.outputs,
            factoriser="factoriser.weight" in tensors,
            eval_scale=about["eval_scale"],
        )
        network._quantisation = {key: about[key] for key in ("qa", "qb") if key in about}
        return network


def rating_inputs(own: Tensor, other: Tensor) -> list[Tensor]:
    """The inputs for two columns of ratings, as docs/network.md defines them."""
    known, both = own > 0, (own > 0) & (other > 0)
    hundreds, steps = 100 * torch.arange(12, device=own.device), own.new_tensor(LEAD_STEPS)
    above, below = own >= 1550 + hundreds, known & (own < 1450 - hundreds[:8])
    leads = [both & (lead >= steps) for lead in (own - other, other - own)]
    return [~known, ~both, above, below, *leads]


def write_tensors(
    path: Path, tensors: Mapping[str, Tensor], about: object, positions: str | None
) -> None:
    plain = {name: t.detach().to("cpu", torch.float32).contiguous() for name, t in tensors.items()}
    metadata = {KEY: json.dumps(about)} | ({POSITIONS_KEY: positions} if positions else {})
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


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any], str | None]:
    """Reads a checkpoint's tensors, its description, and its list of positions as JSON."""
    if not path.is_file():
        raise Error(f"{path} is not a file: name a checkpoint, such as a run's best.safetensors")
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata, names = file.metadata() or {}, file.keys()
            if KEY not in metadata:
                raise Error(f"{path} is not chessmill's: it has no metadata key {KEY!r}")
            about = json.loads(metadata[KEY])
            if about["format"] > FORMAT:
                raise Error(f"{path} has the newer format {about['format']}: update chessmill")
            tensors = {name: file.get_tensor(name).clone() for name in names}
            if CHECKSUM_KEY in metadata and metadata[CHECKSUM_KEY] != checksum(metadata, tensors):
                raise Error(
                    f"{path} is damaged: its content does not match its checksum (the metadata"
                    f" key {CHECKSUM_KEY}); copy it again, or use another checkpoint of the run"
                )
            return tensors, about, metadata.get(POSITIONS_KEY)
    except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
        raise Error(f"{path} is damaged or not safetensors ({error}): copy it again") from error
