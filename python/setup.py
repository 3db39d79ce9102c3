"""Adds the chessmill program to the package, if its source and Go are at hand."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Command, setup
from setuptools.command.bdist_wheel import bdist_wheel

ROOT = Path(__file__).resolve().parents[1]


class BuildProgram(Command):
    """Takes the place of build_scripts, whose folder pip puts on the PATH."""

    def initialize_options(self) -> None:
        self.build_dir = self.executable = self.force = None

    def finalize_options(self) -> None:
        self.set_undefined_options("build", ("build_scripts", "build_dir"))

    def get_source_files(self) -> list[str]:
        return []

    def run(self) -> None:
        folder = Path(self.build_dir).resolve()
        shutil.rmtree(folder, ignore_errors=True)  # it may hold an earlier build
        folder.mkdir(parents=True)
        build = ["go", "build", "-trimpath", "-ldflags=-s -w", "-o", folder, "./cmd/chessmill"]
        # Go may be too old, or offline. The package can still read datasets then.
        if subprocess.run(build, cwd=ROOT, env=os.environ | {"CGO_ENABLED": "0"}).returncode:
            print("warning: Go failed, so the package comes without the program", file=sys.stderr)


class PlatformWheel(bdist_wheel):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.root_is_pure = False

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


if shutil.which("go") and (ROOT / "cmd" / "chessmill").is_dir():
    commands = {"build_scripts": BuildProgram, "bdist_wheel": PlatformWheel}
    setup(scripts=["chessmill"], cmdclass=commands)
else:
    setup()
