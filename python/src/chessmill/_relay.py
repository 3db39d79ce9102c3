"""The program that `_bridge` hands out. It runs as a script, so that it starts without NumPy."""

import os
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Client
from pathlib import Path


def relay(folder: Path) -> None:
    address = os.fsdecode((folder / "address").read_bytes())
    connection = Client(address, authkey=(folder / "key").read_bytes())

    def pass_on_commands() -> None:
        with suppress(OSError):
            for line in sys.stdin.buffer:
                connection.send_bytes(line)
            connection.send_bytes(b"quit")

    threading.Thread(target=pass_on_commands, daemon=True).start()
    with suppress(OSError, EOFError):
        while answer := connection.recv_bytes():
            os.write(1, answer)
    os._exit(0)  # the other thread holds the lock of standard input


if __name__ == "__main__":
    relay(Path(__file__).parent)
