"""Datasets at an address give what their folders do."""

import pickle
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import chessmill


@pytest.fixture
def address(go, tmp_path, monkeypatch):
    """That of tmp_path, with a password."""
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://me:SECRET@127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("flags", ["", "--format=parquet --layout=packed"])
def test_a_remote_dataset_loads_as_its_folder_does(build, address, tmp_path, flags):
    local = chessmill.Dataset(shutil.copytree(build(flags), tmp_path / "shards"))
    remote = pickle.loads(pickle.dumps(chessmill.Dataset(f"{address}/shards")))
    np.testing.assert_equal(dict(remote.load()), dict(local.load()))
    assert remote.games() == local.games()
    assert "SECRET" not in repr(remote)
    remote.verify()

    shard = next((tmp_path / "shards" / "train").iterdir())
    content = bytearray(shard.read_bytes())
    content[len(content) // 2] ^= 1
    shard.write_bytes(content)
    with pytest.raises(chessmill.Error, match=f"^http://127.*{shard.name} is damaged"):
        chessmill.load(f"{address}/shards")
    with pytest.raises(chessmill.Error, match="nothing is not a dataset"):
        chessmill.load(f"{address}/nothing")


def test_a_data_loader_shuffles_a_remote_dataset_alike(build, address, tmp_path):
    torch = pytest.importorskip("torch")
    from chessmill.torch import ShuffledRows

    def game_ids(path):
        rows = ShuffledRows(path, batch_size=500, columns=["game_id"], chunks_in_memory=2)
        loader = torch.utils.data.DataLoader(rows, batch_size=None, num_workers=2)
        return torch.cat([batch["game_id"] for batch in loader])

    local = shutil.copytree(build(), tmp_path / "shards")
    assert game_ids(f"{address}/shards").equal(game_ids(local))
