"""The driver's calls of `chessmill stage`."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .._errors import Error, UsageError
from .._files import write_atomically

DEFAULT_MEMORY = 1 << 30  # the program's


@dataclass
class Stage:
    name: str
    tasks: int
    pending: list[int]


@dataclass
class Job:
    program: Path
    work: Path
    cpus: int  # of each task, like memory
    memory: str | None

    @property
    def workers_program(self) -> Path:
        """The program's copy on the shared file system, so that every node runs the same build."""
        return self.work / self.program.name

    @property
    def memory_bytes(self) -> int:
        """Reads --memory, which the program has accepted, as the program does."""
        if not self.memory:
            return DEFAULT_MEMORY
        text = self.memory.strip().lower()
        number = text.rstrip("kmgtib")
        unit = text[len(number) :]
        base = 1000 if unit in ("kb", "mb", "gb", "tb") else 1024
        return int(float(number) * base ** "bkmgt".index(unit[:1] or "b"))

    def plan(self, command: str, arguments: list[str]) -> None:
        self._call("plan", command, *arguments)
        if not self.workers_program.exists():
            write_atomically(self.workers_program, self.program.read_bytes())
        self.workers_program.chmod(0o755)

    def next_stage(self) -> Stage | None:
        """Returns the first stage with unfinished tasks. Those after it are not known yet."""
        stages = json.loads(self._call("status", "--json"))["stages"]
        return next(
            (Stage(s["name"], s["tasks"], s["pending"]) for s in stages if s["pending"]), None
        )

    def task(self, stage: Stage, index: int) -> list[str]:
        words = [self.workers_program, "stage", "run", self.work, stage.name, index]
        words += ["--threads", self.cpus, *(["--memory", self.memory] if self.memory else [])]
        return list(map(str, words))

    def commit(self, as_json: bool) -> str:
        summary = self._call("commit", *["--json"] * as_json)
        shutil.rmtree(self.work, ignore_errors=True)  # the plan accepted it only when empty
        return summary

    def _call(self, verb: str, *arguments: str) -> str:
        command = [str(self.program), "stage", verb, str(self.work), *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            kind = UsageError if done.returncode == 2 else Error
            raise kind(complaint(done.returncode, done.stderr))
        print(done.stderr, end="", file=sys.stderr)
        return done.stdout


def complaint(status: int, stderr: str) -> str:
    return stderr.strip().removeprefix("chessmill: ") or f"the program ended with status {status}"
