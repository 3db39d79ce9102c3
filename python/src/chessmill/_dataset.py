"""A dataset folder."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import accumulate, permutations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from . import _encode, _games, _lists, _moves, _schema, _stream
from ._columns import Rows, column_names, encoding_of, listed, require, viewed
from ._encoding import Encoding
from ._errors import Error
from ._remote import Fetcher, RemoteShard, is_address, redacted
from ._selection import DERIVED, Selection, legal_bits, legal_mask
from ._shard import REMEDY, Shard
from ._tables import FORMAT

if TYPE_CHECKING:
    import pyarrow.dataset

SPLITS = ("train", "val", "test")
POSITION = ("board", "black_to_move", "castling", "chess960", "en_passant")
REQUEST = 1 << 14  # the most rows in one request to the program

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]
Columns = Sequence[str] | None


class Dataset:
    """A folder written by `chessmill build-dataset`, or its http, s3 or hf address.

    Only what its manifest lists is read.
    """

    def __init__(self, path: StrPath = "shards") -> None:
        location = os.fspath(path)
        self._remote = is_address(location)
        self.path: Path | str = redacted(location) if self._remote else Path(path).absolute()
        self._fetcher = Fetcher(location if self._remote else str(self.path))
        file = f"{self.path}/manifest.json"
        try:
            stored = self._fetcher.ask("manifest") if self._remote else Path(file).read_bytes()
            self.manifest: dict[str, Any] = json.loads(stored)
            self._interpret(self.manifest)
        except (FileNotFoundError, NotADirectoryError):
            remedy = "name a folder that chessmill build-dataset wrote"
            raise Error(f"{path} is not a dataset: it has no manifest.json; {remedy}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise Error(f"{file} is damaged ({error!r}): {REMEDY}") from error

    def _interpret(self, manifest: dict[str, Any]) -> None:
        if manifest["format"] > FORMAT:
            raise Error(
                f"{self.path} has format {manifest['format']}, and this package reads"
                f" up to format {FORMAT}: update chessmill"
            )
        self.encoding = Encoding(manifest["spec"], manifest["flip"], manifest["history"])
        self._layout: str = manifest["layout"]
        self._widths = _lists.widths(manifest)
        if not all(_is_local(shard["path"]) for shard in manifest["shards"]):
            raise ValueError("a shard lies outside the dataset")
        expected = cache(partial(_schema.expected, manifest, self.encoding))
        self._shards: list[Shard] = []
        for s in manifest["shards"]:
            about = s["split"], s["rows"], s["sha256"], expected(s["split"])
            self._shards.append(
                RemoteShard(f"{self.path}/{s['path']}", *about, self._fetcher)
                if self._remote
                else Shard(Path(self.path, s["path"]), *about)
            )

    def __repr__(self) -> str:
        return f"chessmill.Dataset({str(self.path)!r})"

    def __fspath__(self) -> str:
        return self._fetcher.address

    def __len__(self) -> int:
        """The number of rows in all splits."""
        return sum(shard.rows for shard in self._shards if shard.split in SPLITS)

    @cached_property
    def columns(self) -> list[str]:
        """The names of the stored columns. One that someone has added must be in every shard."""
        first, *others = (shard for shard in self._shards if shard.split in SPLITS)
        return column_names(
            [
                name
                for name in first.schema.names
                if name in first.expected.types or all(name in s.schema.names for s in others)
            ]
        )

    @property
    def moves(self) -> tuple[str, ...]:
        """The move table, which `move`, `best`, `line_moves` and `legal` index."""
        return self.encoding.moves

    @property
    def _schema(self) -> pa.Schema:
        return next(shard for shard in self._shards if shard.split in SPLITS).schema

    def load(self, split: str = "train", columns: Columns = None, limit: int | None = None) -> Rows:
        """Reads a split, or its first `limit` rows, in the stored order."""
        return _load([self], split, columns, limit)

    def batches(
        self, split: str = "train", batch_size: int = 1000, columns: Columns = None
    ) -> Iterator[Rows]:
        """Streams a split in the stored order. The last batch may be short."""
        return _batches([self], split, batch_size, columns)

    def encode(self, positions: _encode.Positions, columns: Sequence[str] = ()) -> Rows:
        """Returns the rows of FENs or python-chess boards, in this dataset's encoding."""
        return _encode.encode(positions, **vars(self.encoding), columns=columns)

    def encode_moves(self, moves: _moves.Moves, rows: Mapping[str, Any]) -> NDArray[np.int16]:
        """Returns the index of each row's move, in the row's view."""
        self._check_view(rows)
        return _moves.to_indices(moves, rows, self.encoding)

    def decode_moves(self, indices: ArrayLike, rows: Mapping[str, Any]) -> list[str | None]:
        """Returns the real move that each row's index stands for, in UCI notation."""
        self._check_view(rows)
        return _moves.to_moves(indices, rows, self.encoding)

    def arrow(self, split: str = "train") -> "pyarrow.dataset.Dataset":
        """Returns a split, or "games", as it is stored, for DuckDB, Polars or pandas.

        A remote one is read into memory.
        """
        import pyarrow.dataset

        shards = self._shards_of(split, (*SPLITS, "games"))
        schema = shards[0].schema if shards else self._schema
        if self._remote or not shards:
            return pyarrow.dataset.dataset([s.read_table(None) for s in shards], schema)
        file_format = self.manifest["settings"]["file_format"]
        return pyarrow.dataset.dataset([str(s.path) for s in shards], schema, file_format)

    def sequences(self, split: str = "train", max_len: int | None = None) -> Rows:
        """Returns a split's games with their tags, and their `moves` numbered like `move`.

        Each is cut or padded with -1 to `max_len` half-moves, by default those of the longest.
        """
        self._shards_of(split)
        chunks = (
            (shard.read_chunk(chunk, _games.COLUMNS), self._asker(shard, chunk))
            for shard in self._shards_of("games", ["games"])
            for chunk in range(len(shard.chunk_rows()))
        )
        return _games.sequences(chunks, split, max_len)

    def games(self, columns: Columns = None) -> pa.Table:
        """Reads the games table, which `game_id` joins."""
        tables = [shard.read_table(columns) for shard in self._shards if shard.split == "games"]
        return pa.concat_tables(tables, promote_options="permissive")

    def verify(self) -> None:
        """Compares every file with the manifest: its checksum, encoding, columns and rows."""
        for shard in self._shards:
            shard.verify()

    def fen(self, rows: Mapping[str, Any], index: int | None = None) -> str:
        """Returns the real, unflipped position of one row, or of a batch's row `index`."""
        self._check_view(rows)
        row = {name: column if index is None else column[index] for name, column in rows.items()}
        require(row, "fen", *POSITION, "halfmove_clock", "ply")
        if np.ndim(row["ply"]):
            raise ValueError("these are several rows: say which, as in fen(rows, 0)")
        return self._apply_rules("fen", viewed(row, encoding_of(rows))).decode().strip()

    def legal_moves(self, rows: Mapping[str, Any]) -> NDArray[np.bool_]:
        """Returns the column `legal` for a row, or for each row of a batch."""
        self._check_view(rows)
        require(rows, "legal_moves", *POSITION)
        mask = legal_mask(
            legal_bits(self._apply_rules("legal", rows), self.encoding), self.encoding
        )
        return mask.reshape(*np.shape(rows["black_to_move"]), len(self.moves))

    def _apply_rules(self, kind: str, rows: Mapping[str, Any]) -> bytes:
        """Asks the program for the rows' "fen" or "legal". It needs `game_id` only in Chess960."""
        encoding = encoding_of(rows) or self.encoding  # 6x8x8 and 12x8x8 pack to the same bytes
        columns: list[NDArray[Any]] = [encoding.pack(np.asarray(rows["board"]))]
        count = len(columns[0])
        for name, dtype in (_encode.STATE | {"game_id": np.int64}).items():
            values = np.asarray(rows.get(name, -1 if name == "game_id" else 0)).reshape(-1)
            values = values.clip(0) if name == "en_passant" else values
            columns.append(np.broadcast_to(values.astype(dtype), count))
        parts = (
            [c[first : first + REQUEST] for c in columns] for first in range(0, count, REQUEST)
        )
        return b"".join(
            self._fetcher.ask(kind, "-", len(part[0]), b"".join(c.tobytes() for c in part))
            for part in parts
        )

    def _check_view(self, rows: Mapping[str, Any]) -> None:
        own, theirs = self.encoding, encoding_of(rows) or self.encoding
        if theirs.flip != own.flip or theirs.moves is not own.moves:
            raise Error(
                f"these rows have flip={theirs.flip} in {theirs.spec}, but {self.path} is {own}:"
                " use the dataset that they came from, or this one's encode"
            )

    def _game_ids(self, split: str) -> NDArray[np.int64]:
        games = self.games(["game_id", "split"])
        return np.asarray(games["game_id"].filter(pc.equal(games["split"], split)))

    def _shards_of(self, split: str, known: Sequence[str] = SPLITS) -> list[Shard]:
        if split not in known:
            choices = f"{', '.join(known[:-1])} or {known[-1]}"
            raise ValueError(f"unknown split {split!r}: use {choices}")
        return [shard for shard in self._shards if shard.split == split]

    def _asker(self, shard: Shard, chunk: int) -> Callable[[str], bytes]:
        """Returns a function that sends the program a request about one chunk, such as "legal"."""
        return lambda kind: self._fetcher.ask(kind, shard.sha256, chunk)

    def _select(self, columns: Sequence[str], packed: bool = False) -> Selection:
        for name in columns:
            if name in self.columns:
                continue
            if name not in DERIVED:
                names = ", ".join(dict.fromkeys([*self.columns, *DERIVED]))
                raise Error(f"{self.path} has no column {name!r}, only {names}")
            if not set(DERIVED[name]) <= set(self.columns):
                raise Error(f"{name} needs the scores of moves: label {self.path} with multipv")
        return Selection(columns, self.columns, self.encoding, self._layout, self._widths, packed)

    def _spans(self, split: str, selection: Selection, limit: int | None) -> list[_stream.Span]:
        """Plans to read a split: a span for each chunk."""
        spans: list[_stream.Span] = []
        for shard in self._shards_of(split):
            if limit is None or _stream.total(spans) < limit:
                for chunk, rows in enumerate(shard.chunk_rows()):
                    read = partial(self._read, shard, chunk, selection)
                    spans.append(_stream.Span(read, 0, rows, partial(shard.prefetch, chunk)))
        return _stream.take(spans, 0, _stream.total(spans) if limit is None else limit)

    def _read(self, shard: Shard, chunk: int, selection: Selection) -> Rows:
        batch = shard.read_chunk(chunk, selection.sources)
        return selection.read(batch, self._asker(shard, chunk))


