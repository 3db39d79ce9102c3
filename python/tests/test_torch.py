"""The PyTorch dataset and module."""

import copy
import json
import os
import stat

import numpy as np
import pytest

import chessmill

torch = pytest.importorskip("torch")

import safetensors.torch  # noqa: E402
from torch.utils.data import DataLoader  # noqa: E402

from chessmill.torch import Network, ShuffledRows  # noqa: E402
from chessmill.torch._network import read_tensors, write_tensors  # noqa: E402

KEY = ["game_id", "ply"]
HISTORY = "--flip --history 2 --fen"

pytestmark = pytest.mark.filterwarnings("ignore:This (DataLoader will create|process .* fork)")


def keys(batches):
    return [pair for b in batches for pair in zip(*(b[name].tolist() for name in KEY), strict=True)]


def test_rows_collate_by_default_and_keep_their_types(build):
    batch = next(iter(DataLoader(ShuffledRows(build(HISTORY)), batch_size=32)))
    rows = chessmill.load(build(HISTORY), limit=32)
    assert batch.pop("fen")[5] == chessmill.Dataset(build(HISTORY)).fen(batch, 5)
    for name, column in batch.items():
        assert (column.numpy().dtype, column.shape) == (rows[name].dtype, rows[name].shape)


@pytest.mark.parametrize(("ranks", "workers"), [(1, 0), (3, 0), (2, 2), (1, 3)])
def test_every_row_goes_to_one_worker_of_one_rank(build, ranks, workers):
    shares = []
    for rank in range(ranks):
        rows = ShuffledRows(build(), "train", 100, KEY, rank=rank, world_size=ranks)
        shares.append(keys(DataLoader(rows, batch_size=None, num_workers=workers)))
    assert sorted(key for share in shares for key in share) == sorted(
        keys([chessmill.load(build())])
    )
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_ranks_get_equally_many_batches(build):
    total = len(chessmill.load(build())["ply"])
    ranks = next(n for n in range(2, 20) if total % n)
    size = total // ranks  # some ranks have one row more than a batch
    loaders = [
        ShuffledRows(build(), "train", size, KEY, rank=r, world_size=ranks) for r in range(ranks)
    ]
    assert [len(list(loader)) for loader in loaders] == [2] * ranks


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_workers": 2},
        {"num_workers": 1, "persistent_workers": True, "multiprocessing_context": "spawn"},
    ],
)
def test_each_pass_has_a_new_order(build, options):
    loader = DataLoader(ShuffledRows(build(), "train", 100, KEY), batch_size=None, **options)
    first, second = keys(loader), keys(loader)
    assert sorted(first) == sorted(second)
    assert np.mean([a == b for a, b in zip(first, second, strict=True)]) < 0.02


def test_the_seed_alone_decides_the_order_with_workers(build):
    def passes(seed, count, epoch=0, **options):
        rows = copy.deepcopy(ShuffledRows(build(), "train", 100, KEY, seed=seed))
        rows.set_epoch(epoch)
        loader = DataLoader(rows, batch_size=None, num_workers=2, **options)
        return [keys(loader) for _ in range(count)]

    first, second = passes(1, 2)
    assert first != second
    assert passes(1, 2, persistent_workers=True) == [first, second]
    assert passes(1, 1, epoch=1) == [second]
    assert passes(2, 1) != [first]


def test_an_epoch_can_be_repeated(build):
    rows = ShuffledRows(build(), "train", 100, KEY)
    keys(rows)
    second = keys(rows)
    rows.set_epoch(1)
    assert keys(rows) == second


