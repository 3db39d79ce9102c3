"""Jobs on a real Ray cluster on the loopback interface, against the same jobs on one machine."""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

import judge
import random_games

pytest.importorskip("ray")

import psutil
from ray.cluster_utils import Cluster

from chessmill._cluster.job import Job
from chessmill._cluster.local import loopback_only
from chessmill._cluster.schedule import resources

CLUSTER = ["-m", "chessmill", "cluster"]
BUILD = ["--flip", "--layout", "packed", "--buckets", 4, "--chunk-size", 250]


@pytest.fixture(scope="module")
def cluster():
    """A head that runs no tasks, and two worker nodes."""
    # pytest's folders have longer paths than a Unix socket may have.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH")  # the workers do without the package
        patch.setenv("RAY_TMPDIR", folder)
        with loopback_only():
            cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0})
            for _ in range(2):
                cluster.add_node()
            patch.undo()
            assert cluster.address.startswith("127.0.0.1:")
            yield cluster
        cluster.shutdown()


@pytest.fixture(scope="module")
def inputs(pgn, tmp_path_factory):
    """Files that are cut into several pieces, with games that recur in other pieces."""
    more = tmp_path_factory.mktemp("more") / "more.pgn"
    more.write_text(random_games.collection(seed=2, count=20) + random_games.collection(1, 10))
    return [pgn, more, "--piece-size", "32KiB"]


class Gate:
    """Stands in for the program. It logs the tasks, and holds up the later ones that write."""

    def __init__(self, folder, program):
        self.path, self.log, self.closed = folder / "gate", folder / "log", folder / "closed"
        self.log.touch()
        self.closed.touch()
        log, closed, program = map(shlex.quote, map(str, (self.log, self.closed, program)))
        self.path.write_text(f"""#!/bin/sh
[ "$2" = run ] || exec {program} "$@"
echo "start $4 $5" >> {log}
if [ "$4" = write ] && [ "$5" -ge 2 ] && [ -e {closed} ]; then
    echo "held $4 $5" >> {log}
    while [ -e {closed} ]; do sleep 0.1; done
fi
{program} "$@" && echo "done $4 $5" >> {log}
""")
        self.path.chmod(0o755)

    def tasks(self, event):
        lines = (line.partition(" ") for line in self.log.read_text().splitlines())
        return Counter(task for kind, _, task in lines if kind == event)

    def start_until_both_nodes_are_held(self, *args):
        command = [sys.executable, *CLUSTER, *map(str, args), "--program", self.path]
        driver = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + 300
        while len(self.tasks("held")) < 2:
            if driver.poll() is not None or time.monotonic() > deadline:
                driver.kill()
                pytest.fail(f"the tasks never reached the gate:\n{self.log.read_text()}")
            time.sleep(0.05)
        return driver


@pytest.fixture
def gate(go, tmp_path):
    gate = Gate(tmp_path, go.command[0])
    yield gate
    gate.closed.unlink(missing_ok=True)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def assert_same_dataset(ours, theirs):
    assert judge.read_manifest(ours) == judge.read_manifest(theirs)
    assert contents(ours) == contents(theirs)
    assert not Path(f"{ours}.work").exists()


def build_alone(go, inputs, out, *flags):
    return go("build-dataset", *inputs[:2], *BUILD, *flags, "--out", out, "--json").stdout


@pytest.mark.parametrize("flags", [[], ["--dedupe"]])
def test_build(go, python, cluster, inputs, tmp_path, flags):
    alone = build_alone(go, inputs, tmp_path / "alone", *flags)
    args = [*inputs, *BUILD, *flags, "--out", tmp_path / "ray", "--json"]
    done = python(*CLUSTER, "build-dataset", "--address", cluster.address, *args)
    assert_same_dataset(tmp_path / "ray", tmp_path / "alone")
    assert json.loads(done.stdout)["games"] == json.loads(alone)["games"]
    assert json.loads(alone)["games"]["skipped"]["duplicate"] > 2
    assert "write: 100%" in done.stderr


def test_label(go, python, cluster, build, stockfish, tmp_path):
    args = [build("--flip --max-ply 12"), "--engine", stockfish, "--nodes", 100, "--all"]
    go("label", *args, "--out", tmp_path / "alone")
    tasks = ["--address", cluster.address, "--task-size", 200]
    python(*CLUSTER, "label", *args, *tasks, "--out", tmp_path / "ray")
    assert_same_dataset(tmp_path / "ray", tmp_path / "alone")
    assert {row["eval_source"] for row in judge.read_split(tmp_path / "ray", "train")} == {1}


def test_mine(go, python, cluster, pgn, tmp_path):
    args = ["mine", "-i", pgn, "--max-games", 20, "--nodes", 300, "--dataset", "shards"]
    alone, ray = tmp_path / "alone", tmp_path / "ray"
    for folder in (alone, ray):
        folder.mkdir()
    go(*args, cwd=alone)
    python(*CLUSTER, *args, "--address", cluster.address, "--task-size", 200, cwd=ray)
    assert_same_dataset(ray / "shards", alone / "shards")
    for name in ("interesting.epd", "interesting.pgn"):
        assert (ray / name).read_bytes() == (alone / name).read_bytes() != b""


def test_puzzles(go, python, cluster, pgn, tmp_path):
    args = ["puzzles", pgn, "--max-games", 30, "--nodes", 3000]
    alone, ray = tmp_path / "alone.csv", tmp_path / "ray.csv"
    go(*args, "--out", alone, cwd=tmp_path)
    python(*CLUSTER, *args, "--address", cluster.address, "--task-size", 16, "--out", ray)
    assert ray.read_bytes() == alone.read_bytes()
    assert len(alone.read_text().splitlines()) > 1


