"""A network that is built from the program's description, and its optimiser."""

from itertools import pairwise
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.nn import functional

from ..torch._network import ACTIVATIONS
from .batch import Batch

Description = dict[str, Any]
"""See `description` in the Go package train/internal/pytorch."""

MOMENTS = ("exp_avg", "exp_avg_sq")

LINKS = {"sigmoid": torch.sigmoid, "softmax": lambda x: x.softmax(1)}

# Each takes a head's sums and targets, and returns the sum of the samples' losses.
LOSSES = {
    "softmax": lambda x, y: functional.cross_entropy(x, y, reduction="sum"),
    "mse": lambda x, y: functional.mse_loss(x.sigmoid(), y, reduction="sum"),
    "bce": lambda x, y: functional.binary_cross_entropy_with_logits(x, y, reduction="sum"),
}


class Trainer:
    """Each rank takes a share of every batch, and all take the same step."""

    def __init__(
        self,
        description: Description,
        device: torch.device,
        rank: int,
        ranks: int,
        group: dist.ProcessGroup | None,
    ) -> None:
        self.description, self.device = description, device
        self.rank, self.ranks, self.group = rank, ranks, group
        self.views: int = description["inputs"]["views"]
        self.sizes = [len(head["points"]) for head in description["heads"]]
        self.links: list[str] = [head["link"] for head in description["heads"]]
        self.weights = {
            p["name"]: torch.zeros(p["shape"], device=device, requires_grad=True)
            for p in description["parameters"]
        }
        self.loss = torch.zeros((), dtype=torch.float64, device=device)

        adam, weights = description["adam"], list(self.weights.values())
        self.optimizer = (torch.optim.AdamW if adam["decoupled"] else torch.optim.Adam)(
            weights,
            betas=tuple(adam["betas"]),
            eps=adam["epsilon"],
            weight_decay=adam["weight_decay"],
            fused=True,
        )
        # With all gradients in one buffer, the ranks need one exchange for a step.
        sizes = [weight.numel() for weight in weights]
        self.gradients = torch.zeros(sum(sizes), device=device)
        for weight, gradient in zip(weights, self.gradients.split(sizes), strict=True):
            weight.grad = gradient.view_as(weight)
            step = torch.tensor(adam["steps"], dtype=torch.float32, device=device)
            moments = {moment: torch.zeros_like(weight) for moment in MOMENTS}
            self.optimizer.state[weight] = {"step": step, **moments}

    @property
    def device_name(self) -> str:
        return torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "cpu"

    def state(self) -> list[Tensor]:
        """Returns the weights, then Adam's means, then its mean squares."""
        weights = self.weights.values()
        return [*weights, *(self.optimizer.state[w][moment] for moment in MOMENTS for w in weights)]

    @torch.no_grad()
    def restore(self, values: Tensor) -> None:
        """Takes the values of `state`, or of the weights alone."""
        for tensor in self.state():
            if len(values):
                tensor.copy_(values[: tensor.numel()].view_as(tensor))
                values = values[tensor.numel() :]

    def step(self, batch: Batch, rate: float) -> None:
        """Reads nothing back from the device, so a GPU can work while the next batch arrives."""
        own = batch.share(self.rank, self.ranks).to(self.device)
        self.gradients.zero_()
        if len(own):
            with torch.autocast(self.device.type, torch.bfloat16, self.description["bf16"]):
                sums = self._sums(own)
            targets = own.targets.split(self.sizes, dim=1)
            loss = sum(map(self._loss, self.links, sums, targets), torch.zeros(()))
            (loss / len(batch)).backward()
            self.loss += loss.detach()
        self._sum_over_ranks(self.gradients)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        with torch.no_grad():
            for parameter in self.description["parameters"]:
                if limit := parameter["clip"]:
                    self.weights[parameter["name"]].clamp_(-limit, limit)

    def take_loss(self) -> float:
        """Returns the sum of the samples' losses since the last call."""
        self._sum_over_ranks(self.loss)
        loss = float(self.loss)
        self.loss.zero_()
        return loss

    @torch.no_grad()
    def predict(self, batch: Batch) -> Tensor:
        heads = zip(self.links, self._sums(batch.to(self.device)), strict=True)
        return torch.cat([LINKS[link](sums) for link, sums in heads], dim=1)

    def _loss(self, link: str, sums: Tensor, targets: Tensor) -> Tensor:
        return LOSSES[self.description["loss"] if link == "sigmoid" else link](sums, targets)

    def _sums(self, batch: Batch) -> tuple[Tensor, ...]:
        """Returns the last layer's sums for each head, in each sample's own bucket."""
        layers = self.description["layers"]
        x = self._first_layer(layers[0], batch).view(len(batch), -1)
        for before, layer in pairwise(layers):
            x = functional.linear(ACTIVATIONS[before["activation"]](x), *self._parameters(layer))
        buckets = x.float().view(len(batch), -1, sum(self.sizes))
        own = buckets.take_along_dim(batch.buckets.long()[:, None, None], dim=1).squeeze(1)
        return tuple(own.split(self.sizes, dim=1))

    def _first_layer(self, layer: Description, batch: Batch) -> Tensor:
        """Returns a row for each view of each sample."""
        weight, bias = self._parameters(layer)
        if self.views == 1:
            return functional.linear(batch.dense(self.description["inputs"]["size"]), weight, bias)
        # The inputs of a perspective network are all 1, and too many for dense vectors.
        table, starts = weight.T.contiguous(), batch.starts[:-1]
        return functional.embedding_bag(batch.inputs.int(), table, starts, mode="sum") + bias

    def _parameters(self, layer: Description) -> tuple[Tensor, Tensor]:
        weight = self.weights[layer["weight"]]
        if "factoriser" in layer:
            shared = self.weights[layer["factoriser"]]
            weight = weight + shared.repeat(1, weight.shape[1] // shared.shape[1])
        return weight, self.weights[layer["bias"]]

    def _sum_over_ranks(self, values: Tensor) -> None:
        if self.ranks > 1:
            dist.all_reduce(values, group=self.group)
