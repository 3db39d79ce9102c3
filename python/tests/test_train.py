"""The PyTorch trainer, mostly against the Go one.

With all rows in one batch their order cannot matter, so the two must take the same steps.
"""

import json
import re
import shutil
import socket
import sys
import tomllib
from collections import Counter

import numpy as np
import pytest

import chessmill
import judge

pytest.importorskip("torch")

from safetensors.numpy import load_file

from chessmill._train.samples import Samples
from chessmill._train.settings import Settings
from chessmill.torch import Network
from chessmill.torch._network import read_tensors, write_tensors

HISTORY = "--flip --history 2 --fen"
ONE_BATCH = ["--batch-size", 100_000, "--lr", 0.003, "--weight-decay", 0.1]


def metrics(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def config(run):
    return tomllib.loads((run / "config.toml").read_text())["train"]


def start(path, dataset, **shape):
    encoding = chessmill.Dataset(dataset).encoding
    Network(encoding.spec, encoding.flip, encoding.history, layers=[16, 8], **shape).save(path)
    return path


def assert_same_run(a, b):
    assert sorted(file.name for file in a.iterdir()) == sorted(file.name for file in b.iterdir())
    assert config(a) == config(b)
    for ours, theirs in zip(metrics(a), metrics(b), strict=True):
        del ours["train_seconds"], theirs["train_seconds"]
        assert ours == pytest.approx(theirs, rel=1e-4)
    for file in a.glob("*.safetensors"):
        ours, theirs = load_file(file), load_file(b / file.name)
        assert ours.keys() == theirs.keys()
        for name, values in ours.items():
            # On average: Adam magnifies the rounding of the odd gradient that is all but zero.
            assert np.abs(values - theirs[name]).mean() <= 1e-3 * np.abs(values).mean(), name


@pytest.mark.parametrize(
    ("form", "shape", "flags"),
    [
        ("", {}, ""),
        (HISTORY, {"features": ["board", "history", "state"]}, "--mirror --schedule linear"),
        (
            "--spec 6x8x8 --layout sparse --history 1 --flip",
            {"activation": "tanh"},
            "--loss bce --optimizer adam --eval-weight 0.3 --eval-scale 0.01 --val-rows 100",
        ),
    ],
)
def test_both_trainers_make_the_same_run(go, train, build, tmp_path, form, shape, flags):
    init = start(tmp_path / "init.safetensors", build(form), **shape)
    args = [build(form), "--init", init, "--epochs", 4, *ONE_BATCH, *flags.split(), "--json"]
    theirs = json.loads(go("train", *args, "--out", tmp_path / "go").stdout)
    ours = json.loads(train(*args, "--out", tmp_path / "torch").out)
    assert_same_run(tmp_path / "torch", tmp_path / "go")
    assert ours.keys() <= theirs.keys()


@pytest.mark.parametrize(
    ("form", "shape", "flags"),
    [
        (HISTORY, {}, "--eval-weight 0.1 --eval-weight-end 0.9"),
        ("", {"king_buckets": "10", "output_buckets": 8, "factoriser": True}, "--clip 0.02"),
        (
            "--spec 6x8x8 --layout sparse",
            {"king_buckets": "0,1,2," * 21 + "1", "activation": "clipped_relu"},
            "--loss bce --clip 0 --mirror",
        ),
    ],
)
def test_both_train_a_perspective_network_alike(go, train, build, tmp_path, form, shape, flags):
    Network.perspective(hidden=16, **shape).save(tmp_path / "init")
    args = [build(form), "--init", "init", "--epochs", 4, *ONE_BATCH, *flags.split(), "--json"]
    theirs = json.loads(go("train", *args, "--out", "go").stdout)
    ours = json.loads(train(*args, "--out", "torch").out)
    assert_same_run(tmp_path / "torch", tmp_path / "go")
    assert ours["network"] == theirs["network"]


def test_mined_rows_and_several_datasets(go, train, build, pgn, tmp_path):
    mined = shutil.copytree(build("--flip"), tmp_path / "mined")
    go("mine", "-i", pgn, "--max-games", 12, "--nodes", 50, "--keep", "all", "--dataset", mined)
    assert (chessmill.load(mined, columns=["source"])["source"] == 2).any()
    args = [mined, build("--spec 768 --flip --layout packed"), "--mined-weight", 3]
    args += [
        "--init",
        start(tmp_path / "init", mined),
        "--epochs",
        2,
        "--val-rows",
        300,
        *ONE_BATCH,
    ]
    go("train", *args, "--out", tmp_path / "go")
    train(*args, "--out", tmp_path / "torch")
    assert_same_run(tmp_path / "torch", tmp_path / "go")


@pytest.mark.parametrize("go_first", [True, False])
@pytest.mark.parametrize(
    "shape", ["--layers 16,8", "--arch perspective --layers 8 --king-buckets 4"]
)
def test_each_resumes_the_others_run(go, train, build, tmp_path, go_first, shape):
    first, second = (lambda *args: go("train", *args), train)[:: 1 if go_first else -1]
    args = [build(HISTORY), *shape.split(), "--schedule", "constant", *ONE_BATCH]
    first(*args, "--epochs", 5, "--out", tmp_path / "whole")
    first(*args, "--epochs", 2, "--out", tmp_path / "halves")
    second("--resume", tmp_path / "halves", "--epochs", 5)
    assert_same_run(tmp_path / "halves", tmp_path / "whole")


@pytest.mark.parametrize("flags", ["", "--optimizer adam", "--arch perspective"])
def test_the_defaults_are_the_same(go, train, build, tmp_path, flags):
    go("train", build(), *flags.split(), "--out", tmp_path / "go")
    train(build(), *flags.split())
    assert config(tmp_path / "runs" / "001") == pytest.approx(config(tmp_path / "go"))


def test_the_automatic_weight_decay_is_the_same(go, train, build, tmp_path):
    dataset = shutil.copytree(build(), tmp_path / "shards")
    manifest = judge.read_manifest(dataset)
    manifest["games"]["kept"] = 10_000  # with fewer, the decay is at its ceiling
    (dataset / "manifest.json").write_text(json.dumps(manifest))
    go("train", "--epochs", 1, "--out", "go")
    train("--epochs", 1, "--out", "torch")
    assert (
        1
        < config(tmp_path / "torch")["weight-decay"]
        == config(tmp_path / "go")["weight-decay"]
        < 5
    )


def test_the_recipes_are_read_alike(go, train, build, root, tmp_path):
    recipes = [r for r in (root / "configs").glob("*.toml") if "[train]" in r.read_text()]
    assert recipes
    for recipe in recipes:
        args = [
            build(HISTORY),
            "--config",
            recipe,
            "--epochs",
            1,
            "--epoch-size",
            8,
            "--val-rows",
            8,
        ]
        go("train", *args, "--out", tmp_path / "go", "--force")
        train(*args, "--out", tmp_path / "torch", "--force")
        assert config(tmp_path / "torch") == pytest.approx(config(tmp_path / "go")), recipe


def test_torchrun_with_two_processes(python, train, build, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # PyTorch's store would ask the name server what its peers on the loopback are called.
    monkeypatch.setenv("RES_OPTIONS", "attempts:0")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node", 2, "--local-addr", "127.0.0.1"]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", port]
    args = [build(HISTORY), "--layers", "16,8", "--epochs", 3, *ONE_BATCH]
    done = python(*torchrun, "-m", "chessmill", "train", "--device", "cpu", *args)
    assert done.stderr.count("on 2 x cpu") == 1
    train(*args)
    assert_same_run(tmp_path / "runs" / "001", tmp_path / "runs" / "002")


@pytest.mark.parametrize(("ranks", "batch_size"), [(1, 64), (3, 64), (3, 2)])
def test_epochs_and_ranks_share_each_pass(build, ranks, batch_size):
    rows = chessmill.load(build())
    labelled = ~np.isnan(rows["value"]) | ~np.isnan(rows["eval"])
    count = int(labelled.sum())
    settings = Settings(epoch_size=2 * count // 3 + 1, chunks_in_memory=2)
    samples = Samples([chessmill.Dataset(build())], ["game_id", "ply"], settings)
    sizes = chessmill._stream.batch_sizes(settings.epoch_size, batch_size)
    seen = Counter()
    for epoch in range(3):
        for rank in range(ranks):
            for batch in filter(None, samples.epoch(epoch, sizes, rank, ranks)):
                seen.update(zip(batch["game_id"], batch["ply"], strict=True))
    assert seen.keys() == set(zip(rows["game_id"][labelled], rows["ply"][labelled], strict=True))
    # Three such epochs are two passes, and the first few rows of a third.
    extra = 3 * settings.epoch_size - 2 * count
    assert Counter(seen.values()) == {2: count - extra, 3: extra}


def test_a_killed_run_ends_as_if_it_had_not_been(train, build, tmp_path, monkeypatch):
    args = [
        build(HISTORY),
        "--layers",
        16,
        "--epochs",
        3,
        "--batch-size",
        100,
        "--precision",
        "bf16",
    ]
    train(*args, "--out", "whole")
    save = Network.save

    def save_then_stop(network, path):
        save(network, path)
        if path.name == "epoch_1.safetensors":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Network, "save", save_then_stop)
        train(*args, "--out", "cut", status=130)
    train("--resume", "cut")
    for file in (tmp_path / "whole").glob("*.safetensors"):
        assert file.read_bytes() == (tmp_path / "cut" / file.name).read_bytes()


def test_patience_and_the_report(train, build, tmp_path):
    run = tmp_path / "<b>run"
    flags = ["--epochs", 50, "--patience", 2, "--lr", 0.01, "--batch-size", 100, "--json"]
    result = json.loads(train(build(HISTORY), *flags, "--weight-decay", 0, "--out", run).out)
    assert result["stopped_early"]
    assert result["epochs"] == result["best_epoch"] + 3 == len(metrics(run))
    best = run / f"epoch_{result['best_epoch']}.safetensors"
    assert (run / "best.safetensors").read_bytes() == best.read_bytes()
    page = (run / "report.html").read_text()
    assert "&lt;b&gt;run" in page
    assert "It overfits" in page  # the games are random, so there is nothing else to learn


def test_mistakes_are_named_and_cost_no_run(train, build, tmp_path):
    def refused(status, message, *args):
        assert re.search(message, train(*args, status=status).err)

    train(build(), "--epochs", 1, "--layers", 4, "--out", "run")
    before = {file: file.read_bytes() for file in (tmp_path / "run").iterdir()}
    (tmp_path / "typo.toml").write_text("[train]\nepocs = 3\n")
    damaged = shutil.copytree(build(), tmp_path / "damaged")
    shard = damaged / judge.read_manifest(damaged)["shards"][0]["path"]
    shard.write_bytes(shard.read_bytes().replace(b"\1", b"\2", 1))

    refused(2, "unknown key 'epocs'; did you mean 'epochs'", "--config", "typo.toml")
    refused(2, "--epochs: 0 must be a whole number, at least 1", "--epochs", 0)
    refused(2, "--threads: 1000000 must be at most 1024", "--threads", 1000000)
    refused(1, "over 134217728 weights", build(), "--layers", 1000000)
    (tmp_path / "huge.toml").write_text("#" * 2**21)
    refused(2, "huge.toml is over 1 MiB", "--config", "huge.toml")
    (tmp_path / "far.toml").write_text("[train]\nmultipv = 3\n")
    refused(2, r"unknown key 'multipv'(?!; did)", "--config", "far.toml")
    refused(1, "shards is not a dataset")
    refused(1, f"{shard.name} is damaged", damaged, "--out", "run", "--force")
    refused(1, "not flipped, history 0, but .* flipped, history 2", build(), build(HISTORY))
    refused(1, "needs a dataset built with --history", build(), "--features", "board,history")
    refused(1, "was trained on", build(HISTORY), "--init", "run/best.safetensors")
    refused(1, "leave out --layers", build(), "--init", "run/best.safetensors", "--layers", 5)
    refused(1, "would delete", build(), "--init", "run/best.safetensors", "--out", "run", "--force")
    refused(1, "diverged.*lower --lr", build(), "--lr", 1e30, "--out", "nan")
    assert {file: file.read_bytes() for file in (tmp_path / "run").iterdir()} == before


def test_an_unknown_feature_set_is_refused(tmp_path):
    path = tmp_path / "net.safetensors"
    Network(layers=[2]).save(path)
    tensors, about = read_tensors(path, "chessmill")
    write_tensors(path, tensors, "chessmill", about | {"feature_set": "halfkp"})
    with pytest.raises(chessmill.Error, match="unknown feature set 'halfkp'"):
        Network.load(path)
