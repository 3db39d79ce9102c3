"""The columns that a caller asks for: stored ones, and those that are worked out on loading."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from . import _lists
from ._columns import TENSORS, Rows, bytes_of, stored_names, to_rows, viewed
from ._encoding import Encoding

ELO_SOURCES = ("white_elo", "black_elo", "black_to_move")

DERIVED: dict[str, tuple[str, ...]] = {
    "legal": (),
    "fen": (),
    "mover_elo": ELO_SOURCES,
    "opponent_elo": ELO_SOURCES,
    "action_values": ("line_moves", "line_evals", "black_to_move"),
}
"""The columns that are worked out, each with those that it is made from."""


@dataclass
class Selection:
    """Reads a chunk in a compact form, which `finish` expands once it is shuffled and cut."""

    columns: Sequence[str]
    stored: Sequence[str]  # the dataset's columns
    encoding: Encoding
    layout: str
    widths: dict[str, int]  # to which the list columns are padded
    packed: bool = False  # leaves `board`, `history` and `legal` as bits

    def _is_derived(self, name: str) -> bool:
        return name not in self.stored

    def _is_packed_by_program(self, name: str) -> bool:
        """Whether to have the program read and pack boards, which it does faster than Python."""
        return self.packed and name in TENSORS and not self._stays_packed(name)

    def _stays_packed(self, name: str) -> bool:
        """Whether boards are stored in the packed form that `read` is to give."""
        as_stored = self.encoding.published or (self.packed and self.layout == "packed")
        return as_stored and name in TENSORS

    @property
    def sources(self) -> list[str]:
        """The fields to read from a shard."""
        names = [s for n in self.columns for s in (DERIVED[n] if self._is_derived(n) else [n])]
        names = [name for name in dict.fromkeys(names) if not self._is_packed_by_program(name)]
        return stored_names(names or ["source"], self.layout)

    def read(self, batch: pa.RecordBatch, ask: Callable[[str], bytes]) -> Rows:
        """`ask` has the program work something out from the same chunk."""
        return viewed({n: self._column(batch, n, ask) for n in self.columns}, self.encoding)

    def _column(self, batch: pa.RecordBatch, name: str, ask: Callable[[str], bytes]) -> Any:
        encoding = self.encoding
        if self._is_derived(name):
            return self._derive(batch, name, ask)
        if name in self.widths:
            return _lists.padded(batch, name, self.widths[name])
        if not (self._is_packed_by_program(name) or self._stays_packed(name)):
            return to_rows(batch, [name], encoding, self.layout)[name]
        if self._is_packed_by_program(name):
            packed = np.frombuffer(ask("boards" if name == "board" else name), np.uint8)
        else:
            packed = bytes_of(batch[name])
        boards = [encoding.history] if name == "history" else []
        return packed.reshape(len(batch), *boards, encoding.packed_size)

    def _derive(self, batch: pa.RecordBatch, name: str, ask: Callable[[str], bytes]) -> Any:
        if name == "legal":
            return legal_bits(ask(name), self.encoding)
        if name == "fen":
            return np.array(ask(name).decode().splitlines(), object)
        first, second, black = (self._column(batch, source, ask) for source in DERIVED[name])
        if name == "action_values":
            sign = np.where(black & (not self.encoding.flip), np.float32(-1), np.float32(1))
            return np.stack([first, second * sign[:, None]], axis=1)
        return np.where(black == (name == "mover_elo"), second, first)

    def finish(self, rows: Rows) -> Rows:
        rows = rows.copy()
        if "board" in rows and self.encoding.published and not self.packed:
            rows["board"] = np.require(self.encoding.expand(rows["board"]), requirements="W")
        if "legal" in rows and self._is_derived("legal") and not self.packed:
            rows["legal"] = legal_mask(rows["legal"], self.encoding)
        if "action_values" in rows and self._is_derived("action_values"):
            moves, evals = rows["action_values"].swapaxes(0, 1)
            values = np.full((len(moves), len(self.encoding.moves)), np.nan, np.float32)
            row, line = np.nonzero(moves >= 0)
            values[row, moves[row, line].astype(np.intp)] = evals[row, line]
            rows["action_values"] = values
        return rows


def legal_bits(answer: bytes, encoding: Encoding) -> NDArray[np.uint8]:
    return np.frombuffer(answer, np.uint8).reshape(-1, -(-len(encoding.moves) // 8))


def legal_mask(bits: NDArray[np.uint8], encoding: Encoding) -> NDArray[np.bool_]:
    return np.unpackbits(bits, axis=1, count=len(encoding.moves), bitorder="little").view(bool)
