"""The settings of a run, as flags and as the [train] table of a config file."""

import difflib
import json
import math
import tomllib
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from .._encoding import EVAL_SCALE
from .._errors import UsageError
from ..torch._buckets import MAX_OUTPUT_BUCKETS, Buckets
from ..torch._network import ACTIVATIONS, FEATURES

MAX_CONFIG_BYTES = 1 << 20
AUTO = -1.0  # as a weight decay: suit it to the data
NO_CLIP = -1.0

# config.toml leaves these out of an MLP's run, so that older versions can resume it.
UNSAVED = {"arch": "mlp", "king_buckets": "none", "output_buckets": 1, "clip": NO_CLIP}

Parser = Callable[[Any], Any]
"""Turns a flag's text or a TOML value into a setting, or raises ValueError."""


def number(low: float, high: float = math.inf, *, above: bool = False) -> Parser:
    def parse(value: Any) -> float:
        x = float(str(value))
        if not (low <= x <= high and math.isfinite(x)) or (above and x == low):
            bounds = f"above {low}" if above else f"at least {low}"
            raise ValueError(f"{value} must be {bounds}" + f", at most {high}" * (high < math.inf))
        return x

    return parse


def whole(low: int, high: float = math.inf) -> Parser:
    def parse(value: Any) -> int:
        exact = str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
        if not exact.strip().isdecimal() or int(exact) < low:
            raise ValueError(f"{value} must be a whole number, at least {low}")
        if int(exact) > high:
            raise ValueError(f"{value} must be at most {high}")
        return int(exact)

    return parse


def choice(*names: str) -> Parser:
    def parse(value: Any) -> str:
        if str(value).lower() not in names:
            raise ValueError(f"{value!r} is not one of {', '.join(names)}")
        return str(value).lower()

    return parse


def switch(value: Any) -> bool:
    return bool(choice("true", "false")(value) == "true")


def decay(value: Any) -> float:
    return AUTO if str(value) in ("auto", "-1", "-1.0") else float(number(0)(value))


def limit(value: Any) -> float:
    return NO_CLIP if float(str(value)) in (0, NO_CLIP) else float(number(1e-6, 1e6)(value))


def king_table(value: Any) -> str:
    return Buckets.parse(",".join(several(str)(value))).kings_text


def feature_names(value: Any) -> tuple[str, ...]:
    names = several(choice(*FEATURES))(value)
    return tuple(name for name in FEATURES if name in names)


def several(parse: Parser, separator: str | None = ",") -> Parser:
    def parse_each(value: Any) -> tuple[Any, ...]:
        if not isinstance(value, list):
            value = str(value).split(separator) if separator else [value]
        return tuple(map(parse, value))

    return parse_each


def setting(default: Any, parse: Parser, about: str) -> Any:
    return field(default=default, metadata={"parse": parse, "help": about})


