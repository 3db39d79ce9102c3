"""The rules of docs/run-folder.md. Both trainers must pass every test here."""

import json
import os
import signal
import stat
import subprocess
import sys
import time
import tomllib

import pytest

from chessmill._files import write_atomically

pytest.importorskip("torch")

TRAINERS = ["go", "python"]
SMALL = ["--layers", "4", "--epoch-size", "100", "--val-rows", "100"]
RUN_FILES = {"config.toml", "metrics.jsonl", "report.html"}
RUN_FILES |= {f"{name}.safetensors" for name in ("best", "resume", "epoch_0")}


@pytest.fixture(params=TRAINERS)
def trainer(request, go, train):
    """Runs either trainer in tmp_path, and returns its standard error."""
    if request.param == "go":
        return lambda *args, status=0: go("train", *args, status=status).stderr
    return lambda *args, status=0: train(*args, status=status).err


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_run_from_start_to_replacement(trainer, build, tmp_path):
    run = tmp_path / "runs" / "008"
    (tmp_path / "runs" / "007").mkdir(parents=True)
    trainer(build(), *SMALL, "--epochs", 1)
    first = contents(run)
    assert first.keys() == RUN_FILES

    assert "holds a run already" in trainer(build(), "--out", run, status=1)
    assert "which cannot change" in trainer("--resume", run, "--lr", 0.1, status=1)
    assert "its hash differs" in trainer("--resume", run, build("--val 0 "), status=1)
    assert contents(run) == first

    ours, others = (f".{name}.0123456789abcdef.chessmill-tmp" for name in ("report.html", "a.lpgn"))
    for name in ours, others, "notes.txt":
        (run / name).touch()
    trainer("--resume", run, "--epochs", 3)
    lines = (run / "metrics.jsonl").read_text().splitlines()
    assert [json.loads(line)["epoch"] for line in lines] == [0, 1, 2]
    assert not (run / ours).exists()

    (run / "resume.safetensors").unlink()
    assert "resume.safetensors is missing" in trainer("--resume", run, status=1)
    trainer(build(), *SMALL, "--epochs", 1, "--out", run, "--force")
    assert contents(run).keys() == RUN_FILES | {others, "notes.txt"}


def test_a_users_own_config_is_not_taken_for_a_run(trainer, build, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "config.toml").write_text(f"[train]\ndataset = ['{build()}'] # mine\n")
    before = contents(tmp_path / "own")
    assert "has no dataset-hash" in trainer("--resume", "own", status=1)
    assert "left alone" in trainer(build(), "--out", "own", "--force", status=1)
    assert contents(tmp_path / "own") == before


def test_a_start_that_fails_leaves_no_folder(trainer, tmp_path):
    trainer("missing", "--out", "run", status=1)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("encoding", "newline", "end"),
    [("utf-8", "\r\n", "\x1a"), ("utf-16-le", "\r\n", ""), ("utf-16-be", "\r", "")],
)
def test_a_config_as_other_systems_save_it(trainer, build, tmp_path, encoding, newline, end):
    text = "\ufeff[Train]\nEpochs = 1 # é\nBatch_Size = 1e3\nlayers = '8,4'\nlr = 0.5\n" + end
    (tmp_path / "c.toml").write_text(text, encoding, newline=newline)
    trainer(build(), "--config", "c.toml", "--lr", 0.25, "--out", "run")
    saved = tomllib.loads((tmp_path / "run" / "config.toml").read_text())["train"]
    assert saved.items() >= {"epochs": 1, "batch-size": 1000, "layers": [8, 4], "lr": 0.25}.items()


@pytest.mark.parametrize("holder", TRAINERS)
def test_one_trainer_at_a_time(trainer, holder, go, build, tmp_path):
    run = tmp_path / "run"
    command = go.command if holder == "go" else [sys.executable, "-m", "chessmill"]
    command = [*command, "train", build(), *SMALL, "--epochs", "100000", "--out", run]
    replace = [build(), *SMALL, "--epochs", 1, "--out", run, "--force"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while not (run / "resume.safetensors").exists():
                assert process.poll() is None
                time.sleep(0.01)
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)
            before = contents(run)
            for args in replace, ["--resume", run]:
                assert "another chessmill process" in trainer(*args, status=1)
            assert contents(run) == before
        finally:
            process.kill()
    trainer(*replace)
    assert contents(run).keys() == RUN_FILES


def test_python_syncs_the_file_and_then_its_folder(tmp_path, monkeypatch):
    synced, path = [], tmp_path / "file"

    def record(descriptor):
        synced.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), path.exists()))

    monkeypatch.setattr(os, "fsync", record)
    write_atomically(path, b"whole")
    assert synced == [(False, False), (True, True)]
