"""The worker's requests and answers, on one process or on several under torchrun."""

import importlib
import json
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import BinaryIO

import torch
import torch.distributed as dist

from .._errors import Error
from .batch import Batch
from .trainer import Description, Trainer

PROTOCOL = 1
DESCRIBE, RESTORE, STEP, LOSS, PREDICT, SNAPSHOT = range(6)
PATIENCE = timedelta(days=1)  # the other ranks wait while the program checks the shards


def serve(source: BinaryIO | None, answers: BinaryIO | None) -> None:
    """Only rank 0 has the program's pipes. It passes each request on to the other ranks."""
    with _process_group() as ranks:
        requests = _requests(source, ranks)
        for _, content in requests:
            trainer = _start(json.loads(bytes(content)), ranks)
            answer = f"ready {f'{ranks} x ' * (ranks > 1)}{trainer.device_name}\n".encode()
            _answer(answers, answer)
            for kind, content in requests:
                _answer(answers, _obey(trainer, kind, content))


def _answer(answers: BinaryIO | None, answer: bytes) -> None:
    if answers and answer:
        answers.write(answer)
        answers.flush()


def _obey(trainer: Trainer, kind: int, content: memoryview) -> bytes:
    if kind == RESTORE:
        trainer.restore(torch.frombuffer(content, dtype=torch.float32))
    elif kind == STEP:
        (rate,) = struct.unpack_from("<d", content)
        trainer.step(Batch.parse(content[8:], trainer.views, sum(trainer.sizes)), rate)
    elif kind == LOSS:
        return struct.pack("<d", trainer.take_loss())
    elif kind == PREDICT and trainer.rank == 0:
        batch = Batch.parse(content, trainer.views, outputs=0)
        return trainer.predict(batch).cpu().numpy().tobytes()
    elif kind == SNAPSHOT and trainer.rank == 0:
        return b"".join(tensor.detach().cpu().numpy().tobytes() for tensor in trainer.state())
    return b""


def _start(description: Description, ranks: int) -> Trainer:
    if description["protocol"] != PROTOCOL:
        raise Error("the chessmill program and this Python package are of different releases")
    torch.set_flush_denormal(True)  # Adam's moments of rare inputs decay into denormals
    if threads := description["threads"]:
        torch.set_num_threads(max(threads // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1))
    device = _device(description["device"], ranks)
    group = dist.new_group(backend="nccl") if ranks > 1 and device.type == "cuda" else None
    return Trainer(description, device, dist.get_rank() if ranks > 1 else 0, ranks, group)


def _device(name: str, ranks: int) -> torch.device:
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    index = int(name.partition(":")[2] or 0) + (int(os.environ["LOCAL_RANK"]) if ranks > 1 else 0)
    if index >= (count := torch.cuda.device_count()):
        raise Error(
            f"there is no GPU for --device {name}: it needs number {index}, and PyTorch"
            f" {torch.__version__} sees {count}; install a CUDA build of it, or use --device cpu"
        )
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


@contextmanager
def _process_group() -> Iterator[int]:
    """Joins torchrun's other processes, if there are any, and yields the number of ranks."""
    if not (dist.is_available() and dist.is_torchelastic_launched()):
        yield 1
        return
    # The optimiser imports this module. Imported after the group exists, it keeps a reference to
    # the group, whose threads then outlive the interpreter and can abort a finished run.
    importlib.import_module("torch.distributed.nn")
    dist.init_process_group("gloo", timeout=PATIENCE)
    try:
        yield dist.get_world_size()
    finally:
        dist.destroy_process_group()


def _requests(source: BinaryIO | None, ranks: int) -> Iterator[tuple[int, memoryview]]:
    """Yields each request's kind and content."""
    while True:
        request = _read(source) if source else bytearray()
        if ranks > 1:
            size = torch.tensor(len(request))
            dist.broadcast(size, 0)
            if size:
                request = request or bytearray(int(size))
                dist.broadcast(torch.frombuffer(request, dtype=torch.uint8), 0)
        if not request:
            return
        yield int.from_bytes(request[:8], "little"), memoryview(request)[8:]


def _read(source: BinaryIO) -> bytearray:
    """Returns nothing at the end of the input, even if that is in the middle of a request."""
    head = source.read(8)
    size = int.from_bytes(head, "little") if len(head) == 8 else 0
    request = bytearray(source.read(size))
    return request if len(request) == size else bytearray()
