"""Atomic writes and the folder lock, done as the Go program does them."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ._errors import Error

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

TEMPORARY = ".chessmill-tmp"
LOCK = ".chessmill-lock"


def write_atomically(path: Path, data: bytes) -> None:
    path = path.resolve()  # a symbolic link stays, and its target is replaced
    temporary = path.with_name(f".{path.name:.100}.{os.urandom(8).hex()}{TEMPORARY}")
    try:
        with temporary.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(path, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
    # Syncing the folder keeps renames in order through a power cut. Windows refuses it.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other writers out of a folder. One that is made here and stays empty is removed."""
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _lock(folder / LOCK):
            try:
                yield
            finally:
                _remove(folder / LOCK)
    finally:
        if sys.platform == "win32":  # where only a file that nobody has open can be removed
            _remove(folder / LOCK)
        if not existed:
            with suppress(OSError):
                folder.rmdir()


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _lock(path: Path) -> BinaryIO:
    while True:
        file = path.open("ab")
        try:
            if sys.platform == "win32":
                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError) as error:
            file.close()
            raise Error(
                f"{path.parent} is being written by another chessmill process, which holds its"
                " lock; wait for that one to end, or choose another folder"
            ) from error
        except OSError:
            pass  # a file system without locks can still be written
        # The last holder may have removed the file after it was opened here.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        file.close()
