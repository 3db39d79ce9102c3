"""A dataset folder."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from itertools import accumulate, permutations
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike, NDArray

from . import _encode, _fen, _legal, _lists, _schema, _stream
from ._columns import Rows, column_names, flip_of, stored_names, to_rows, viewed
from ._encoding import Encoding
from ._errors import Error
from ._moves import FLIPPED
from ._remote import Fetcher, RemoteShard, is_address, redacted
from ._shard import REMEDY, Shard
from ._tables import FORMAT

SPLITS = ("train", "val", "test")
POSITION = ("board", "black_to_move", "castling", "chess960", "en_passant")

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]
Columns = Sequence[str] | None


class Dataset:
    """A folder written by `chessmill build-dataset`, or its http, s3 or hf address.

    Only what its manifest lists is read.
    """

    def __init__(self, path: StrPath = "shards") -> None:
        location = os.fspath(path)
        self._fetcher = Fetcher(location) if is_address(location) else None
        self.path: Path | str = redacted(location) if self._fetcher else Path(path).absolute()
        file = f"{self.path}/manifest.json"
        try:
            stored = self._fetcher.ask("manifest") if self._fetcher else Path(file).read_bytes()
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
        for number, s in enumerate(manifest["shards"]):
            about = s["split"], s["rows"], s["sha256"], expected(s["split"])
            if self._fetcher:
                shard: Shard = RemoteShard(
                    f"{self.path}/{s['path']}", *about, self._fetcher, number
                )
            else:
                shard = Shard(Path(self.path, s["path"]), *about)
            self._shards.append(shard)

    def __repr__(self) -> str:
        return f"chessmill.Dataset({str(self.path)!r})"

    def __fspath__(self) -> str:
        return self._fetcher.address if self._fetcher else str(self.path)

    @property
    def columns(self) -> list[str]:
        """The names of the columns of a row."""
        return column_names(self._schema.names)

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

    def encode(self, positions: _encode.Positions) -> Rows:
        """Returns the rows of FENs or python-chess boards, in this dataset's encoding."""
        encoding = self.encoding
        return _encode.encode(positions, encoding.spec, encoding.flip, encoding.history)

    def encode_moves(self, moves: _encode.Moves, rows: Mapping[str, Any]) -> NDArray[np.int16]:
        """Returns the index of each row's move, in the row's view."""
        self._check_view(rows)
        return _encode.encode_moves(moves, rows, self.encoding.flip)

    def decode_moves(self, indices: ArrayLike, rows: Mapping[str, Any]) -> list[str | None]:
        """Returns the real move that each row's index stands for, in UCI notation."""
        self._check_view(rows)
        return _encode.decode_moves(indices, rows, self.encoding.flip)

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
        position = self._positions(row)
        black = np.asarray(row["black_to_move"]).reshape(1)
        real = position.mirrored(black & self.encoding.flip)
        return _fen.fen(real, bool(black[0]), int(row["halfmove_clock"]), int(row["ply"]))

    def legal_moves(self, rows: Mapping[str, Any]) -> NDArray[np.bool_]:
        """Returns a mask over `MOVES` for a row, or for each row of a batch.

        It is flipped with the board, as the columns `move` and `best` are.
        """
        self._check_view(rows)
        require(rows, "legal_moves", *POSITION)
        black = np.asarray(rows["black_to_move"])
        upside_down = black.ravel() & (not self.encoding.flip)
        mask = _legal.legal_moves(self._positions(rows).mirrored(upside_down))
        mask[upside_down] = mask[upside_down][:, FLIPPED]
        return mask.reshape(*black.shape, len(FLIPPED))

    def _check_view(self, rows: Mapping[str, Any]) -> None:
        if flip_of(rows) not in (None, self.encoding.flip):
            raise Error(
                f"these rows have flip={flip_of(rows)}, but {self.path} is {self.encoding}:"
                " use the dataset that they came from, or this one's encode"
            )

    def _game_ids(self, split: str) -> NDArray[np.int64]:
        games = self.games(["game_id", "split"])
        return np.asarray(games["game_id"].filter(pc.equal(games["split"], split)))

    def _positions(self, rows: Mapping[str, Any]) -> _legal.Positions:
        """Decodes rows as they are stored."""

        def column(name: str) -> NDArray[Any]:
            return np.asarray(rows[name]).ravel()

        pieces = self.encoding.bitboards(column("board"))
        castling, chess960 = column("castling"), column("chess960")
        rooks = _fen.outermost_rooks(pieces)
        # A second rook may stand beyond the one that can castle; only the game's start tells.
        rights = (castling[:, None] >> np.arange(4) & 1).reshape(-1, 2, 2)
        doubtful = np.flatnonzero(chess960 & (castling != 0))
        for row in doubtful[(rights[doubtful] & _fen.two_rooks(pieces[doubtful])).any(axis=(1, 2))]:
            require(rows, "castling in Chess960", "game_id")
            if start := self._start_fens.get(int(column("game_id")[row])):
                flipped = self.encoding.flip and column("black_to_move")[row]
                named = _fen.named_rooks(start)[:: -1 if flipped else 1]
                rooks[row] = np.where(named >= 0, named, rooks[row])
        en_passant = column("en_passant").astype(np.int64)
        return _legal.Positions(pieces, en_passant, np.where(rights, rooks, -1), chess960)

    @cached_property
    def _start_fens(self) -> dict[int, str]:
        games = self.games(["game_id", "chess960", "start_fen"])
        games = games.filter(games["chess960"])
        return dict(zip(games["game_id"].to_pylist(), games["start_fen"].to_pylist(), strict=True))

    def _spans(self, split: str, columns: Columns, limit: int | None = None) -> list[_stream.Span]:
        """Plans to read a split: a span for each chunk."""
        if split not in SPLITS:
            raise ValueError(f"unknown split {split!r}: use train, val or test")
        names = self._check(columns)
        spans: list[_stream.Span] = []
        for shard in self._shards:
            if shard.split == split and (limit is None or _stream.total(spans) < limit):
                for chunk, rows in enumerate(shard.chunk_rows()):
                    read = partial(self._read, shard, chunk, names)
                    spans.append(_stream.Span(read, 0, rows, partial(shard.prefetch, chunk)))
        return _stream.take(spans, 0, _stream.total(spans) if limit is None else limit)

    def _check(self, columns: Columns) -> list[str]:
        names = [columns] if isinstance(columns, str) else list(columns or self.columns)
        for name in names:
            if name not in self.columns:
                raise Error(f"{self.path} has no column {name!r}, only {', '.join(self.columns)}")
        return list(dict.fromkeys(names))

    def _read(self, shard: Shard, chunk: int, columns: Sequence[str]) -> Rows:
        return self._convert(shard.read_chunk(chunk, stored_names(columns, self._layout)), columns)

    def _convert(self, batch: pa.RecordBatch, columns: Sequence[str]) -> Rows:
        widths = self._widths
        rows = to_rows(batch, [n for n in columns if n not in widths], self.encoding, self._layout)
        rows |= {n: _lists.padded(batch, n, widths[n]) for n in columns if n in widths}
        return viewed({name: rows[name] for name in columns}, self.encoding.flip)


