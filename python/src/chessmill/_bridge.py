"""An engine of this process as a UCI program that another process can start.

The program is a relay between its standard streams and a socket in a private folder, or on
Windows a named pipe. So a model need not be saved, and is loaded once for all workers.
"""

import os
import secrets
import shlex
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener
from pathlib import Path
from typing import Any

from ._engine import Engine
from ._policy import Policy
from ._uci import Session

BATCH_FILE = '@"%CHESSMILL_PYTHON%" -I -S "%~dp0_relay.py"\r\n'


@contextmanager
def as_program(player: Engine | Policy) -> Iterator[Path]:
    """Yields the program's path. What the function raises is raised again on leaving."""
    key, turn, closed = secrets.token_bytes(32), threading.Lock(), threading.Event()
    failures: list[BaseException] = []

    def in_turn(function: Callable[..., Any], *arguments: Any) -> Any:
        with turn:  # the function need not be safe for threads
            if failures or closed.is_set():
                raise EOFError
            try:
                return function(*arguments)
            except BaseException as error:
                failures.append(error)
                raise EOFError from error

    def play(connection: Any) -> None:
        with suppress(OSError, EOFError):
            try:
                session = Session(
                    player, lambda line: connection.send_bytes(f"{line}\n".encode()), in_turn
                )
                session.run(iter(connection.recv_bytes, b""))
            finally:
                connection.send_bytes(b"")

    def accept() -> None:
        while not closed.is_set():
            with suppress(OSError, EOFError, AuthenticationError):
                threading.Thread(target=play, args=[listener.accept()], daemon=True).start()

    with (
        tempfile.TemporaryDirectory(prefix="chessmill-") as folder,
        Listener(backlog=128, authkey=key) as listener,
    ):
        program = _write_relay(Path(folder), str(listener.address), key)
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield program
        except KeyboardInterrupt as interrupt:
            interrupt.add_note("With a Python function as its engine, this job will start afresh.")
            raise
        finally:
            with turn:  # the function is not called from here on
                closed.set()
            with suppress(OSError):
                Client(listener.address).close()  # wakes the thread that accepts
            if failures:
                raise failures[0]


def _write_relay(folder: Path, address: str, key: bytes) -> Path:
    (folder / "key").write_bytes(key)
    (folder / "address").write_bytes(os.fsencode(address))
    relay = shutil.copy(Path(__file__).with_name("_relay.py"), folder)
    if os.name == "nt":
        # cmd.exe reads the file in the console's code page, so no folder's name may stand in it.
        program, text = folder / "engine.bat", BATCH_FILE
    else:
        words = [sys.executable, "-I", "-S", str(relay)]
        program, text = folder / "engine", f"#!/bin/sh\nexec {shlex.join(words)}\n"
    program.write_bytes(os.fsencode(text))
    program.chmod(0o700)
    return program
