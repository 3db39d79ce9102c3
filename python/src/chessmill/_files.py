"""Writing a file so that it is whole or absent."""

import os
from pathlib import Path

TEMPORARY = ".chessmill-tmp"  # as in the Go program, so that each clears away the other's


def write_atomically(path: Path, data: bytes) -> None:
    temporary = path.with_name(f".{path.name}.{os.urandom(8).hex()}{TEMPORARY}")
    try:
        with temporary.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
