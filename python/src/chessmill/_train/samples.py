"""Rows as training samples: targets, mirrored copies, repeated mined rows and their order."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _stream
from .._columns import TENSORS, Rows
from .._dataset import Dataset
from .._errors import Error
from .._stream import Span
from .settings import Settings

MINED = 2
LABELS = ("value", "eval", "source", "castling")


class Samples:
    """Plans what each epoch reads. A sample is the columns given, and `target`.

    If the eval weight moves, that is the target at the run's end, and `first_target` at its start.
    """

    def __init__(
        self, datasets: Sequence[Dataset], columns: Sequence[str], settings: Settings
    ) -> None:
        self.datasets, self.columns, self.settings = datasets, columns, settings
        self.train = [span for dataset in datasets for span in self._plan_training(dataset)]
        if not self.train:
            raise Error(
                "there is nothing to train on: no training row has a result or an eval;"
                " give them evals with chessmill label"
            )
        held_out = self.first_rows("val", settings.val_rows)
        self.held_out = bool(held_out)
        self.val = held_out or self.first_rows("train", settings.val_rows)
        self.epoch_size = settings.epoch_size or _stream.total(self.train)

    def epoch(self, epoch: int, sizes: Sequence[int], rank: int, ranks: int) -> Iterator[Rows]:
        """Yields a rank's part of each batch of an epoch: nothing, where a batch is too small."""
        one_pass, seed = _stream.total(self.train), self.settings.seed
        passes, start = divmod(epoch * self.epoch_size, one_pass)
        order = [
            span
            for later in range(math.ceil((start + self.epoch_size) / one_pass))
            for span in _stream.permuted(self.train, seed, passes + later)
        ]
        start += sum(size * rank // ranks for size in sizes)
        parts = [size * (rank + 1) // ranks - size * rank // ranks for size in sizes]
        own = _stream.take(order, start, start + sum(parts))
        blocks = _stream.shuffled(own, self.settings.chunks_in_memory, seed, epoch, rank)
        batches = _stream.cut(blocks, filter(None, parts))
        return (next(batches) if part else {} for part in parts)

    def first_rows(self, split: str, count: int) -> list[Span]:
        """Takes equally many from each dataset: mined rows only if there are no others."""
        each = max(count // len(self.datasets), 1)
        for mined in (False, True):
            spans = [s for d in self.datasets for s in self._first_rows(d, split, each, mined)]
            if spans:
                break
        return spans

    def suitable_decay(self) -> float:
        """What --weight-decay auto stands for; docs/training.md explains the formula."""
        if self.settings.optimizer != "adamw":
            return 0.0
        rows, results = 0, 0.0
        eval_weight = (self.settings.eval_weight + self.settings.last_eval_weight) / 2
        for dataset in self.datasets:
            for labels, _ in self._chunks(dataset, "train"):
                has_eval, has_value = ~np.isnan(labels["eval"]), ~np.isnan(labels["value"])
                rows += int((has_eval | has_value).sum())
                results += float((has_value * (1 - eval_weight * has_eval)).sum())
        games = sum(dataset.manifest["games"]["kept"] for dataset in self.datasets)
        return round(min(370 * math.hypot(results / rows, 0.1) / math.sqrt(games), 5.0), 2)

    def _plan_training(self, dataset: Dataset) -> Iterator[Span]:
        # Each copy is a span of its own, which the shuffle sends to another part of the epoch.
        whole, fraction = divmod(self.settings.mined_weight, 1)
        copies = [(False, 1.0), *[(True, 1.0)] * int(whole), (True, fraction)]
        for labels, chunk in self._chunks(dataset, "train"):
            for mined, share in copies:
                for mirrored in (False, True) if self.settings.mirror else (False,):
                    count = round(share * int(usable(labels, mined, mirrored).sum()))
                    if count:
                        yield Span(partial(self._read, chunk, mined, mirrored), 0, count)

    def _first_rows(self, dataset: Dataset, split: str, wanted: int, mined: bool) -> Iterator[Span]:
        for labels, chunk in self._chunks(dataset, split):
            count = min(wanted, int(usable(labels, mined, False).sum()))
            if count:
                yield Span(partial(self._read, chunk, mined, False), 0, count)
            wanted -= count
            if not wanted:
                break

    def _chunks(self, dataset: Dataset, split: str) -> Iterator[tuple[Rows, Span]]:
        chunks = dataset._spans(split, [*self.columns, *LABELS])
        return zip((span.rows() for span in dataset._spans(split, LABELS)), chunks, strict=True)

    def _read(self, chunk: Span, mined: bool, mirrored: bool) -> Rows:
        rows = chunk.rows()
        keep = usable(rows, mined, mirrored)
        if not keep.all():
            rows = _stream.select(rows, keep)
        samples = {name: rows[name] for name in self.columns}
        # Flat, so that datasets of the specs 12x8x8 and 768 mix.
        samples |= {name: rows[name].reshape(keep.sum(), -1) for name in TENSORS if name in rows}
        settings = self.settings
        samples["target"] = targets(rows, settings.last_eval_weight, settings.eval_scale)
        if settings.eval_weight != settings.last_eval_weight:
            samples["first_target"] = targets(rows, settings.eval_weight, settings.eval_scale)
        return mirror(samples) if mirrored else samples


def usable(rows: Rows, mined: bool, mirrored: bool) -> NDArray[np.bool_]:
    labelled = ~np.isnan(rows["eval"]) | ~np.isnan(rows["value"])
    chosen: NDArray[np.bool_] = labelled & ((rows["source"] == MINED) == mined)
    return chosen & (rows["castling"] == 0) if mirrored else chosen


def targets(rows: Rows, eval_weight: float, eval_scale: float) -> NDArray[np.float32]:
    value, score = rows["value"], rows["eval"]
    expected = 0.5 + 0.5 * np.tanh(score * (eval_scale / 2))  # the logistic, without overflow
    blend = np.where(np.isnan(value), expected, eval_weight * expected + (1 - eval_weight) * value)
    return np.where(np.isnan(score), value, blend).astype(np.float32)


def mirror(samples: Rows) -> Rows:
    """Swaps left and right."""

    def mirrored(name: str, column: NDArray[Any]) -> NDArray[Any]:
        if name in TENSORS:
            return column.reshape(-1, 8)[:, ::-1].reshape(column.shape)
        return np.where(column >= 0, column ^ 7, column) if name == "en_passant" else column

    return {name: mirrored(name, column) for name, column in samples.items()}