@dataclass(frozen=True)
class Settings:
    """All that config.toml holds. The names and defaults are those of `chessmill train`."""

    dataset: tuple[str, ...] = setting(("shards",), several(str, None), "")
    dataset_hash: tuple[str, ...] = setting((), several(str), "")
    epochs: int = setting(10, whole(1), "epochs to train")
    batch_size: int = setting(1000, whole(1, 1 << 20), "samples in a step, over all processes")
    arch: str = setting(
        "mlp", choice("mlp", "perspective"), "mlp, or perspective, which has defaults of its own"
    )
    king_buckets: str = setting("none", king_table, "none, mirror, 4, 10, or a table with commas")
    output_buckets: int = setting(1, whole(1, MAX_OUTPUT_BUCKETS), "outputs, by number of pieces")
    layers: tuple[int, ...] = setting((256, 32), several(whole(1)), "sizes of the hidden layers")
    activation: str = setting("leaky_relu", choice(*ACTIVATIONS), ", ".join(ACTIVATIONS))
    optimizer: str = setting("adamw", choice("adamw", "adam"), "adamw or adam")
    lr: float = setting(0.001, number(0, above=True), "the first learning rate")
    schedule: str = setting(
        "cosine", choice("cosine", "linear", "constant"), "cosine, linear or constant"
    )
    weight_decay: float = setting(AUTO, decay, "a number, or auto to suit it to the data")
    clip: float = setting(NO_CLIP, limit, "the limit on weights; 0 is none, 1.98 for perspective")
    eval_weight: float = setting(0.75, number(0, 1), "the eval's share of the target")
    eval_weight_end: float | None = setting(None, number(0, 1), "what that share moves to")
    eval_scale: float = setting(EVAL_SCALE, number(0, 1, above=True), "logits in a centipawn")
    loss: str = setting("mse", choice("mse", "bce"), "mse or bce")
    epoch_size: int = setting(0, whole(0), "samples in an epoch; 0 is all")
    val_rows: int = setting(1_000_000, whole(1), "rows to validate on")
    chunks_in_memory: int = setting(64, whole(1), "chunks that each process shuffles together")
    features: tuple[str, ...] = setting(("board",), feature_names, ",".join(FEATURES))
    mirror: bool = setting(False, switch, "add mirrored positions where nobody can castle")
    mined_weight: float = setting(1.0, number(0, 1000), "how often a mined row is used")
    patience: int = setting(0, whole(0), "stop after so many epochs without a new best; 0 is never")
    init: str = setting("", str, "a checkpoint to start from")
    backend: str = setting("native", choice("native", "gorgonia"), "")
    precision: str = setting("fp32", choice("fp32", "bf16"), "fp32 or bf16")
    seed: int = setting(1, whole(0), "seeds the first weights and the order of the rows")

    @property
    def last_eval_weight(self) -> float:
        """The eval's share at the end of the run, which validation has throughout."""
        return self.eval_weight if self.eval_weight_end is None else self.eval_weight_end

    def to_toml(self) -> str:
        unsaved = UNSAVED if self.arch == "mlp" else {}
        # JSON's strings, numbers and lists are TOML's too.
        lines = (
            f"{key_name(name)} = {json.dumps(value, ensure_ascii=False)}\n"
            for name, value in asdict(self).items()
            if value not in (None, unsaved.get(name))
        )
        return "[train]\n" + "".join(lines)


# A config file may also hold these flags, which are not settings of the run.
PARSERS: dict[str, Parser] = {
    **{setting.name: setting.metadata["parse"] for setting in fields(Settings)},
    **{"out": str, "resume": str, "force": switch, "json": switch, "threads": whole(0, 1024)},
    "tensorboard": switch,
}


def key_name(name: str) -> str:
    return name.lower().replace("_", "-")


def read_config(path: Path) -> dict[str, Any]:
    """Returns the [train] table of a file, by field name."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise UsageError(f"{path} is over 1 MiB; check that it is the config file")
        text = data.decode(json.detect_encoding(data)).rstrip("\x1a\0")
        tables = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from error

    values: dict[str, Any] = {}
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise UsageError(f"{path}: {name!r} must stand in a table, such as [train]")
        if key_name(name) == "train":
            values |= dict(_parse(path, key, value) for key, value in table.items())
        elif difflib.get_close_matches(key_name(name), ["train"], cutoff=0.75):
            raise UsageError(f"{path}: unknown table [{name}]; did you mean [train]?")
    return values


def _parse(path: Path, key: str, value: Any) -> tuple[str, Any]:
    name = key_name(key).replace("-", "_")
    if name not in PARSERS:
        close = difflib.get_close_matches(name, PARSERS, n=1, cutoff=2 / 3)
        hint = f"; did you mean {key_name(close[0])!r}?" if close else ""
        raise UsageError(f"{path}: [train]: unknown key {key!r}{hint}")
    try:
        return name, PARSERS[name](value)
    except ValueError as error:
        raise UsageError(f"{path}: [train]: {key}: {error}") from error
