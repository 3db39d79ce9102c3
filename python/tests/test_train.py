"""`python -m chessmill train`, against the program's own back end.

Both get the same first weights and the same batches, so they must make the same run.
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import chessmill

torch = pytest.importorskip("torch")

from safetensors.numpy import load_file  # noqa: E402

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
HISTORY = "--flip --history 2 --fen"
COMMAND = ["-m", "chessmill", "train", "--threads", "1"]
SHORT = ["--epoch-size", 1001, "--batch-size", 200, "--lr", 0.003, "--weight-decay", 0.1]


@pytest.fixture(autouse=True)
def _in_a_new_folder(go, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def metrics(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def assert_same_run(a, b):
    a, b = Path(a), Path(b)
    assert sorted(file.name for file in a.iterdir()) == sorted(file.name for file in b.iterdir())
    assert (a / "config.toml").read_text() == (b / "config.toml").read_text()
    for ours, theirs in zip(metrics(a), metrics(b), strict=True):
        for key in "samples", "lr", "train_loss", "val_loss", "material_loss":
            assert ours[key] == pytest.approx(theirs[key], rel=1e-4), key
    for file in a.glob("*.safetensors"):
        ours, theirs = load_file(file), load_file(b / file.name)
        assert ours.keys() == theirs.keys()
        for name, values in ours.items():
            # On average: Adam magnifies the rounding of a gradient that is almost zero.
            assert np.abs(values - theirs[name]).mean() <= 1e-3 * np.abs(values).mean(), name


@pytest.mark.parametrize(
    ("form", "flags"),
    [
        ("", "--layers 16,8 --activation relu --eval-weight-end 0.1"),
        (HISTORY, "--layers 16 --features board,history,state --mirror --activation tanh"),
        ("", "--arch perspective --layers 16 --activation clipped_relu --king-buckets 10"),
    ],
)
def test_both_back_ends_make_the_same_run(go, python, build, form, flags):
    args = [build(form), "--epochs", 3, *SHORT, *flags.split(), "--json", "--tensorboard"]
    theirs = json.loads(go("train", *args, "--out", "go").stdout)
    done = python(*COMMAND, "--device", DEVICE, *args, "--out", "torch")
    name = torch.cuda.get_device_name() if DEVICE == "cuda" else "cpu"
    assert f"PyTorch takes the steps, on {name}" in done.stderr
    assert_same_run("torch", "go")
    assert json.loads(done.stdout).keys() == theirs.keys()


def test_each_back_end_resumes_the_others_run(go, build, capsys):
    args = [build(HISTORY), "--layers", "16,8", "--schedule", "constant", *SHORT]
    go("train", *args, "--epochs", 3, "--out", "whole")
    go("train", *args, "--epochs", 1, "--out", "thirds")
    chessmill.train(resume="thirds", epochs=2, device=DEVICE, threads=1)
    assert "PyTorch" in capsys.readouterr().err
    assert "PyTorch" not in go("train", "--resume", "thirds", "--epochs", 3).stderr
    assert_same_run("thirds", "whole")


def test_torchrun_with_two_processes(go, python, build, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # PyTorch's store would ask the name server what its peers on the loopback are called.
    monkeypatch.setenv("RES_OPTIONS", "attempts:0")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node", 2, "--local-addr", "127.0.0.1"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", port]
    # An epoch's last batch has one sample, which leaves a rank with none.
    args = [build(), "--arch", "perspective", "--layers", 8, "--epochs", 2, *SHORT]
    done = python(*torchrun, *COMMAND, "--device", "cpu", *args)
    assert done.stderr.count("on 2 x cpu") == 1
    go("train", *args)
    assert_same_run("runs/001", "runs/002")


@pytest.mark.parametrize("interrupt", [True, False])
def test_the_worker_ends_with_the_program(build, interrupt):
    command = [sys.executable, *COMMAND, build(), "--layers", "4", "--epochs", "1000000"]
    # The worker inherits this pipe, so it ends only when the program and the worker both have.
    ended, held = os.pipe()
    options = {"stderr": subprocess.PIPE, "text": True, "process_group": 0, "pass_fds": [held]}
    with subprocess.Popen(command, **options) as program, os.fdopen(ended) as pipe:
        os.close(held)
        next(line for line in program.stderr if line.startswith("epoch 1:"))
        if interrupt:
            os.killpg(program.pid, signal.SIGINT)  # as a terminal does
            assert "to go on: python -m chessmill train --resume" in program.stderr.read()
        else:
            program.kill()
        assert select.select([pipe], [], [], 120)[0]
    assert program.returncode == (130 if interrupt else -signal.SIGKILL)


def test_mistakes_are_named_and_cost_no_run(go, python, build):
    def refused(status, message, *args):
        assert message in python(*COMMAND, build(), *args, status=status).stderr

    go("train", build(), "--epochs", 1, "--layers", 4, "--out", "run")
    before = {file: file.read_bytes() for file in Path("run").iterdir()}
    refused(2, "give auto, cpu, cuda or cuda:N", "--device", "gpu")
    refused(1, "no GPU for --device cuda:999", "--device", "cuda:999", "--out", "run", "--force")
    refused(1, "training diverged", "--lr", 1e30, "--out", "nan")
    assert {file: file.read_bytes() for file in Path("run").iterdir()} == before
