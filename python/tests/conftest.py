"""Fixtures: the Go program, games made by python-chess, and datasets built from them."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import random_games

ROOT = Path(__file__).resolve().parents[2]
WITHOUT_SHARED = "needs ../shared, and CHESSMILL_NO_SHARED is set"

# Child processes import the package from this checkout, and no library goes online.
os.environ.update(
    PYTHONPATH=str(ROOT / "python" / "src"),
    HF_HUB_OFFLINE="1",
    HF_DATASETS_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    PIP_NO_INDEX="1",
    PIP_DISABLE_PIP_VERSION_CHECK="1",
    OMP_NUM_THREADS="1",
)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))


def fail_if_skipped(report):
    strict = os.environ.get("CI") == "true" or os.environ.get("CHESSMILL_NO_SKIP")
    if strict and report.skipped and not report.longrepr[-1].endswith(WITHOUT_SHARED):
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped here: {report.longrepr[-1]}"
    return report


class Program:
    """Runs a command, checks its exit status and returns the finished process."""

    def __init__(self, *command):
        self.command = [str(word) for word in command]

    def __call__(self, *args, status=0, **options):
        command = [*self.command, *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
        assert done.returncode == status, f"{command}\n{done.stdout}\n{done.stderr}"
        return done


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def go(tmp_path_factory):
    """The Go program: the one that CHESSMILL names, or else built from this checkout."""
    if not os.environ.get("CHESSMILL"):
        if not shutil.which("go"):
            pytest.skip("needs Go, or the chessmill program in the variable CHESSMILL")
        program = tmp_path_factory.mktemp("bin") / "chessmill"
        Program("go")("build", "-o", program, "./cmd/chessmill", cwd=ROOT)
        os.environ["CHESSMILL"] = str(program)
    os.environ["CHESSMILL"] = str(Path(os.environ["CHESSMILL"]).resolve())
    return Program(os.environ["CHESSMILL"])


@pytest.fixture(scope="session")
def python():
    return Program(sys.executable)


@pytest.fixture(scope="session")
def stockfish():
    found = shutil.which("stockfish") or shutil.which("/usr/games/stockfish")
    return found or pytest.skip("needs the program stockfish")


@pytest.fixture(scope="session")
def shared():
    """Real files by other people, which are kept beside the repository."""
    if os.environ.get("CHESSMILL_NO_SHARED"):
        pytest.skip(WITHOUT_SHARED)
    data = ROOT.parent / "shared" / "data"
    if not data.is_dir():
        pytest.skip("needs ../shared/data (CHESSMILL_NO_SHARED=1 leaves out such tests)")
    return data


@pytest.fixture(scope="session")
def pgn(tmp_path_factory):
    path = tmp_path_factory.mktemp("games") / "games.pgn"
    path.write_text(random_games.collection(seed=1, count=60))
    return path


@pytest.fixture(scope="session")
def build(go, pgn, tmp_path_factory):
    """Builds a dataset of small chunks with the flags given, once. Tests must not change it."""

    @functools.cache
    def build(flags=""):
        out = tmp_path_factory.mktemp("dataset") / "shards"
        small = ["--buckets", 3, "--chunk-size", 250, "--val", 0.15, "--test", 0.15]
        go("build-dataset", pgn, "--out", out, *small, *flags.split())
        return out

    return build
