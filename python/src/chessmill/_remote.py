"""What the program does for a dataset: it fetches remote bytes, and applies the rules of chess.

`Dataset.Serve` in Go defines the requests.
"""

import io
import json
import os
import re
import subprocess
import threading
import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any, cast

import pyarrow as pa

from . import _program
from ._errors import Error
from ._shard import Shard


def is_address(path: object) -> bool:
    return bool(re.match(r"[a-zA-Z][a-zA-Z0-9+]+://", str(path)))


def redacted(address: str) -> str:
    """Drops what may be a credential: a user and password, and a web address's query."""
    address = re.sub(r"(?<=://)[^/]*@", "", address, count=1)
    return re.sub(r"[?#].*", "", address) if address.startswith("http") else address


class Fetcher:
    """Each process that uses it, such as a DataLoader's worker, starts a program of its own."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._started: dict[int, tuple[subprocess.Popen[bytes], threading.Lock]] = {}

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Fetcher, (self.address,)

    def ask(self, kind: str, shard: str = "-", number: int = 0, rows: bytes = b"") -> bytes:
        process, lock = self._started.get(os.getpid()) or self._start()
        requests, answers = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
        with lock:
            try:
                request = memoryview(f"{kind} {shard} {number}\n".encode() + rows)
                while request:
                    request = request[os.write(requests.fileno(), request) :]
                if kind == "prefetch":
                    return b""
                status, size = answers.readline().split()
                answer = answers.read(int(size))
            except BaseException as error:  # after Ctrl-C too, the pipe is out of step
                self._started.pop(os.getpid(), None)
                if not isinstance(error, OSError | ValueError):
                    process.kill()
                    raise
                message = cast(IO[bytes], process.stderr).read().decode(errors="replace")
                raise _program.failure(process.wait(), message) from None
        if status != b"ok":
            raise Error(answer.decode(errors="replace"))
        return answer

    def _start(self) -> tuple[subprocess.Popen[bytes], threading.Lock]:
        words, pipe = [str(_program.find_program()), "serve-shards", self.address], subprocess.PIPE
        process: subprocess.Popen[bytes] = subprocess.Popen(
            words, stdin=pipe, stdout=pipe, stderr=pipe, **_program.APART
        )
        weakref.finalize(self, _stop, process, os.getpid())
        return self._started.setdefault(os.getpid(), (process, threading.Lock()))


def _stop(process: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        with process:
            process.kill()


class _Pieces(io.RawIOBase):
    """A file of which only some pieces are at hand. The rest reads as zeros."""

    def __init__(self, size: int, pieces: dict[int, bytes]) -> None:
        self._size, self._pieces, self._position = size, pieces, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        self._position = end = self._size if size < 0 else min(start + size, self._size)
        data = bytearray(end - start)
        for offset, piece in self._pieces.items():
            low, high = max(start, offset), min(end, offset + len(piece))
            if low < high:
                data[low - start : high - start] = memoryview(piece)[low - offset : high - offset]
        return bytes(data)


@dataclass
class RemoteShard(Shard):
    fetcher: Fetcher

    @cached_property
    def _index(self) -> dict[str, Any]:
        index: dict[str, Any] = json.loads(self.fetcher.ask("index", self.sha256))
        return index | {"tail": self.fetcher.ask("tail", self.sha256)}

    def _open(self, *chunks: int) -> pa.NativeFile:
        size, tail = self._index["size"], self._index["tail"]
        pieces = {size - len(tail): tail}
        for chunk in chunks:
            pieces[self._index["offsets"][chunk]] = self.fetcher.ask("chunk", self.sha256, chunk)
        return pa.PythonFile(_Pieces(size, pieces), mode="r")

    def chunk_rows(self) -> list[int]:
        return list(self._index["rows"])

    def prefetch(self, chunk: int) -> None:
        self.fetcher.ask("prefetch", self.sha256, chunk)

    def verify(self) -> None:
        self.fetcher.ask("verify", self.sha256)
