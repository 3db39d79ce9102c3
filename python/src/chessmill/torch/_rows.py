"""A split as a PyTorch dataset."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from .. import _stream
from .._columns import viewed
from .._dataset import Columns, Paths, open_all, plan

MAX_WORKERS = 1024  # that count their own passes
ROWS_AT_ONCE = 64  # that are expanded together, if they are handed out singly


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

    The rows of several datasets are mixed, and `dataset` is the first. With `packed`, the columns
    `board`, `history` and `legal` stay bits until `expand` has taken them to the device.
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
        packed: bool = False,
    ) -> None:
        rank = place()[0] if rank is None else rank
        world_size = place()[1] if world_size is None else world_size
        if not 0 <= rank < world_size:
            raise ValueError(f"rank {rank} is not one of {world_size}")
        if chunks_in_memory < 1:
            raise ValueError(f"chunks_in_memory is {chunks_in_memory}: it must be at least 1")
        datasets = open_all(path)
        self.dataset = datasets[0]
        spans, self._selection = plan(datasets, split, columns, packed=packed)
        # A rank keeps its rows for good, so ranks need not agree on which epoch it is.
        self._spans = _stream.share(_stream.permuted(spans, seed), rank, world_size)
        self._batched, self._window = batch_size is not None, chunks_in_memory
        largest_share = -(-_stream.total(spans) // world_size)
        size = ROWS_AT_ONCE if batch_size is None else batch_size
        self._sizes = _batch_sizes(_stream.total(self._spans), largest_share, size)
        self._seed = seed, rank
        # A DataLoader gives its workers copies of this object, so they count in shared memory.
        self._epochs = torch.zeros(MAX_WORKERS, dtype=torch.int64, device="cpu")
        self._epochs.share_memory_()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._epochs.share_memory_()

    def __len__(self) -> int:
        """This rank's batches, or without `batch_size` its rows."""
        return len(self._sizes) if self._batched else sum(self._sizes)

    def set_epoch(self, epoch: int) -> None:
        """Says which pass comes next. Only a run that is resumed needs to."""
        self._epochs.fill_(epoch)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        info = get_worker_info()
        worker, workers = (info.id, info.num_workers) if info else (0, 1)
        seed = (*self._seed, int(self._epochs[worker % MAX_WORKERS]), worker)
        self._epochs[worker::workers] += 1

        # A worker keeps its rows too, so none is lost or repeated if the counts ever differ.
        first, end = (len(self._sizes) * w // workers for w in (worker, worker + 1))
        own = _stream.take(self._spans, sum(self._sizes[:first]), sum(self._sizes[:end]))
        blocks = _stream.shuffled(_stream.permuted(own, *seed), self._window, *seed, worker)
        batches = map(self._selection.finish, _stream.cut(blocks, self._sizes[first:end]))
        if self._batched:
            return batches
        return (_stream.select(rows, i) for rows in batches for i in range(_stream.length(rows)))

    def expand(self, batch: Mapping[str, Any], device: Any = None) -> dict[str, Any]:
        """Moves a batch to a device, and there turns what is `packed` into the usual tensors."""
        encoding, rows = self.dataset.encoding, dict(batch)
        for name, values in batch.items():
            if torch.is_tensor(values) or getattr(values, "dtype", "O") != "O":
                rows[name] = torch.as_tensor(values).to(device, non_blocking=True)
        if not self._selection.packed:
            return viewed(rows, encoding)
        for name in rows.keys() & {"board", "history"} if encoding.spec != "tokens" else ():
            planes = _unpack(rows[name]).unflatten(-1, (-1, 64))
            tensors = encoding.arrange(planes, rows[name])
            rows[name] = tensors.reshape(*planes.shape[:-2], *encoding.shape)
        if "legal" in rows:
            rows["legal"] = _unpack(rows["legal"])[..., : len(encoding.moves)].bool()
        return viewed(rows, encoding)


def _unpack(packed: Tensor) -> Tensor:
    """Turns each byte of the last axis into eight, from its lowest bit."""
    shifts = torch.arange(8, dtype=torch.uint8, device=packed.device)
    return (packed[..., None] >> shifts & 1).flatten(-2)


def _batch_sizes(rows: int, largest_share: int, batch_size: int) -> list[int]:
    """Sizes a rank's batches so that all ranks get as many: one more would wait for ever."""
    sizes = _stream.batch_sizes(rows, batch_size)
    if sizes and sizes[0] > 1 and len(sizes) < len(_stream.batch_sizes(largest_share, batch_size)):
        sizes[:1] = sizes[0] // 2, sizes[0] - sizes[0] // 2
    return sizes
