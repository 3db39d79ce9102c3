"""Train a value network with PyTorch, on GPUs or the CPU.

The settings, config files and run folders are those of `chessmill train`, and either trainer
resumes the other's runs. For several GPUs: torchrun --nproc-per-node 4 -m chessmill train ...
"""

import argparse
import importlib
import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist

from .._errors import Error, UsageError
from .._files import locked
from ..torch._rows import place
from .folder import INIT_REMEDY, Folder
from .run import Run
from .settings import AUTO, PARSERS, UNSAVED, Settings, key_name, read_config

SETTINGS = {setting.name: setting for setting in fields(Settings)}
MAY_CHANGE = ("dataset", "dataset_hash", "epochs", "patience", "backend", "precision", "init")


def flags() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m chessmill train", description=__doc__, allow_abbrev=False
    )
    add = parser.add_argument
    switch: dict[str, Any] = {"action": "store_const", "const": True}
    add("dataset", nargs="*", metavar="DATASET", help="dataset folders (default shards)")
    add("--device", choices=["cuda", "cpu"], help="(default cuda if there is a GPU)")
    add("--config", metavar="FILE", help="a TOML file with flags in its table [train]")
    add("--out", metavar="DIR", help="folder for the run (default runs/001, runs/002, ...)")
    add("--force", **switch, help="replace the run in --out")
    add("--resume", metavar="DIR", help="go on with the run in this folder")
    add("--tensorboard", **switch, help="also write TensorBoard events into the run's folder")
    add("--json", **switch, help="print the result as one JSON object")
    add("--threads", metavar="N", help="CPU threads of each process")
    for name, setting in SETTINGS.items():
        about = setting.metadata["help"]
        if about:
            shown = {"weight_decay": "auto", "clip": None}.get(name, setting.default)
            shown = ",".join(map(str, shown)) if isinstance(shown, tuple) else shown
            form = switch if isinstance(shown, bool) else {"metavar": "X"}
            add(f"--{key_name(name)}", **form, help=about + f" (default {shown})" * bool(shown))
    return parser


def asked_for(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the typed flags on top of the config file's."""
    values = read_config(Path(args.config)) if args.config else {}
    if args.dataset:
        values.pop("dataset_hash", None)
    for name, text in vars(args).items():
        if name in PARSERS and text not in (None, []):
            try:
                values[name] = PARSERS[name](text)
            except ValueError as error:
                raise UsageError(f"--{key_name(name)}: {error}") from error
    return values


def inherit(values: dict[str, Any], folder: Folder) -> dict[str, Any]:
    """Puts a run's saved settings under those asked for, which must not make it another run."""
    if values.get("out") and Path(values["out"]).resolve() != folder.path.resolve():
        raise UsageError("--resume goes on in the run's own folder: leave out --out")
    saved = UNSAVED | {"eval_weight_end": None} | folder.read_settings()
    fixed = {name: value for name, value in saved.items() if name not in MAY_CHANGE}
    for name, value in fixed.items():
        asked = values.get(name, value)
        if asked != value and (name, asked) != ("weight_decay", AUTO):
            raise Error(
                f"{folder.path}: the run has {key_name(name)} {value}, which cannot change to"
                f" {values[name]}; for other settings, {INIT_REMEDY}"
            )
    return saved | values | fixed | {k: saved[k] for k in ("dataset_hash", "init") if k in saved}


@contextmanager
def joined(kind: str | None) -> Iterator[torch.device]:
    """Yields this process's device, within torchrun's group if there is one."""
    device = torch.device("cpu")
    if kind == "cuda" or (kind is None and torch.cuda.is_available()):
        if not torch.cuda.is_available():
            raise Error("PyTorch sees no GPU: install a CUDA build of it, or use --device cpu")
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    if "TORCHELASTIC_RUN_ID" not in os.environ:
        yield device
        return
    # The optimiser imports this module. Imported after the group exists, it keeps a reference to
    # the group, whose threads then outlive the interpreter and can abort a finished run.
    importlib.import_module("torch.distributed.nn")
    dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        dist.destroy_process_group()


def earlier_run(folder: Folder, values: dict[str, Any]) -> list[Path]:
    init = values.get("init")
    if values.get("force") and init and Path(init).resolve().parent == folder.path.resolve():
        raise Error(f"--force would delete {init}, which the run starts from: choose another --out")
    return folder.earlier_run(values.get("force", False))


def wait_for_all() -> None:
    if place()[1] > 1:
        dist.barrier()


def main(arguments: list[str]) -> None:
    args = flags().parse_intermixed_args(arguments)
    values = asked_for(args)
    resumed = Folder(Path(values["resume"])) if values.get("resume") else None
    if resumed:
        values = inherit(values, resumed)
    if values.get("init"):
        values["init"] = str(Path(values["init"]).absolute())
    settings = Settings(**{name: value for name, value in values.items() if name in SETTINGS})

    torch.set_flush_denormal(True)  # Adam's moments of rare inputs decay into them
    if values.get("threads"):
        torch.set_num_threads(values["threads"])
    with joined(args.device) as device, ExitStack() as locks:
        folder, earlier = None, []
        if place()[0] == 0 and (resumed or values.get("out")):
            folder = resumed or Folder(Path(values["out"]))
            locks.enter_context(locked(folder.path))
            earlier = [] if resumed else earlier_run(folder, values)
        wait_for_all()  # nobody reads the folder before it is locked
        run = Run(settings, values, device, resumed)
        wait_for_all()  # nothing is deleted before every process has checked its shards
        if place()[0] == 0 and not folder:
            folder = Folder.numbered()
            locks.enter_context(locked(folder.path))
        for file in earlier:
            file.unlink()
        run.train(folder, values.get("tensorboard", False))

    if folder and values.get("json"):
        print(json.dumps(run.result(folder)))
    elif folder:
        print(f"{run.verdict()}\nnetwork: {folder.best}\nreport:  {folder.report}")
