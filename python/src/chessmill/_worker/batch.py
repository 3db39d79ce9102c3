"""Samples by their non-zero inputs, as the program sends them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

INDEX_BITS = 0x7FFF  # the sign bit of an input says that its value is -1


@dataclass
class Batch:
    views: int
    starts: Tensor  # int32: where each view of each sample starts in inputs, and the last ends
    buckets: Tensor  # int32: each sample's output bucket
    targets: Tensor  # float32: a row for each sample, which may be empty
    inputs: Tensor  # int16

    @classmethod
    def parse(cls, content: memoryview, views: int, outputs: int) -> Self:
        count = int.from_bytes(content[:4], "little")
        sizes = [1, count * views + 1, count, count * outputs]
        _, starts, buckets, targets, inputs = np.split(
            np.frombuffer(content, np.uint8), 4 * np.cumsum(sizes)
        )
        rows = targets.view("<f4").reshape(count, outputs)
        arrays = starts.view("<i4"), buckets.view("<i4"), rows, inputs.view("<i2")
        return cls(views, *map(torch.from_numpy, arrays))

    def __len__(self) -> int:
        return len(self.buckets)

    def share(self, part: int, parts: int) -> Self:
        """Returns one of several nearly equal parts, which may be empty."""
        first, end = len(self) * part // parts, len(self) * (part + 1) // parts
        starts = self.starts[first * self.views : end * self.views + 1]
        inputs = self.inputs[int(starts[0]) : int(starts[-1])]
        rows = slice(first, end)
        return type(self)(
            self.views, starts - starts[0], self.buckets[rows], self.targets[rows], inputs
        )

    def to(self, device: torch.device) -> Self:
        """Queues the copy to a GPU, without waiting for the steps that it is still taking."""
        if device.type == "cpu":
            return self
        tensors = self.starts, self.buckets, self.targets, self.inputs
        return type(self)(
            self.views, *(t.pin_memory().to(device, non_blocking=True) for t in tensors)
        )

    def dense(self, size: int) -> Tensor:
        """Returns a vector of the given size for each view."""
        lengths = self.starts.diff()
        rows = torch.repeat_interleave(lengths, output_size=len(self.inputs))
        vectors = torch.zeros(len(lengths), size, device=self.inputs.device)
        vectors[rows, (self.inputs & INDEX_BITS).int()] = 1.0 - 2.0 * (self.inputs < 0)
        return vectors
