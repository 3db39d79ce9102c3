"""The notebooks run from top to bottom on the built-in sample."""

import os
import re

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")


@pytest.fixture(scope="module")
def run(go, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    go("build-dataset", "--flip", cwd=folder)

    def run(name):
        """Returns the notebook's text output and its number of pictures."""
        path = root / "python" / "notebooks" / f"{name}.ipynb"
        notebook = nbformat.read(path, as_version=4)
        nbclient.execute(notebook, cwd=folder, timeout=600, record_timing=False)
        if os.environ.get("CHESSMILL_UPDATE"):  # stores the new outputs
            nbformat.write(notebook, path)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        texts = (o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs)
        return "\n".join(texts), sum("image/png" in o.get("data", {}) for o in outputs)

    return run


def test_open_the_shards(run):
    text, pictures = run("open_the_shards")
    assert "(1000, 12, 8, 8)" in text
    assert re.search(r"mean_score.*Stockfish", text, re.DOTALL)
    assert pictures == 2


def test_value_and_policy(run):
    text, pictures = run("value_and_policy")
    found, by_chance = map(float, re.search(r"found: (.*)% \(by chance (.*)%", text).groups())
    error, constant = map(float, re.search(r"error: (.*) \(a constant has (.*)\)", text).groups())
    assert found > 1.5 * by_chance
    assert error < 0.9 * constant
    assert pictures == 2