def test_selfplay(go, python, cluster, tmp_path):
    args = ["selfplay", "--games", 5, "--soft-nodes", 50]
    go(*args, "--dataset", tmp_path / "alone")
    tasks = ["--address", cluster.address, "--task-size", 2]
    python(*CLUSTER, *args, *tasks, "--dataset", tmp_path / "ray")
    assert_same_dataset(tmp_path / "ray", tmp_path / "alone")


def test_a_run_of_selfplay(go, python, cluster, tmp_path):
    args = ["run", "--selfplay", "--generations", 2, "--games", 6, "--nodes", 5]
    go(*args, "--out", tmp_path / "alone")
    tasks = ["--address", cluster.address, "--task-size", 3]
    python(*CLUSTER, *args, *tasks, "--out", tmp_path / "ray")
    for name in ["net.bin", "generations/002.safetensors"]:
        assert (tmp_path / "ray" / name).read_bytes() == (tmp_path / "alone" / name).read_bytes()


def kill_node(cluster, node):
    """Kills its workers too. They would outlive it for a moment, and might finish their task."""
    (raylet,) = node.all_processes["raylet"]
    workers = psutil.Process(raylet.process.pid).children(recursive=True)
    cluster.remove_node(node, allow_graceful=False)
    for process in workers:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_a_worker_node_is_killed(go, cluster, inputs, gate, tmp_path):
    build_alone(go, inputs, tmp_path / "alone", "--dedupe")
    args = [*inputs, *BUILD, "--dedupe", "--out", tmp_path / "ray", "--address", cluster.address]
    driver = gate.start_until_both_nodes_are_held("build-dataset", *args)
    kill_node(cluster, next(iter(cluster.worker_nodes)))
    gate.closed.unlink()
    assert driver.wait(300) == 0
    cluster.add_node()

    assert_same_dataset(tmp_path / "ray", tmp_path / "alone")
    assert {task for task, starts in gate.tasks("start").items() if starts > 1} <= set(
        gate.tasks("held")
    )
    assert max(gate.tasks("start").values()) == 2
    assert gate.tasks("start")["read 3"] == 1


def test_a_killed_driver_repeats_no_finished_task(go, python, cluster, inputs, gate, tmp_path):
    build_alone(go, inputs, tmp_path / "alone")
    args = [*inputs, *BUILD, "--out", tmp_path / "ray", "--address", cluster.address]
    driver = gate.start_until_both_nodes_are_held("build-dataset", *args)
    driver.kill()
    driver.wait()
    finished = gate.tasks("done")
    gate.closed.unlink()
    python(*CLUSTER, "build-dataset", *args, "--program", gate.path)

    assert_same_dataset(tmp_path / "ray", tmp_path / "alone")
    assert {"read 0", "shuffle 0"} <= finished.keys()
    assert {gate.tasks("start")[task] for task in finished} == {1}


def test_without_an_address_it_starts_ray(go, python, inputs, tmp_path):
    build_alone(go, inputs, tmp_path / "alone")
    python(*CLUSTER, "build-dataset", *inputs, *BUILD, "--memory", "256MiB", cwd=tmp_path)
    assert_same_dataset(tmp_path / "shards", tmp_path / "alone")


def test_faults_are_named(go, python, cluster, tmp_path):
    bad = tmp_path / "bad.pgn"
    bad.write_text('[Result "1-0"]\n\n1. e5 1-0\n')
    build = [*CLUSTER, "build-dataset", bad, "--address", cluster.address]
    assert "did you mean --flip" in python(*build, "--flp", cwd=tmp_path, status=2).stderr
    assert "cannot find the program" in python(*build, "--program", "./none", status=1).stderr
    stderr = python(*build, "--strict", cwd=tmp_path, status=1).stderr
    assert "chessmill: task 0 of stage read: " in stderr
    assert "bad.pgn:1" in stderr
    assert "Traceback" not in stderr


SBATCH = """#!/bin/sh
for index in $(seq 0 "${3#0-}"); do SLURM_ARRAY_TASK_ID=$index sh -c "$9" || exit; done
"""


def test_the_manuals_slurm_script(go, root, pgn, tmp_path, monkeypatch):
    if not shutil.which("jq"):
        pytest.skip("needs the program jq")
    blocks = (root / "docs" / "cluster.md").read_text().split("```")
    (script,) = (block for block in blocks if block.startswith("sh\n") and "sbatch" in block)
    (tmp_path / "sbatch").write_text(SBATCH)
    (tmp_path / "sbatch").chmod(0o755)
    (tmp_path / "chessmill").symlink_to(go.command[0])
    shutil.copytree(pgn.parent, tmp_path / "games")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.chdir(tmp_path)
    subprocess.run(["sh", "-c", script.removeprefix("sh")], check=True, timeout=600)
    go("build-dataset", "--flip", "--layout", "packed", "--out", "alone", "games/")
    assert_same_dataset(tmp_path / "shards", tmp_path / "alone")


@pytest.mark.parametrize(
    ("typed", "node", "reserved"),
    [(None, 8e9, 2**30), (None, 5e8, 5e8), ("1.5 GiB", 5e8, 3 * 2**29), ("64MB", 8e9, 64e6)],
)
def test_a_task_reserves_its_memory(typed, node, reserved):
    nodes = [{"CPU": 4, "memory": node}, {"memory": 1e12}]
    job = Job(Path(), Path(), 2, typed)
    assert resources(job, nodes) == {"num_cpus": 2, "memory": reserved}
