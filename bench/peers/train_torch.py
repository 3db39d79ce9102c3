"""Trains a value network with PyTorch on the CPU: the peer of `chessmill train`.

PyTorch gets every advantage. The boards lie in memory, already shuffled and in the type that the
first layer takes, so a batch is a slice. AdamW is the fused one, denormals are flushed, and the
first steps are not timed. The boards are random, with as many pieces as a real one has on average.
--sparse sums the first layer's rows for those pieces, without a bias, in place of a dense product.
--perspective does that for two views of each board, and follows it with SCReLU and one output.
Prints one line of JSON.
"""

import argparse
import json
import time
from itertools import cycle, pairwise

import torch
from torch import nn

BATCHES, WARM_UP_STEPS, PIECES = 16, 3, 24


class Perspective(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.first = nn.EmbeddingBag(inputs, width, mode="sum")
        self.last = nn.Linear(2 * width, 1)

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        sums = self.first(views.view(-1, PIECES)).view(len(views), -1)
        return torch.sigmoid(self.last(sums.clamp(0, 1).square()))


def network(sizes: list[int], sparse: bool) -> nn.Module:
    inputs, width = sizes[:2]
    layers: list[nn.Module] = [
        nn.EmbeddingBag(inputs, width, mode="sum") if sparse else nn.Linear(inputs, width)
    ]
    for inputs, width in pairwise([*sizes[1:], 1]):
        layers += [nn.LeakyReLU(inplace=True), nn.Linear(inputs, width)]
    return nn.Sequential(*layers, nn.Sigmoid())


def measure(
    sizes: list[int], batch_size: int, bf16: bool, sparse: bool, views: int, seconds: float
) -> dict[str, float]:
    model = Perspective(*sizes) if views == 2 else network(sizes, sparse)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    boards = torch.randint(sizes[0], (BATCHES, batch_size, views * PIECES))
    if not sparse:
        dtype = torch.bfloat16 if bf16 else torch.float32
        boards = torch.zeros(BATCHES, batch_size, sizes[0], dtype=dtype).scatter_(2, boards, 1)
    batches = cycle(zip(boards, torch.rand(BATCHES, batch_size, 1), strict=True))

    def step() -> None:
        board, target = next(batches)
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            loss = nn.functional.mse_loss(model(board), target)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()

    for _ in range(WARM_UP_STEPS):
        step()
    samples, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        step()
        samples += batch_size
    return {"samples": samples, "seconds": elapsed, "per_second": samples / elapsed}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", default="768,256,32", help="the input and the hidden layers")
    parser.add_argument("--precision", choices=["fp32", "bf16"], default="fp32")
    parser.add_argument("--sparse", action="store_true", help="first layer as an EmbeddingBag")
    parser.add_argument("--perspective", action="store_true", help="two sparse views")
    parser.add_argument("--batch-size", type=int, default=1000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=5)
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    torch.set_num_threads(args.threads)
    torch.manual_seed(1)
    sizes = [int(size) for size in args.layers.split(",")]
    bf16 = args.precision == "bf16"
    sparse, views = args.sparse or args.perspective, 2 if args.perspective else 1
    print(json.dumps(measure(sizes, args.batch_size, bf16, sparse, views, args.seconds)))


if __name__ == "__main__":
    main()
