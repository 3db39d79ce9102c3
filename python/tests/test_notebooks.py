"""The notebooks run from top to bottom."""

import os
import re
import signal

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")


@pytest.fixture(scope="module")
def run(go, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("notebooks")
    go("build-dataset", "--flip", cwd=folder)

    def run(name, folder=folder):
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


def test_value_and_policy(run, shared, tmp_path):
    (tmp_path / "lichess.pgn.zst").symlink_to(shared / "games" / "lichess.pgn.zst")
    text, pictures = run("value_and_policy", tmp_path)
    found, by_chance = map(float, re.search(r"foreseen: (.*)% \(by chance (.*)%", text).groups())
    assert found > 3 * by_chance
    outcomes = re.search(r"against material: (.*) won, (.*) drawn, (.*) lost", text).groups()
    assert sum(map(int, outcomes)) == 4
    assert pictures == 2


def test_own_model(run):
    text, _ = run("own_model")
    start, ahead = map(float, re.search(r"start: (.*), a queen ahead: (.*)", text).groups())
    assert 0.3 < start < ahead - 0.1
    error, constant = map(float, re.search(r"error: (\S*) .*a constant (.*)\)", text).groups())
    assert error < 0.9 * constant
    assert int(re.search(r"(\d+) disagreements", text)[1]) > 0
    outcomes = re.search(r"against builtin: (.*) won, (.*) drawn, (.*) lost", text).groups()
    assert sum(map(int, outcomes)) == 4


def test_a_command_shows_a_bar_and_can_be_interrupted(build, tmp_path):
    """The interrupt comes with the first bar, whatever the speed of the machine."""
    code = f"import chessmill; chessmill.train({str(build())!r}, epochs=10**6, epoch_size=10**9)"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    bars = []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, cell, index):
            if bar := message["content"].get("data", {}).get("text/html"):
                bars.append(bar)
                if len(bars) == 1:
                    os.killpg(self.km.provisioner.pgid, signal.SIGINT)
            return super().process_message(message, cell, index)

    Client(notebook, timeout=120, allow_errors=True).execute(cwd=tmp_path)
    assert re.match(r'<progress value="\d+" max="\d+"></progress> .*%', bars[0])
    assert notebook.cells[0].outputs[-1]["ename"] == "KeyboardInterrupt"
    assert "--resume" in "".join(output.get("text", "") for output in notebook.cells[0].outputs)
