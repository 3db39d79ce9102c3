"""Atomic writes, done as the Go program does them."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

TEMPORARY = ".chessmill-tmp"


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