@pytest.mark.parametrize(
    ("flags", "activation", "features"),
    [
        (HISTORY, "leaky_relu", ["board"]),
        (HISTORY, "clipped_relu", ["board", "state"]),
        ("--spec 384 --history 1 --compression none", "tanh", ["board", "state"]),
        ("", "relu", ["board"]),
    ],
)
def test_go_predicts_with_a_saved_network(go, build, tmp_path, flags, activation, features):
    dataset = chessmill.Dataset(build(flags))
    rows, encoding = dataset.load(limit=1000), dataset.encoding
    torch.manual_seed(1)
    network = Network(
        encoding.spec, encoding.flip, encoding.history,
        layers=[24, 8], activation=activation, features=features,
    )  # fmt: skip
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.4)
    network.save(tmp_path / "net.safetensors")

    fens = "\n".join(dataset.fen(rows, i) for i in range(1000))
    printed = go("predict", "--model", tmp_path / "net.safetensors", input=fens).stdout
    loaded = Network.load(tmp_path / "net.safetensors")
    scores = loaded(loaded.inputs(rows)).detach().numpy()
    for_white = np.where(rows["black_to_move"] & encoding.flip, 1 - scores, scores)
    assert scores.std() > 0.01
    np.testing.assert_allclose(np.array(printed.split(), float), for_white, atol=1e-5)


@pytest.mark.parametrize("flip", [False, True])
def test_ratings_are_fed_as_the_program_feeds_them(go, build, tmp_path, flip):
    dataset = chessmill.Dataset(build())
    rows = dataset.load(limit=1000)
    torch.manual_seed(1)
    network = Network(flip=flip, layers=[], features=["board", "ratings"])
    torch.nn.init.normal_(network.layers[0].weight, std=0.2)
    network.save(tmp_path / "net.safetensors")
    evaluated = go("evaluate", "--model", tmp_path / "net.safetensors", build(), "--json",
                   "--split", "train", "--rows", 500, "--eval-weight", 0)  # fmt: skip
    labelled = ~(np.isnan(rows["value"]) & np.isnan(rows["eval"]))
    misses = (network(network.inputs(rows)).detach().numpy() - rows["value"])[labelled][:500]
    assert len(set(rows["white_elo"])) > 10
    error = json.loads(evaluated.stdout)["results"]["network"]
    assert error == pytest.approx(np.nanmean(misses**2), 1e-5)


def test_a_move_head_is_refused_by_name(root):
    with pytest.raises(chessmill.Error, match="has a move head"):
        Network.load(root / "testdata" / "checkpoints" / "format3-moves.safetensors")


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize(("spec", "perspective"), [("12x8x8", 0), ("384", 0), ("12x8x8", 1)])
def test_a_network_scores_rows_of_either_view_in_their_view(build, spec, perspective, flip):
    torch.manual_seed(1)
    if perspective:
        network = Network.perspective(spec, flip, 2, hidden=8, king_buckets="4")
    else:
        network = Network(spec, flip, 2, layers=[8], features=["board", "history", "state"])
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.2)
    own, other = (
        chessmill.load(build(f"--spec {spec} --history 2" + " --flip" * f), limit=500)
        for f in (flip, not flip)
    )
    with torch.no_grad():
        expected, scores = network(network.inputs(own)), network(network.inputs(other))
    assert expected.std() > 0.01
    np.testing.assert_allclose(np.where(own["black_to_move"], 1 - scores, scores), expected, 1e-4)
    with pytest.raises(chessmill.Error, match="give flip="):
        network.inputs(dict(other))


@pytest.mark.parametrize(("batch_size", "workers"), [(None, 0), (50, 0), (50, 1)])
def test_rows_keep_their_view_through_a_data_loader(build, batch_size, workers):
    data = chessmill.Dataset(build("--flip"))
    rows = ShuffledRows(data, batch_size=batch_size)
    batch = next(iter(DataLoader(rows, None if batch_size else 50, num_workers=workers)))
    assert chessmill.decode_moves(batch["move"], batch) == data.decode_moves(batch["move"], batch)


def test_ranks_get_their_shares_before_the_process_group_exists(build, monkeypatch):
    expected = keys(ShuffledRows(build(), batch_size=100, rank=1, world_size=2))
    for name, value in {"TORCHELASTIC_RUN_ID": "none", "RANK": "1", "WORLD_SIZE": "2"}.items():
        monkeypatch.setenv(name, value)
    assert keys(ShuffledRows(build(), batch_size=100)) == expected


