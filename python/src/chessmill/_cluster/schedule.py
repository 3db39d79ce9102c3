"""Handing each stage's tasks to Ray, which places them and tries them again."""

import subprocess
import sys
from typing import Any

import ray
from tqdm import tqdm

from .._errors import Error
from .job import Job, Stage, complaint

RETRIES = 5
POLL_SECONDS = 0.5
LOG_SECONDS = 30  # between lines of progress, where there is no terminal to draw a bar on


def resources(job: Job, nodes: list[dict[str, float]]) -> dict[str, Any]:
    """What a task reserves. Only memory that the user asked for is worth waiting for."""
    memory = job.memory_bytes
    if not job.memory:
        largest = max((n.get("memory", 0) for n in _with_cpus(job, nodes)), default=memory)
        memory = min(memory, int(largest))
    return {"num_cpus": job.cpus, "memory": memory}


def _with_cpus(job: Job, nodes: list[dict[str, float]]) -> list[dict[str, float]]:
    return [node for node in nodes if node.get("CPU", 0) >= job.cpus]


def run_stages(job: Job) -> None:
    # Ray sends a nested function's code along, so that workers need not have this package.
    def run_task(command: list[str]) -> tuple[int, str]:
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode < 0 or done.returncode == 130:
            raise ChildProcessError(f"the program was killed (status {done.returncode})")
        return done.returncode, done.stderr

    nodes = [node["Resources"] for node in ray.nodes()]
    needs = resources(job, nodes)
    task = ray.remote(**needs, max_retries=RETRIES, retry_exceptions=True)(run_task)
    interval = POLL_SECONDS if sys.stderr.isatty() else LOG_SECONDS
    with tqdm(unit="task", mininterval=interval, miniters=0, smoothing=0) as bar:
        if not any(n.get("memory", 0) >= needs["memory"] for n in _with_cpus(job, nodes)):
            wanted = f"{job.cpus} CPUs and {needs['memory'] >> 20} MiB of memory"
            bar.write(f"no node has {wanted}; waiting for one to join", file=sys.stderr)
        while stage := job.next_stage():
            bar.set_description(stage.name, refresh=False)
            bar.initial = stage.tasks - len(stage.pending)
            bar.reset(stage.tasks)
            bar.update(bar.initial)
            _wait(stage, {task.remote(job.task(stage, i)): i for i in stage.pending}, bar)


def _wait(stage: Stage, running: dict[Any, int], bar: tqdm) -> None:
    while running:
        ended, _ = ray.wait(list(running), num_returns=len(running), timeout=POLL_SECONDS)
        for reference in ended:
            name = f"task {running.pop(reference)} of stage {stage.name}"
            try:
                status, stderr = ray.get(reference)
            except ray.exceptions.RayError as error:
                raise Error(
                    f"{name} could not be run: {getattr(error, 'cause', error)}\nEvery node must"
                    " see --work under the same path, and be allowed to run programs from it."
                ) from error
            if status:
                raise Error(f"{name}: {complaint(status, stderr)}")
            for line in stderr.splitlines():
                if line.startswith("warning:"):
                    bar.write(line, file=sys.stderr)
        bar.update(len(ended))
