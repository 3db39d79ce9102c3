"""Whole games as sequences of move indices."""

import json
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa

from ._columns import FILL, Rows

COLUMNS = ["game_id", "split", "white", "black", "date", "result", "tags", "start_fen", "chess960"]


def sequences(
    chunks: Iterable[tuple[pa.RecordBatch, Callable[[str], bytes]]], split: str, max_len: int | None
) -> Rows:
    """Each chunk of the games table comes with a way to ask the program about it."""
    batches, lengths, indices = [], [], []
    for batch, ask in chunks:
        moves = np.frombuffer(ask("moves"), "<i2")  # a -1 ends each game
        counts = np.diff(np.flatnonzero(moves < 0), prepend=-1) - 1
        wanted = (np.asarray(batch["split"]) == split) & (counts > 0)
        batches.append(pa.table(batch).filter(wanted))
        lengths.append(counts[wanted])
        indices.append(moves[np.repeat(wanted, counts + 1) & (moves >= 0)])
    games, length = pa.concat_tables(batches, promote_options="permissive"), np.concatenate(lengths)

    width = int(length.max(initial=0)) if max_len is None else max_len
    flat = np.concatenate(indices)
    place = np.arange(len(flat)) - np.repeat(length.cumsum() - length, length)
    rows: Rows = {"moves": np.full((len(length), width), -1, np.int16)}
    rows["moves"][np.arange(width) < length[:, None]] = flat[place < width]
    rows["number_of_moves"] = length.astype(np.int32)
    rows |= {name: np.array(games[name]) for name in COLUMNS if name not in ("split", "result")}
    rows["result"] = np.array(games["result"].fill_null(FILL["result"]))
    rows["tags"] = np.array([json.loads(tags) for tags in rows["tags"]], object)
    for name, tag in (("white_elo", "WhiteElo"), ("black_elo", "BlackElo")):
        texts = (tags.get(tag, "") for tags in rows["tags"])
        known = (int(t) if t.isdecimal() and 0 < int(t) < 2**15 else FILL[name] for t in texts)
        rows[name] = np.fromiter(known, np.int16)
    return rows