def test_checksums_are_shared_with_go(go, build, tmp_path):
    go("train", build(), "--layers", 8, "--epochs", 1, "--out", tmp_path / "run")
    ours, theirs = tmp_path / "net.safetensors", tmp_path / "run" / "best.safetensors"
    network, saved = Network.load(theirs), set()
    for _ in range(12):
        network.save(ours)
        saved.add(ours.read_bytes())
    assert len(saved) == 1
    assert json.loads(read_tensors(ours)[2]) == json.loads(read_tensors(theirs)[2]) != []
    go("predict", "--model", ours, "startpos")
    for path in (ours, theirs):
        path.write_bytes(path.read_bytes()[:-64] + bytes(64))
        with pytest.raises(chessmill.Error, match="does not match its checksum"):
            Network.load(path)


def test_a_stored_checkpoint_goes_there_and_back(root, tmp_path):
    original = root / "testdata" / "checkpoints" / "format3.safetensors"
    Network.load(original).save(tmp_path / "copy")

    def contents(path):
        with safetensors.safe_open(path, "np") as file:
            names = file.keys()
            return json.loads(file.metadata()["chessmill"]), {n: file.get_tensor(n) for n in names}

    np.testing.assert_equal(contents(tmp_path / "copy"), contents(original))


@pytest.mark.parametrize("flags", [["--heads=wdl"], ["--heads=value,wdl", "--arch=perspective"]])
def test_a_wdl_head_gives_what_the_program_does(go, build, flags, tmp_path):
    shards = build("--fen")
    go("train", shards, *flags, "--layers=4", "--epochs=1", "--epoch-size=500", "--out", tmp_path)
    rows, path = chessmill.load(shards, limit=200), tmp_path / "best.safetensors"
    want = json.loads(go("predict", "--json", "--model", path, input="\n".join(rows["fen"])).stdout)
    network = Network.load(path)
    inputs = network.inputs(rows)
    np.testing.assert_allclose(network.outputs(inputs)["wdl"].detach(), want["wdl"], atol=1e-5)
    np.testing.assert_allclose(network(inputs).detach(), want["scores"], atol=1e-5)


def test_the_stored_checkpoint_of_format_2(go, build, root, tmp_path):
    stored = root / "testdata" / "checkpoints" / "format2.safetensors"
    network = Network.load(stored)
    rows = chessmill.load(build("--fen"), limit=200)
    printed = go("predict", "--model", stored, input="\n".join(rows["fen"])).stdout
    scores = network(network.inputs(rows)).detach()
    np.testing.assert_allclose(scores, np.array(printed.split(), float), atol=1e-5)

    network.save(tmp_path / "copy")
    go("export", "--model", stored, "--out", tmp_path / "a.bin")
    go("export", "--model", tmp_path / "copy", "--out", tmp_path / "b.bin")
    assert (tmp_path / "a.bin").read_bytes() == (tmp_path / "b.bin").read_bytes()


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        (None, "is not chessmill's"),
        ('{"format": 4}', "newer format 4"),
        ('{"format": 1}', "is damaged"),
        ("[", "is damaged"),
    ],
)
def test_foreign_checkpoints_are_refused(tmp_path, metadata, message):
    path = tmp_path / "net.safetensors"
    safetensors.torch.save_file({"w": torch.zeros(1)}, path, metadata and {"chessmill": metadata})
    with pytest.raises(chessmill.Error, match=message):
        Network.load(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(chessmill.Error, match="damaged or not safetensors"):
        Network.load(path)


def test_an_unknown_feature_set_is_refused(tmp_path):
    path = tmp_path / "net.safetensors"
    Network(layers=[2]).save(path)
    tensors, about, games = read_tensors(path)
    write_tensors(path, tensors, about | {"feature_set": "halfkp"}, games)
    with pytest.raises(chessmill.Error, match="unknown feature set 'halfkp'"):
        Network.load(path)


def test_saving_syncs_the_file_and_then_its_folder(tmp_path, monkeypatch):
    synced, path = [], tmp_path / "file"

    def record(descriptor):
        synced.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), path.exists()))

    monkeypatch.setattr(os, "fsync", record)
    Network(layers=[2]).save(path)
    assert synced == [(False, False), (True, True)]
