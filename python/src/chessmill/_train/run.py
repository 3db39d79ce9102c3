"""A run from its start to its last epoch. Of several processes, the first does all the writing."""

import math
import sys
import time
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import torch

from .. import _stream
from .._errors import Error
from .._files import write_atomically
from ..torch import Network
from ..torch._rows import place
from . import events, perspective, report, start
from .baselines import baselines
from .folder import INIT_REMEDY, Folder, best
from .samples import Samples
from .settings import AUTO, Settings
from .trainer import Trainer


class Run:
    def __init__(
        self,
        settings: Settings,
        given: Collection[str],
        device: torch.device,
        resumed: Folder | None,
    ) -> None:
        """Checks and prepares everything, and writes nothing. `given` names what was asked for."""
        self.epochs, moments, steps = resumed.read_state() if resumed else ([], {}, 0)
        if len(self.epochs) > settings.epochs:
            done = len(self.epochs)
            raise Error(f"the run has finished {done} epochs already: give --epochs {done} or more")
        checkpoint = (
            resumed.checkpoint(len(self.epochs) - 1) if resumed and steps else settings.init
        )

        loaded = Network.load(checkpoint) if checkpoint else None
        if loaded:
            settings = start.adopt_shape(settings, given, loaded)
        elif settings.arch == "perspective":
            settings = perspective.with_usual_shape(settings, given)
        datasets, settings = start.open_datasets(settings)
        if loaded:
            start.fit_to(loaded, checkpoint, settings, datasets[0])
        network = loaded or start.new_network(settings, datasets[0].encoding)
        if settings.arch == "perspective":
            rows = sum(dataset.manifest["rows"]["train"] for dataset in datasets)
            settings = perspective.suited(settings, given, network, rows)

        rank, ranks = place()
        for shard in [shard for dataset in datasets for shard in dataset._shards][rank::ranks]:
            shard.verify()
        self.samples = Samples(datasets, network.columns, settings)
        if settings.weight_decay == AUTO:
            settings = replace(settings, weight_decay=self.samples.suitable_decay())
        self.settings, self.network = settings, network
        self.trainer = Trainer(network, self.samples, settings, device)
        try:
            if steps:
                self.trainer.restore(moments, steps)
        except (KeyError, RuntimeError) as error:
            raise Error(f"resume.safetensors is another network's; {INIT_REMEDY}") from error

    @property
    def finished(self) -> bool:
        waited = len(self.epochs) - 1 - best(self.epochs)["epoch"] if self.epochs else 0
        return len(self.epochs) >= self.settings.epochs or 0 < self.settings.patience <= waited

    def train(self, folder: Folder | None, tensorboard: bool = False) -> None:
        """Trains the remaining epochs. Only the first process is given the folder."""
        self.tensorboard = tensorboard
        if folder:
            folder.begin(self.settings, self.epochs)
            self._update_events(folder)
            self._announce(folder)
            self.baselines = baselines(self.samples, self.trainer.loss)
        while not self.finished:
            began, epoch = time.perf_counter(), len(self.epochs)
            train_loss = self.trainer.train_epoch(epoch)
            seconds = time.perf_counter() - began
            val_loss, calibration = self.trainer.validate()
            if not math.isfinite(train_loss + val_loss):
                raise Error(
                    f"training diverged: the loss is NaN or infinite in epoch {epoch}. Earlier"
                    f" checkpoints are kept. Try a far lower --lr than {self.settings.lr:g}"
                )
            self.epochs.append(
                {
                    "epoch": epoch,
                    "train_loss": train_loss,
                    "val_loss": val_loss,
                    "samples": self.samples.epoch_size,
                    "train_seconds": seconds,
                    "lr": self.trainer.rate,
                }
            )
            if folder:
                self._record(folder, calibration)

    def result(self, folder: Folder) -> dict[str, Any]:
        return {
            "run": str(folder.path),
            "network": self._shape(),
            "best": str(folder.best),
            "report": str(folder.report),
            "epochs": len(self.epochs),
            "stopped_early": len(self.epochs) < self.settings.epochs,
            "best_epoch": best(self.epochs)["epoch"],
            "val_rows": _stream.total(self.samples.val),
            "val_loss": best(self.epochs)["val_loss"],
            **self.baselines,
        }

    def verdict(self) -> str:
        return report.verdict(self.epochs, self.baselines["material_loss"], self.samples.held_out)

    def _shape(self) -> str:
        if self.network._buckets:
            return self.network._buckets.describe(self.settings.layers[0])
        inputs = self.network.get_parameter("layers.0.weight").shape[1]
        return "-".join(map(str, (inputs, *self.settings.layers, 1)))

    def _announce(self, folder: Folder) -> None:
        if not self.network.encoding.flip and "black_to_move" not in self.network.columns:
            _note(
                "warning: the network cannot see whose turn it is:"
                " build the dataset with --flip, or train with --features board,state"
            )
        _note(
            f"training {self._shape()} in {folder.path} on {self.trainer.ranks} x"
            f" {self.trainer.device.type}: {self.samples.epoch_size:,} samples an epoch,"
            f" weight decay {self.settings.weight_decay:g}"
        )

    def _update_events(self, folder: Folder) -> None:
        if self.tensorboard or folder.events.exists():
            events.update(folder.events, self.epochs)

    def _record(self, folder: Folder, calibration: report.Points) -> None:
        last = self.epochs[-1]
        last.update(self.baselines)
        folder.save_epoch(self.epochs, self.network, self.trainer.moments(), self.trainer.steps)
        page = report.page(
            folder.path.name, self.verdict(), self.settings, self.epochs, calibration
        )
        write_atomically(folder.report, page.encode())
        self._update_events(folder)
        _note(
            "epoch {epoch}: train {train_loss:.5f}, val {val_loss:.5f}"
            " (material {material_loss:.5f}, constant {constant_loss:.5f}),".format(**last)
            + f" {last['samples'] / last['train_seconds']:,.0f} samples/s"
        )


def _note(text: str) -> None:
    print(text, file=sys.stderr)
