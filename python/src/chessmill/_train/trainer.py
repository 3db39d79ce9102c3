"""Optimiser steps and validation, on one process or several."""

import math
from collections.abc import Callable, Iterator

import torch
import torch.distributed as dist
from torch import Tensor, nn

from .. import _stream
from .._columns import Rows
from ..torch import Network
from ..torch._rows import place
from .perspective import clip_shares
from .samples import Samples
from .settings import NO_CLIP, Settings

MOMENTS = ("exp_avg", "exp_avg_sq")
CALIBRATION_BINS = 20

SCHEDULES: dict[str, Callable[[float], float]] = {
    "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
    "linear": lambda progress: 1 - progress,
    "constant": lambda progress: 1,
}


class Trainer:
    """Each process takes a part of every batch, and all take the same step."""

    def __init__(
        self, network: Network, samples: Samples, settings: Settings, device: torch.device
    ) -> None:
        self.network, self.samples, self.settings = network.to(device), samples, settings
        self.device, self.steps = device, 0
        self.rank, self.ranks = place()
        adam = torch.optim.AdamW if settings.optimizer == "adamw" else torch.optim.Adam
        weights = list(network.parameters())
        self.optimizer = adam(weights, settings.lr, weight_decay=settings.weight_decay, fused=True)

        # With all gradients in one buffer, a step needs one exchange.
        sizes = [weight.numel() for weight in weights]
        self.gradients = torch.zeros(sum(sizes), device=device)
        for weight, gradient in zip(weights, self.gradients.split(sizes), strict=True):
            weight.grad = gradient.view_as(weight)

    @property
    def rate(self) -> float:
        return float(self.optimizer.param_groups[0]["lr"])

    def train_epoch(self, epoch: int) -> float:
        """Returns the mean loss."""
        settings = self.settings
        sizes = _stream.batch_sizes(self.samples.epoch_size, settings.batch_size)
        batches = self.samples.epoch(epoch, sizes, self.rank, self.ranks)
        total = torch.zeros((), dtype=torch.float64, device=self.device)
        bf16 = settings.precision == "bf16" and settings.arch == "mlp"
        for index, (size, batch) in enumerate(zip(sizes, batches, strict=True)):
            progress = (epoch + index / len(sizes)) / settings.epochs
            self.optimizer.param_groups[0]["lr"] = settings.lr * SCHEDULES[settings.schedule](
                progress
            )
            self.gradients.zero_()
            if batch:
                if "first_target" in batch:
                    first = batch["first_target"]
                    batch["target"] = first + progress * (batch["target"] - first)
                loss = self.loss(*self._forward(batch, bf16))
                (loss / size).backward()
                total += loss.detach()
            self._sum_over_ranks(self.gradients)
            self.optimizer.step()
            self._clip()
            self.steps += 1
        return float(self._sum_over_ranks(total)) / self.samples.epoch_size

    @torch.no_grad()
    def validate(self) -> tuple[float, list[tuple[float, float]]]:
        """Returns the mean loss, and the mean score and target in each range of scores."""
        total = torch.zeros((), dtype=torch.float64, device=self.device)
        bins = torch.zeros(CALIBRATION_BINS, 3, dtype=torch.float64, device=self.device)
        for batch in self._validation_batches():
            logits, targets = self._forward(batch, bf16=False)
            total += self.loss(logits, targets)
            scores = logits.sigmoid()
            which = (scores.nan_to_num() * CALIBRATION_BINS).long().clamp(max=CALIBRATION_BINS - 1)
            sums = torch.stack([torch.ones_like(scores), scores, targets], dim=1)
            bins.index_add_(0, which, sums.double())
        loss = float(self._sum_over_ranks(total)) / _stream.total(self.samples.val)
        filled = (sums for sums in self._sum_over_ranks(bins).tolist() if sums[0])
        return loss, [(score / count, target / count) for count, score, target in filled]

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Returns the sum of the samples' losses."""
        if self.settings.loss == "bce":
            return nn.functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
        return nn.functional.mse_loss(logits.sigmoid(), targets, reduction="sum")

    def moments(self) -> dict[str, Tensor]:
        return {
            f"{name}.{moment}": self.optimizer.state[weight][moment]
            for name, weight in self.network.named_parameters()
            for moment in MOMENTS
        }

    def restore(self, moments: dict[str, Tensor], steps: int) -> None:
        self.steps = steps
        for name, weight in self.network.named_parameters():
            state = {m: moments[f"{name}.{m}"].to(weight).view_as(weight) for m in MOMENTS}
            step = torch.tensor(steps, dtype=torch.float32, device=self.device)
            self.optimizer.state[weight] = {"step": step, **state}

    @torch.no_grad()
    def _clip(self) -> None:
        if self.settings.clip != NO_CLIP:
            for weights, share in clip_shares(self.network):
                weights.clamp_(-share * self.settings.clip, share * self.settings.clip)

    def _validation_batches(self) -> Iterator[Rows]:
        return (span.rows() for span in _stream.share(self.samples.val, self.rank, self.ranks))

    def _forward(self, batch: Rows, bf16: bool) -> tuple[Tensor, Tensor]:
        """Returns logits and targets."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=bf16):
            logits = self.network(
                self.network.inputs(batch, self.network.encoding.flip), logits=True
            )
        return logits.float(), torch.as_tensor(batch["target"], device=self.device)

    def _sum_over_ranks(self, values: Tensor) -> Tensor:
        if self.ranks > 1:
            dist.all_reduce(values)
        return values
