"""A split as a PyTorch dataset."""

import os
from collections.abc import Iterator
from typing import Any

import torch
import torch.distributed as dist
from torch.utils.data import IterableDataset, get_worker_info

from .. import _stream
from .._dataset import Columns, Paths, open_all, plan

MAX_WORKERS = 1024  # that count their own passes


def place() -> tuple[int, int]:
    """Returns this process's rank, and the number of processes."""
    if dist.is_available() and dist.is_initialized():
        return dist.get_rank(), dist.get_world_size()
    if dist.is_available() and dist.is_torchelastic_launched():  # before init_process_group
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1


class ShuffledRows(IterableDataset[dict[str, Any]]):
    """Streams a split in a new order on every pass, each row to one worker of one rank.

    An item is one row, for `DataLoader` to collate. With `batch_size` it is a whole batch, which
    is many times faster: give `DataLoader` `batch_size=None` then. Ranks get equal shares, to
    within one row. `rank` and `world_size` default to those of `torch.distributed`.

    The rows of several datasets are mixed, and `dataset` is the first.
    """

    def __init__(
        self,
        path: Paths = "shards",
        split: str = "train",
        batch_size: int | None = None,
        columns: Columns = None,
        *,
        seed: int = 1,
        chunks_in_memory: int = 8,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        rank = place()[0] if rank is None else rank
        world_size = place()[1] if world_size is None else world_size
        if not 0 <= rank < world_size:
            raise ValueError(f"rank {rank} is not one of {world_size}")
        if chunks_in_memory < 1:
            raise ValueError(f"chunks_in_memory is {chunks_in_memory}: it must be at least 1")
        datasets = open_all(path)
        self.dataset = datasets[0]
        spans = plan(datasets, split, columns)
        # A rank keeps its rows for good, so ranks need not agree on which epoch it is.
        self._spans = _stream.share(_stream.permuted(spans, seed), rank, world_size)
        self._largest_share = -(-_stream.total(spans) // world_size)
        self._batch_size, self._window = batch_size, chunks_in_memory
        self._seed = seed, rank
        # A DataLoader gives its workers copies of this object, so they count in shared memory.
        self._epochs = torch.zeros(MAX_WORKERS, dtype=torch.int64, device="cpu")
        self._epochs.share_memory_()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._epochs.share_memory_()

    def set_epoch(self, epoch: int) -> None:
        """Says which pass comes next. Only a run that is resumed needs to."""
        self._epochs.fill_(epoch)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        info = get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        seed = (*self._seed, int(self._epochs[worker % MAX_WORKERS]), worker)
        self._epochs[worker::workers] += 1

        # A worker keeps its rows too, so none is lost or repeated if the counts ever differ.
        spans = _stream.permuted(_stream.share(self._spans, worker, workers), *seed)
        blocks = _stream.shuffled(spans, self._window, *seed, worker)
        if self._batch_size is not None:
            return _stream.cut(blocks, self._sizes(self._batch_size, worker, workers))
        return (_stream.select(rows, i) for rows in blocks for i in range(_stream.length(rows)))

    def _sizes(self, batch_size: int, worker: int, workers: int) -> list[int]:
        """Sizes a worker's batches so that all ranks get as many: one more would wait for ever."""

        def sizes(rows: int, worker: int) -> list[int]:
            share = rows * (worker + 1) // workers - rows * worker // workers
            return _stream.batch_sizes(share, batch_size)

        rows = _stream.total(self._spans)
        own = sizes(rows, worker)
        missing = sum(
            len(sizes(self._largest_share, w)) - len(sizes(rows, w)) for w in range(workers)
        )
        if missing and worker == workers - 1 and own and own[0] > 1:
            own[:1] = own[0] // 2, own[0] - own[0] // 2
        return own
