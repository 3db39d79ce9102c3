"""The code of docs/research.md runs as it is printed, on games of the built-in sample."""

import re

import pytest

import chessmill

datasets = pytest.importorskip("datasets")
torch = pytest.importorskip("torch")


def test_a_study_in_python(go, root, stockfish, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    games = chessmill.build(out="sample", max_games=40).games().to_pandas()
    games["result"] = games["result"].map({1: "1-0", 0: "1/2-1/2", -1: "0-1"})
    games["white"] = [f"Player {n}" for n in range(len(games))]
    games["black"] = games["white"].to_list()[::-1]
    games[["white", "black", "result", "moves"]].to_csv("games.csv", index=False)

    torch.manual_seed(1)
    page = (root / "docs" / "research.md").read_text()
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), made := {})

    data, rows = made["data"], made["rows"]
    count = data.manifest["rows"]["train"]
    shapes = [rows[name].shape for name in ("board", "line_evals", "wdl")]
    assert shapes == [(count, 12, 8, 8), (count, 218), (count, 3)]
    assert ((rows["line_moves"] >= 0).sum(1) == data.legal_moves(rows).sum(1)).all()
    assert data.manifest["splitting"]["by"] == "player"
    assert data.manifest["license"] == "cc0-1.0"
    assert 0 < made["errors"]["network"] < 0.25
    assert sum(made["result"][outcome] for outcome in ("wins", "draws", "losses")) == 4
    assert made["published"]["train"].num_rows == count
