"""A run on disk, in the form that docs/run-folder.md gives."""

import json
import re
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, Self

from torch import Tensor

from .._errors import Error
from .._files import TEMPORARY, write_atomically
from ..torch._network import Network, read_tensors, write_tensors
from .settings import Settings, read_config

RUN_FILE = re.compile(
    r"config\.toml|metrics\.jsonl|report\.html|(best|resume|epoch_\d+)\.safetensors"
    r"|events\.out\.tfevents\.chessmill"
)
STALE_FILE = re.compile(rf"\.({RUN_FILE.pattern})\.[0-9a-f]{{16}}{re.escape(TEMPORARY)}")
STATE_KEY = "chessmill_resume"
INIT_REMEDY = "start a new run from one of this run's checkpoints with --init"


Epochs = list[dict[str, Any]]
"""The finished epochs' lines of metrics.jsonl."""


def best(epochs: Epochs) -> dict[str, Any]:
    return min(epochs, key=lambda epoch: float(epoch["val_loss"]))


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config, self.metrics = path / "config.toml", path / "metrics.jsonl"
        self.best, self.state = path / "best.safetensors", path / "resume.safetensors"
        self.report, self.events = path / "report.html", path / "events.out.tfevents.chessmill"

    def checkpoint(self, epoch: int) -> Path:
        return self.path / f"epoch_{epoch}.safetensors"

    @classmethod
    def numbered(cls, parent: Path = Path("runs")) -> Self:
        """Makes the next of runs/001, runs/002 and so on."""
        parent.mkdir(parents=True, exist_ok=True)
        taken = [int(entry.name) for entry in parent.iterdir() if entry.name.isdecimal()]
        numbers = count(max(taken, default=0) + 1)
        while True:
            path = parent / f"{next(numbers):03}"
            with suppress(FileExistsError):  # another run has just taken it
                path.mkdir()
                return cls(path)

    def earlier_run(self, force: bool) -> list[Path]:
        """Returns the files that a new run replaces, in the order in which to delete them."""
        files = [file for file in self.path.iterdir() if RUN_FILE.fullmatch(file.name)]
        if files and not force:
            raise Error(
                f"{self.path} holds a run already: go on with --resume {self.path},"
                " choose another --out, or replace it with --force"
            )
        if files and not (self.config.exists() and read_config(self.config).get("dataset_hash")):
            raise Error(
                f"{self.path} holds {files[0].name} but no config.toml that a run wrote,"
                " so it is left alone: choose another folder"
            )
        # With the state first and the settings last, an interruption leaves a run that resumes.
        return sorted(files, key=lambda file: (file != self.state, file == self.config))

    def read_settings(self) -> dict[str, Any]:
        if not self.config.is_file():
            raise Error(f"{self.path} holds no run, as it has no config.toml: name a run's folder")
        settings = read_config(self.config)
        if not settings.get("dataset_hash"):  # a user's own recipe, which resuming would replace
            raise Error(f"{self.path} holds no run, as its config.toml has no dataset-hash")
        return settings

    def read_state(self) -> tuple[Epochs, dict[str, Tensor], int]:
        """Returns the finished epochs, and Adam's moments and steps after them."""
        if not self.state.exists():
            if self.checkpoint(1).exists():  # so there was a state, and it has been deleted
                raise Error(f"{self.state} is missing; {INIT_REMEDY}")
            return [], {}, 0
        moments, about = read_tensors(self.state, STATE_KEY)
        try:
            lines = self.metrics.read_bytes().splitlines()[: about["epochs"]]
            epochs = [json.loads(line) for line in lines]
            if [epoch["epoch"] for epoch in epochs] != list(range(about["epochs"])):
                raise ValueError("epochs are missing")
            return epochs, moments, about["step"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            problem = f"{self.metrics} does not match {self.state.name} ({error})"
            raise Error(f"{problem}; {INIT_REMEDY}") from error

    def begin(self, settings: Settings, epochs: Epochs) -> None:
        """Saves the settings, and undoes what a killed run wrote of an unfinished epoch."""
        write_atomically(self.config, settings.to_toml().encode())
        stale = [file for file in self.path.iterdir() if STALE_FILE.fullmatch(file.name)]
        for file in [*stale, self.checkpoint(len(epochs))]:
            file.unlink(missing_ok=True)
        if epochs:
            self._save_best_and_metrics(epochs)

    def save_epoch(
        self, epochs: Epochs, network: Network, moments: dict[str, Tensor], steps: int
    ) -> None:
        """The state is written last: until then, resuming trains the epoch again."""
        network.save(self.checkpoint(len(epochs) - 1))
        self._save_best_and_metrics(epochs)
        about = {"format": 1, "epochs": len(epochs), "step": steps}
        write_tensors(self.state, moments, STATE_KEY, about)

    def _save_best_and_metrics(self, epochs: Epochs) -> None:
        # An old checkpoint may be deleted or damaged; then the best one stays as it is.
        checkpoint = self.checkpoint(best(epochs)["epoch"])
        with suppress(Error):
            read_tensors(checkpoint, "chessmill")
            write_atomically(self.best, checkpoint.read_bytes())
        lines = "".join(json.dumps(epoch) + "\n" for epoch in epochs)
        write_atomically(self.metrics, lines.encode())
