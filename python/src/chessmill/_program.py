"""Finding the chessmill program, and running one of its commands."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import IO, Any

from ._errors import Error, UsageError
from ._progress import Progress

# In a group of its own, the program gets no Ctrl-C but the one that is passed on to it. A second
# would end it before it has saved its work.
if sys.platform == "win32":
    APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    INTERRUPT = signal.CTRL_BREAK_EVENT
else:
    APART: dict[str, Any] = {"start_new_session": True}
    INTERRUPT = signal.SIGINT


@cache
def _installed() -> Path | None:
    """The program that came with this package. A notebook's PATH often lacks its folder."""
    site = Path(__file__).parents[1]
    if beside := shutil.which("chessmill", path=site / "bin"):  # where pip's --target puts it
        return Path(beside)
    for distribution in metadata.distributions(name="chessmill", path=[str(site)]):
        for file in distribution.files or ():
            if file.name in ("chessmill", "chessmill.exe") and Path(str(file.locate())).is_file():
                return Path(str(file.locate())).resolve()
    return None


def find_program(name: str | None = None) -> Path:
    """Returns the program named, or that of $CHESSMILL, or this package's, or the PATH's."""
    name = name or os.environ.get("CHESSMILL")
    if path := shutil.which(name or _installed() or "chessmill"):
        return Path(path).absolute()
    if name:
        raise Error(f"cannot find the program {name}")
    raise Error(
        "cannot find the program chessmill, which this call needs: install a wheel of a release,"
        " or install this package again where Go is present, or put the program on the PATH"
    )


def environment() -> dict[str, str]:
    """The program's variables, by which `train --device` uses this interpreter's PyTorch."""
    return os.environ | {"CHESSMILL_PYTHON": sys.executable}


def failure(status: int, message: str) -> Error:
    message = message.strip() or f"the program ended with status {status}"
    return UsageError(message) if status == 2 else Error(message)


def run(command: str, arguments: Sequence[str], stdin: IO[bytes] | None = None) -> dict[str, Any]:
    """Runs a command, shows its progress and its notes, and returns what `--json` prints."""
    words = [str(find_program()), command, "--json", *arguments]
    complaint: list[str] = []

    def follow(lines: IO[str]) -> None:
        for line in lines:
            if line.startswith("\x1e"):
                progress.show(**json.loads(line[1:]))
            elif complaint or line.startswith(("chessmill: ", f"chessmill {command}: ")):
                complaint.append(line)
            else:
                progress.note(line)

    with tempfile.TemporaryFile() as result, Progress() as progress:
        with subprocess.Popen(
            words,
            stdin=stdin or subprocess.DEVNULL,
            stdout=result,
            stderr=subprocess.PIPE,
            env=environment() | {"CHESSMILL_PROGRESS": "json"},
            encoding="utf-8",
            errors="replace",
            **APART,
        ) as process:
            assert process.stderr
            try:
                follow(process.stderr)
                process.wait()
            except BaseException:
                try:
                    process.send_signal(INTERRUPT)
                    with suppress(Exception):
                        follow(process.stderr)
                    process.wait()
                finally:
                    process.kill()  # only a second interrupt finds it running
                    process.wait()
                raise
        if process.returncode:
            raise failure(process.returncode, "".join(complaint))
        result.seek(0)
        return dict(json.load(result))
