"""Opening a run's datasets and first network, and checking that they fit its settings."""

import hashlib
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import torch

from .._dataset import Dataset, StrPath
from .._encoding import Encoding
from .._errors import Error, UsageError
from ..torch import Network
from ..torch._buckets import PIECE_SQUARES, Buckets
from .settings import Settings, key_name


def open_datasets(settings: Settings) -> tuple[list[Dataset], Settings]:
    """Also returns the settings with the datasets' absolute paths and their hashes."""
    datasets = [Dataset(path) for path in settings.dataset]
    hashes = tuple(map(_hash, datasets))
    if settings.dataset_hash and len(settings.dataset_hash) != len(datasets):
        raise UsageError(f"the run has {len(settings.dataset_hash)} datasets, not {len(datasets)}")
    for dataset, found, wanted in zip(datasets, hashes, settings.dataset_hash, strict=False):
        if found != wanted:
            raise Error(
                f"{dataset.path} is not the dataset that the run began with, as its hash differs:"
                " name that one, or start a new run with --init"
            )
    first = datasets[0]
    for other in datasets[1:]:
        if not _same_input(first.encoding, other.encoding, with_history=True):
            raise Error(
                f"{first.path} is {first.encoding}, but {other.path} is {other.encoding}:"
                " build them with the same settings"
            )
    paths = tuple(str(dataset.path) for dataset in datasets)
    return datasets, replace(settings, dataset=paths, dataset_hash=hashes)


def check_size(settings: Settings, encoding: Encoding) -> None:
    most = 1 << 27  # as in `chessmill train`
    boards = 1 + encoding.history * ("history" in settings.features)
    inputs = boards * encoding.size
    if settings.arch == "perspective":
        inputs = PIECE_SQUARES * Buckets.parse(settings.king_buckets).king_count
    if sum(a * b for a, b in pairwise([inputs, *settings.layers])) > most:
        raise Error(f"--layers {settings.layers} have over {most} weights: choose smaller ones")


def new_network(settings: Settings, encoding: Encoding) -> Network:
    check_size(settings, encoding)
    torch.manual_seed(settings.seed)
    try:
        if settings.arch == "perspective":
            return _new_perspective(settings, encoding)
        if (settings.king_buckets, settings.output_buckets) != ("none", 1):
            raise Error("only a perspective network has buckets: add --arch perspective")
        return Network(
            encoding.spec,
            encoding.flip,
            encoding.history,
            layers=settings.layers,
            activation=settings.activation,
            features=settings.features,
            eval_scale=settings.eval_scale,
        )
    except ValueError as error:
        raise Error(str(error)) from error


def _new_perspective(settings: Settings, encoding: Encoding) -> Network:
    if len(settings.layers) != 1:
        raise Error("a perspective network has one hidden layer: give --layers one size")
    if settings.features != ("board",):
        raise Error("a perspective network is fed the board alone: leave out --features")
    return Network.perspective(
        encoding.spec,
        encoding.flip,
        encoding.history,
        hidden=settings.layers[0],
        activation=settings.activation,
        king_buckets=settings.king_buckets,
        output_buckets=settings.output_buckets,
        factoriser=Buckets.parse(settings.king_buckets).king_count > 1,
        eval_scale=settings.eval_scale,
    )


def adopt_shape(settings: Settings, given: Collection[str], network: Network) -> Settings:
    """Takes a checkpoint's shape into the settings, which must not ask for another."""
    buckets = network._buckets
    own = replace(
        settings,
        arch="perspective" if buckets else "mlp",
        king_buckets=buckets.kings_text if buckets else "none",
        output_buckets=buckets.outputs if buckets else 1,
        layers=tuple(len(layer.get_parameter("bias")) for layer in network.layers[:-1]),
        activation=next(iter(network.activations), settings.activation),
        features=tuple(network.features),
        eval_scale=settings.eval_scale if "eval_scale" in given else network.eval_scale,
    )
    for name in ("arch", "king_buckets", "output_buckets", "layers", "activation", "features"):
        value = getattr(own, name)
        if name in given and value != getattr(settings, name):
            raise Error(f"the checkpoint has {name} {value}: leave out --{key_name(name)}")
    return own


def fit_to(network: Network, path: StrPath, settings: Settings, dataset: Dataset) -> None:
    fits = _same_input(network.encoding, dataset.encoding, "history" in network.features)
    if not fits and settings.arch != "perspective":  # whose weights suit any encoding
        raise Error(
            f"{path} was trained on {network.encoding}, but {dataset.path} is {dataset.encoding}:"
            " build the dataset with the network's settings"
        )
    network.encoding, network.eval_scale = dataset.encoding, settings.eval_scale


def _same_input(a: Encoding, b: Encoding, with_history: bool) -> bool:
    """Whether they give the same vectors, as 12x8x8 and 768 do."""
    return a.flip == b.flip and a.size == b.size and (a.history == b.history or not with_history)


def _hash(dataset: Dataset) -> str:
    return hashlib.sha256((dataset.path / "manifest.json").read_bytes()).hexdigest()