def _is_local(path: str) -> bool:
    return not Path(path).anchor and ".." not in Path(path).parts


def open_all(paths: Paths) -> list[Dataset]:
    """Opens one dataset, or several whose rows can be mixed."""
    datasets = list(map(Dataset, [paths] if isinstance(paths, str | os.PathLike) else paths))
    if not datasets:
        raise ValueError("the list of datasets is empty")
    first = datasets[0]
    for other in datasets:
        if other.encoding != first.encoding:
            raise Error(
                f"{first.path} is {first.encoding}, but {other.path} is {other.encoding}:"
                " chessmill.build makes a copy of one in the other's encoding"
            )
        # Lines are padded to the widest of them all.
        other._widths = {n: max(d._widths.get(n, 0) for d in datasets) for n in other._widths}
    return datasets


def _shared_columns(datasets: Sequence[Dataset], columns: Columns) -> list[str]:
    if columns:
        return list(dict.fromkeys(listed(columns)))
    return [name for name in datasets[0].columns if all(name in d.columns for d in datasets)]


def _check_held_out(datasets: Sequence[Dataset], split: str) -> None:
    """Refuses held-out rows of games that another of the datasets trains on."""
    for holder, trainer in permutations(datasets, 2):
        if shared := np.intersect1d(holder._game_ids(split), trainer._game_ids("train")).size:
            raise Error(
                f"{shared} {split} games of {holder.path} are training games in {trainer.path}:"
                " merge the datasets with chessmill.build, which puts each game in one split"
            )


