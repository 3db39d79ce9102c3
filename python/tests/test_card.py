"""The README.md that the Go program writes into a dataset."""

import re

import numpy as np
import pytest

import chessmill
import judge


@pytest.mark.parametrize(
    "encoding", ["--flip", "--spec 6x8x8 --history 2", "--spec 768 --history 1"]
)
@pytest.mark.parametrize("layout", ["dense", "packed", "sparse"])
@pytest.mark.parametrize("file_format", ["arrow", "parquet"])
def test_the_snippet_decodes_the_boards(build, monkeypatch, encoding, layout, file_format):
    check_snippet(build(f"{encoding} --layout {layout} --format {file_format}"), monkeypatch)


@pytest.mark.parametrize("spec", ["leela", "maia2", "maia3", "tokens"])
@pytest.mark.parametrize("file_format", ["arrow", "parquet"])
def test_the_snippet_decodes_a_published_spec(build, monkeypatch, spec, file_format):
    check_snippet(build(f"--spec {spec} --format {file_format}"), monkeypatch)


def check_snippet(dataset, monkeypatch):
    (snippet,) = re.findall(r"```python\n(.*?)```", (dataset / "README.md").read_text(), re.DOTALL)
    monkeypatch.chdir(dataset)
    exec(snippet, made := {})

    first_shard = len(judge.read_table(min(dataset.glob("train/*"))))
    rows = chessmill.load(dataset, limit=first_shard)
    np.testing.assert_array_equal(made["boards"], rows["board"], strict=True)
    np.testing.assert_array_equal(made.get("history"), rows.get("history"), strict=True)
