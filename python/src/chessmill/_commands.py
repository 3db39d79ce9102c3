"""The program's commands as functions, and `serve`.

Keyword arguments are the command's flags, with underscores. None leaves a flag out, a list of
texts or a dict repeats it, and a list of numbers is joined by commas.
"""

import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, redirect_stdout
from datetime import date, datetime
from numbers import Number
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from . import _program
from ._dataset import Dataset, StrPath
from ._engine import Engine, Score, View, require_chess
from ._errors import UsageError
from ._policy import Policy, measure
from ._remote import is_address


class Table(Protocol):
    """A pandas or Polars data frame, or an Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Inputs = StrPath | Table | Iterable[StrPath | Table]
Player = StrPath | Score | Engine | Policy
Flag = Player | bool | float | date | Sequence[StrPath | float] | Mapping[str, object] | None

LARGEST_PIPED = 256 << 20  # the program's limit for Parquet on standard input


def build(inputs: Inputs | None = None, out: StrPath | None = None, **flags: Flag) -> Dataset:
    """Runs `chessmill build-dataset` on files, folders, URLs, datasets or data frames.

    Without inputs it uses the built-in sample. `out` is "shards", unless a config file says.
    """
    result = _call("build-dataset", inputs, {"out": out, **flags})
    return Dataset(out or result["out"])


def label(dataset: StrPath, out: StrPath, **flags: Flag) -> Dataset:
    """Runs `chessmill label`, and returns the labelled copy."""
    _call("label", dataset, {"out": out, **flags})
    return Dataset(out)


def mine(inputs: Inputs | None = None, **flags: Flag) -> dict[str, Any]:
    """Runs `chessmill mine`, and returns its counts. `dataset=` says where the rows go."""
    return _call("mine", inputs, flags)


def train(datasets: StrPath | Iterable[StrPath] | None = None, **flags: Flag) -> dict[str, Any]:
    """Runs `chessmill train`, and returns its result, in which "best" is the best checkpoint."""
    return _call("train", datasets, flags)


def evaluate(dataset: StrPath = "shards", **flags: Flag) -> dict[str, Any]:
    """Runs `chessmill evaluate` on a dataset or on puzzles, and returns its figures.

    A function as `engine` scores in the dataset's view, like the column `value`. A `Policy` is
    measured on a dataset's moves, and takes only `split` and `rows`.
    """
    engine = flags.get("engine")
    if _is_own(engine) and _is_dataset(dataset):
        data = dataset if isinstance(dataset, Dataset) else Dataset(dataset)
        if isinstance(engine, Policy):
            options: dict[str, Any] = {k: v for k, v in flags.items() if v is not None}
            del options["engine"]
            for name in options.keys() - {"split", "rows"}:
                raise UsageError(f"a Policy is evaluated with split and rows only, not {name}")
            return measure(engine, data, **options)
        flags["engine"] = _player(engine, "mover" if data.encoding.flip else "white")
    return _call("evaluate", dataset, flags)


def match(first: Player, second: Player, **flags: Flag) -> dict[str, Any]:
    """Runs `chessmill match`, and returns its result for the first player.

    A player may be a scoring function of this process, an `Engine` or a `Policy`.
    """
    if (_is_own(first) or _is_own(second)) and flags.get("workers") is None:
        flags["workers"] = 1  # games would take turns at the model, with their clocks running
    return _call("match", [first, second], flags)


def serve(score: Score | Engine | Policy) -> None:
    """Plays as a UCI engine on standard input and output, until told to quit.

    `score` takes a list of python-chess boards, and returns an expected score from 0 to 1 for
    each. An `Engine` allows other conventions, and a name. A `Policy` plays without a search.
    """
    out = sys.stdout
    # Not sys.stdin itself, whose lock the interpreter needs at its exit, while a thread reads on.
    commands = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    with redirect_stdout(sys.stderr):  # what the function prints is not UCI
        player = _player(score)
        from ._uci import Session  # needs python-chess

        Session(player, lambda line: print(line, file=out, flush=True)).run(commands)


def _call(command: str, inputs: Any, flags: Mapping[str, Flag]) -> dict[str, Any]:
    with ExitStack() as stack:
        line = _CommandLine(stack)
        words = [word for name, value in flags.items() for word in line.flag(name, value)]
        if inputs is not None:
            several = isinstance(inputs, Iterable) and not (
                isinstance(inputs, str | bytes | Mapping) or _is_table(inputs)
            )
            arguments = [line.argument(item) for item in (inputs if several else [inputs])]
            if not arguments:  # the command would fall back on its default
                raise UsageError(f"the list of inputs for {command} is empty")
            words += ["--", *arguments]
        return _program.run(command, words, line.stdin)


class _CommandLine:
    """Turns values into words, and keeps what those refer to until the stack closes."""

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self.stdin: IO[bytes] | None = None

    def flag(self, name: str, value: Any) -> Iterator[str]:
        if isinstance(value, np.ndarray):
            value = value.tolist()
        if isinstance(value, Mapping):
            texts = [f"{key}={_text(item)}" for key, item in value.items()]
        elif isinstance(value, list | tuple):
            texts = list(map(_text, value))
            if all(isinstance(item, Number) for item in value):
                texts = [",".join(texts)] if texts else []
        elif _is_own(value):
            texts = [self.argument(value)]
        else:
            texts = [] if value is None else [_text(value)]
        return (f"--{name.replace('_', '-')}={text}" for text in texts)

    def argument(self, value: Any) -> str:
        if _is_own(value):
            player = _player(value)
            from ._bridge import as_program  # needs python-chess

            return str(self._stack.enter_context(as_program(player)))
        if _is_table(value):
            return self._table(value)
        if not isinstance(value, str | os.PathLike):
            raise TypeError(f"an input is a path, a URL or a data frame, not {type(value)}")
        return os.fsdecode(value)

    def _table(self, frame: Any) -> str:
        folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="chessmill-"))
        path = Path(folder, "table.parquet")
        table = _to_arrow(frame)
        if not len(table):
            raise UsageError("the data frame has no rows")
        pq.write_table(table, path)
        if self.stdin or path.stat().st_size > LARGEST_PIPED:
            return str(path)
        # A dataset records the names of its inputs, and this one is the same in every run.
        self.stdin = self._stack.enter_context(path.open("rb"))
        return "-"


def _text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime):  # as pandas gives dates
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # so that 1e6 can be a count
    return str(value).lower() if isinstance(value, bool) else str(value)


def _is_own(value: object) -> bool:
    return callable(value) or isinstance(value, Engine | Policy)


def _player(value: Any, usual_view: View = "mover") -> Engine | Policy:
    require_chess()
    if isinstance(value, Policy):
        return value
    return (value if isinstance(value, Engine) else Engine(value))._with_view(usual_view)


def _is_dataset(path: StrPath) -> bool:
    remote_folder = is_address(os.fspath(path)) and not Path(path).suffix
    return isinstance(path, Dataset) or remote_folder or Path(path).is_dir()


def _is_table(value: object) -> bool:
    return hasattr(type(value), "columns") and not isinstance(value, Dataset)


def _to_arrow(frame: Any) -> pa.Table:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        named = any(name is not None for name in frame.index.names)
        # Arrow has no type for a column that mixes numbers and text, such as 35 and "#3".
        mixed = [n for n, c in frame.items() if c.dtype == object and _mixes_text(c.dropna())]
        frame = frame.astype(dict.fromkeys(mixed, "string"))
        return pa.Table.from_pandas(frame, preserve_index=named)
    polars = sys.modules.get("polars")
    if polars and isinstance(frame, polars.DataFrame | polars.LazyFrame):
        return frame.lazy().collect().to_arrow()
    return pa.table(frame)


def _mixes_text(column: Iterable[object]) -> bool:
    return len({isinstance(item, str) for item in column}) == 2