def plan(
    datasets: Sequence[Dataset],
    split: str,
    columns: Columns,
    limit: int | None = None,
    packed: bool = False,
) -> tuple[list[_stream.Span], Selection]:
    """Plans to read a split of each dataset in turn, by default in the columns that all have.

    What the spans give goes through the selection's `finish`.
    """
    selections = [d._select(_shared_columns(datasets, columns), packed) for d in datasets]
    if split != "train":
        _check_held_out(datasets, split)
    spans: list[_stream.Span] = []
    for dataset, selection in zip(datasets, selections, strict=True):
        left = None if limit is None else limit - _stream.total(spans)
        spans += dataset._spans(split, selection, left)
    return spans, selections[0]


def _load(datasets: Sequence[Dataset], split: str, columns: Columns, limit: int | None) -> Rows:
    spans, selection = plan(datasets, split, columns, limit)
    empty = pa.RecordBatch.from_pylist([], datasets[0]._schema)
    nothing = selection.finish(selection.read(empty, lambda _: b""))
    *starts, total = accumulate(map(len, spans), initial=0)
    rows = {name: np.empty((total, *a.shape[1:]), a.dtype) for name, a in nothing.items()}

    def fill(span: _stream.Span, start: int) -> None:
        for name, values in selection.finish(span.rows()).items():
            rows[name][start : start + len(span)] = values

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(fill, spans, starts))
    return viewed(rows, selection.encoding)


def _batches(
    datasets: Sequence[Dataset], split: str, batch_size: int, columns: Columns
) -> Iterator[Rows]:
    spans, selection = plan(datasets, split, columns)
    sizes = _stream.batch_sizes(_stream.total(spans), batch_size)
    return map(selection.finish, _stream.cut((span.rows() for span in spans), sizes))


def load(
    path: Paths = "shards",
    split: str = "train",
    columns: Columns = None,
    limit: int | None = None,
) -> Rows:
    """Reads a split as NumPy arrays by column name, with `board` in the spec's shape.

    A null is NaN in floats, which `eval` and `line_evals` are, and in integers the column's value
    in `FILL`. Several datasets are read one after the other.
    """
    return _load(open_all(path), split, columns, limit)


def batches(
    path: Paths = "shards", split: str = "train", batch_size: int = 1000, columns: Columns = None
) -> Iterator[Rows]:
    """Streams what `load` returns, a batch at a time."""
    return _batches(open_all(path), split, batch_size, columns)
