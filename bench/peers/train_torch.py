"""Trains a value network with PyTorch on the CPU: the peer of `chessmill train`.

PyTorch gets every advantage. The boards lie in memory, already shuffled and in the type that the
first layer takes, so a batch is a slice. AdamW is the fused one, denormals are flushed, and the
first steps are not timed. The boards are random, as a dense product takes the same time on any.
Prints one line of JSON.
"""

import argparse
import json
import time
from itertools import cycle, pairwise

import torch
from torch import nn

BATCHES, WARM_UP_STEPS, PIECES = 16, 3, 24


def network(sizes: list[int]) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes):
        layers += [nn.Linear(inputs, outputs), nn.LeakyReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Linear(sizes[-1], 1), nn.Sigmoid())


def measure(sizes: list[int], batch_size: int, bf16: bool, seconds: float) -> dict[str, float]:
    model = network(sizes)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    boards = torch.rand(BATCHES, batch_size, sizes[0]) < PIECES / sizes[0]
    boards = boards.to(torch.bfloat16 if bf16 else torch.float32)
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
    parser.add_argument("--batch-size", type=int, default=1000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=5)
    args = parser.parse_args()
    torch.set_flush_denormal(True)
    torch.set_num_threads(args.threads)
    torch.manual_seed(1)
    sizes = [int(size) for size in args.layers.split(",")]
    print(json.dumps(measure(sizes, args.batch_size, args.precision == "bf16", args.seconds)))


if __name__ == "__main__":
    main()
