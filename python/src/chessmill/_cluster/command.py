"""Run build-dataset, label, mine, puzzles, selfplay or run --selfplay on a Ray cluster.

The output is that of one machine. Further arguments are those of the chessmill command. Inputs,
output and --work must have the same paths on every node. A job that was interrupted goes on when
it is typed again.
"""

import argparse
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import ray

from .._errors import Error, UsageError
from .._program import find_program
from .job import Job
from .local import loopback_only
from .schedule import run_stages

# Tasks pass nothing but exit statuses through Ray, which would set aside 30% of the memory.
OBJECT_STORE_BYTES = 80 << 20


def flags() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m chessmill cluster", description=__doc__, allow_abbrev=False
    )
    add = parser.add_argument
    add("command", choices=["build-dataset", "label", "mine", "puzzles", "selfplay", "run"])
    add("--address", help="the cluster's HOST:PORT, or auto (default: start Ray on this machine)")
    add("--work", metavar="DIR", help="folder for the tasks' files (default: the output's + .work)")
    add("--cpus-per-task", type=int, metavar="N", help="(default: --threads, or 1)")
    add("--program", metavar="FILE", help="(default: $CHESSMILL, or the installed chessmill)")
    add("--json", action="store_true", help="print the result as one JSON object")
    return parser


def peek(arguments: list[str]) -> argparse.Namespace:
    """Reads those of the chessmill command's own flags that matter here too."""
    parser = argparse.ArgumentParser(
        "python -m chessmill cluster", add_help=False, allow_abbrev=False
    )
    parser.add_argument("--out", "--dataset", type=Path, default="shards")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--memory")
    return parser.parse_known_args(arguments)[0]


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    # An engine may use a GPU, which Ray would hide from a task that has not asked for one.
    os.environ.setdefault("RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO", "0")
    on_loopback = not address or address.rpartition(":")[0] in ("127.0.0.1", "localhost", "[::1]")
    with loopback_only() if on_loopback else nullcontext():
        try:
            ray.init(
                address or "local",
                logging_level=logging.ERROR,
                log_to_driver=False,
                object_store_memory=None if address else OBJECT_STORE_BYTES,
            )
        except Exception as error:  # Ray raises the plain class too
            raise Error(f"cannot reach Ray at {address or 'this machine'}: {error}") from error
    try:
        yield
    finally:
        ray.shutdown()


def main(arguments: list[str]) -> None:
    args, rest = flags().parse_known_args(arguments)
    own = peek(rest)
    cpus = own.threads if args.cpus_per_task is None else args.cpus_per_task
    if cpus < 1:
        raise UsageError("a task needs at least 1 CPU")
    work = Path(args.work).absolute() if args.work else Path(f"{own.out.absolute()}.work")
    job = Job(find_program(args.program), work, cpus, own.memory)
    job.plan(args.command, rest)
    if job.next_stage():
        with connected(args.address):
            run_stages(job)
    print(job.commit(args.json), end="")