class MissingColumnError(Error, KeyError):
    __str__ = Exception.__str__  # KeyError would put the message in quotes


def require(rows: Mapping[str, Any], purpose: str, *columns: str) -> None:
    if missing := [name for name in columns if name not in rows]:
        names = ", ".join(missing)
        raise MissingColumnError(f"{purpose} needs columns that the rows lack: load {names} too")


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
    names = datasets[0]._check(columns)
    return names if columns else [n for n in names if all(n in d.columns for d in datasets)]


def _check_held_out(datasets: Sequence[Dataset], split: str) -> None:
    """Refuses held-out rows of games that another of the datasets trains on."""
    for holder, trainer in permutations(datasets, 2):
        if shared := np.intersect1d(holder._game_ids(split), trainer._game_ids("train")).size:
            raise Error(
                f"{shared} {split} games of {holder.path} are training games in {trainer.path}:"
                " merge the datasets with chessmill.build, which puts each game in one split"
            )


def plan(
    datasets: Sequence[Dataset], split: str, columns: Columns, limit: int | None = None
) -> list[_stream.Span]:
    """Plans to read a split of each dataset in turn, by default in the columns that all have."""
    names = _shared_columns(datasets, columns)
    if split != "train":
        _check_held_out(datasets, split)
    spans: list[_stream.Span] = []
    for dataset in datasets:
        left = None if limit is None else limit - _stream.total(spans)
        spans += dataset._spans(split, names, left)
    return spans


def _load(datasets: Sequence[Dataset], split: str, columns: Columns, limit: int | None) -> Rows:
    spans, first = plan(datasets, split, columns, limit), datasets[0]
    empty = pa.RecordBatch.from_pylist([], first._schema)
    nothing = first._convert(empty, _shared_columns(datasets, columns))
    *starts, total = accumulate(map(len, spans), initial=0)
    rows = {name: np.empty((total, *a.shape[1:]), a.dtype) for name, a in nothing.items()}

    def fill(span: _stream.Span, start: int) -> None:
        for name, values in span.rows().items():
            rows[name][start : start + len(span)] = values

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(fill, spans, starts))
    return viewed(rows, first.encoding.flip)


def _batches(
    datasets: Sequence[Dataset], split: str, batch_size: int, columns: Columns
) -> Iterator[Rows]:
    spans = plan(datasets, split, columns)
    sizes = _stream.batch_sizes(_stream.total(spans), batch_size)
    return _stream.cut((span.rows() for span in spans), sizes)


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
