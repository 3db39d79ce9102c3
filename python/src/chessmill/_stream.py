"""Plans over chunks, and streams of rows: dividing, shuffling and cutting into batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ._columns import Rows, encoding_of, viewed


@dataclass(frozen=True)
class Span:
    """A range of the rows that a function reads. A list of spans plans a stream."""

    read: Callable[[], Rows]
    start: int
    stop: int
    prefetch: Callable[[], None] | None = None

    def __len__(self) -> int:
        return self.stop - self.start

    def rows(self) -> Rows:
        return select(self.read(), slice(self.start, self.stop))


def total(spans: Iterable[Span]) -> int:
    return sum(map(len, spans))


def take(spans: Iterable[Span], start: int, stop: int) -> list[Span]:
    """Narrows a plan to its rows from start up to stop."""
    taken, offset = [], 0
    for span in spans:
        low, high = max(start - offset, 0), min(stop - offset, len(span))
        if low < high:
            taken.append(replace(span, start=span.start + low, stop=span.start + high))
        offset += len(span)
    return taken


def share(spans: Sequence[Span], part: int, parts: int) -> list[Span]:
    """Returns one of several disjoint shares, which differ by at most one row."""
    rows = total(spans)
    return take(spans, rows * part // parts, rows * (part + 1) // parts)


def permuted(spans: Sequence[Span], *seed: int) -> list[Span]:
    return [spans[i] for i in np.random.default_rng(seed).permutation(len(spans))]


def shuffled(spans: Sequence[Span], window: int, *seed: int) -> Iterator[Rows]:
    """Reads a window of spans at a time and mixes their rows."""
    random = np.random.default_rng(seed)
    for first in range(0, len(spans), window):
        for span in spans[first + window * (first > 0) : first + 2 * window]:
            if span.prefetch:
                span.prefetch()
        rows = concatenate([span.rows() for span in spans[first : first + window]])
        order = random.permutation(length(rows))
        # Handing out a little at a time saves holding the window twice.
        for part in np.array_split(order, min(window, len(order))):
            yield viewed({n: c.take(part, axis=0) for n, c in rows.items()}, encoding_of(rows))


def batch_sizes(rows: int, batch_size: int) -> list[int]:
    if batch_size < 1:
        raise ValueError(f"batch_size is {batch_size}: it must be at least 1")
    whole, rest = divmod(rows, batch_size)
    return [batch_size] * whole + [rest] * (rest > 0)


def cut(blocks: Iterable[Rows], sizes: Iterable[int]) -> Iterator[Rows]:
    """Cuts a stream into batches of the given sizes, each at least 1."""
    stream = iter(blocks)
    rest: Rows = {}
    for size in sizes:
        parts = []
        while size:
            if length(rest) == 0:
                rest = next(stream)
            parts.append(select(rest, slice(size)))
            rest = select(rest, slice(size, None))
            size -= length(parts[-1])
        yield concatenate(parts)


def length(rows: Rows) -> int:
    return len(next(iter(rows.values()), ()))


def select(rows: Rows, index: Any) -> Rows:
    return viewed({name: column[index] for name, column in rows.items()}, encoding_of(rows))


def concatenate(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return viewed(columns, encoding_of(parts[0]))
