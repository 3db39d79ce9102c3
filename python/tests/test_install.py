"""The package installs and works outside the checkout, with NumPy and pyarrow alone."""

import shutil
import subprocess

import pytest

import judge

USE = """
import pathlib, sys
sys.modules.update(torch=None, ray=None, safetensors=None, tqdm=None, chess=None)
import chessmill
from chessmill.__main__ import main

folder = pathlib.Path(chessmill.__file__).parent
assert folder.parent.name == "site" and (folder / "py.typed").exists(), folder
print(len(chessmill.load(sys.argv[1])["board"]))
sys.argv[1:] = ["train"]
sys.exit(main())
"""


def wheel(python, source):
    python("-m", "build", "--no-isolation", "--outdir", source / "dist", source / "python")
    return next(source.glob("dist/*.whl"))


def git_url(python, source):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        subprocess.run(["git", *author, *command], cwd=source, check=True, capture_output=True)
    return f"chessmill @ git+{source.as_uri()}#subdirectory=python"


@pytest.mark.parametrize("route", [wheel, git_url])
def test_install(python, build, root, tmp_path, monkeypatch, route):
    pytest.importorskip("build")
    source, site = tmp_path / "source", tmp_path / "site"
    litter = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "notebooks")
    shutil.copytree(root / "python", source / "python", ignore=litter)
    monkeypatch.setenv("PYTHONPATH", str(site))
    offline = ["--no-deps", "--no-build-isolation", "--no-cache-dir"]
    python("-m", "pip", "install", *offline, "--target", site, route(python, source))
    shutil.rmtree(source)

    done = python("-c", USE, build(), cwd=tmp_path, status=1)
    assert int(done.stdout) == judge.read_manifest(build())["rows"]["train"]
    assert "install chessmill[torch]" in done.stderr
