"""One Arrow or Parquet file of a dataset."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ._errors import Error
from ._schema import NULLABLE, Expected

REMEDY = "copy the dataset again, or build it anew"


@dataclass
class Shard:
    path: Path | str  # an address is only for messages
    split: str
    rows: int
    sha256: str
    expected: Expected

    @property
    def _is_parquet(self) -> bool:
        return str(self.path).endswith(".parquet")

    def _open(self, *chunks: int) -> pa.NativeFile:
        """Opens the file for reading its footer and these chunks."""
        return pa.memory_map(str(self.path))

    def prefetch(self, chunk: int) -> None:
        """Says that a chunk will soon be read."""

    @cached_property
    def _footer(self) -> pq.FileMetaData:
        with self._open() as file:
            return pq.read_metadata(file)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError as error:
            raise Error(f"{self.path} is in the manifest but missing: {REMEDY}") from error
        except (OSError, ValueError, pa.ArrowException) as error:
            raise Error(f"{self.path} cannot be read ({error}): {REMEDY}") from error

    @cached_property
    def schema(self) -> pa.Schema:
        """The schema, once it has been found to agree with the manifest."""
        with self._reading():
            if self._is_parquet:
                schema, metadata = self._footer.schema.to_arrow_schema(), self._footer.metadata
            else:
                with self._open() as file:
                    schema = pa.ipc.open_file(file).schema
                metadata = schema.metadata
            mismatch = self.expected.mismatch(schema, metadata)
        if mismatch:
            raise Error(f"{self.path} is damaged: {mismatch}; {REMEDY}")
        return schema

    def chunk_rows(self) -> list[int]:
        """Returns the number of rows in each record batch or row group."""
        narrowest = self.schema.field("source").name
        with self._reading():
            if self._is_parquet:
                groups = range(self._footer.num_row_groups)
                counts = [self._footer.row_group(i).num_rows for i in groups]
            else:
                # Only a batch knows its length, so read the narrowest column of each.
                with self._open_arrow([narrowest]) as reader:
                    counts = [len(reader.get_batch(i)) for i in range(reader.num_record_batches)]
        if sum(counts) != self.rows:
            raise Error(f"{self.path} has {sum(counts)} rows, the manifest {self.rows}: {REMEDY}")
        return counts

    def read_chunk(self, index: int, columns: Sequence[str]) -> pa.RecordBatch:
        batch = self._read_batch(index, columns)
        if self.split == "games":  # NULLABLE is about rows; a game may lack its players or its date
            return batch
        for name in (self.expected.types.keys() - NULLABLE) & set(columns):
            if batch[name].null_count:
                raise Error(f"{self.path} is damaged: its column {name} has nulls; {REMEDY}")
        return batch

    def _read_batch(self, index: int, columns: Sequence[str]) -> pa.RecordBatch:
        with self._reading():
            if self._is_parquet:
                with self._open(index) as file:
                    group = pq.ParquetFile(file, metadata=self._footer).read_row_group(
                        index, columns
                    )
                    return group.combine_chunks().to_batches()[0]
            with self._open_arrow(columns, index) as reader:
                return reader.get_batch(index)

    def read_table(self, columns: Sequence[str] | None) -> pa.Table:
        columns = list(columns or self.schema.names)
        chunks = [self._read_batch(i, columns) for i in range(len(self.chunk_rows()))]
        return pa.Table.from_batches(chunks)

    @contextmanager
    def _open_arrow(
        self, columns: Sequence[str], *chunks: int
    ) -> Iterator[pa.RecordBatchFileReader]:
        fields = [self.schema.names.index(name) for name in columns]
        options = pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False)
        with self._open(*chunks) as file:
            yield pa.ipc.open_file(file, options=options)

    def verify(self) -> None:
        with self._reading(), Path(self.path).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.sha256:
                raise Error(f"{self.path} is damaged: its checksum is not the manifest's; {REMEDY}")
        self.chunk_rows()
