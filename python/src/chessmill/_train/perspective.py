"""The settings that a perspective network has unless others are given, as in `chessmill train`."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace

from torch import Tensor

from ..torch import Network
from ..torch._network import PERSPECTIVE_EVAL_SCALE
from .settings import Settings

USUAL_CLIP = 1.98
LEAST_STEPS = 1000


def with_usual_shape(settings: Settings, given: Collection[str]) -> Settings:
    return replace(
        settings,
        layers=settings.layers if "layers" in given else (256,),
        activation=settings.activation if "activation" in given else "screlu",
        eval_scale=settings.eval_scale if "eval_scale" in given else PERSPECTIVE_EVAL_SCALE,
    )


def suited(settings: Settings, given: Collection[str], network: Network, rows: int) -> Settings:
    """Fills in what depends on the network and the number of training rows."""
    if "clip" not in given:
        needed = max(float(w.detach().abs().max()) / share for w, share in clip_shares(network))
        # A weight that was clipped is the nearest float32, which may be larger than the limit.
        settings = replace(settings, clip=max(USUAL_CLIP, math.ceil(100 * needed - 1e-3) / 100))
    if "batch_size" not in given:
        samples, size = settings.epochs * (settings.epoch_size or rows), 1024
        while size < 16384 and samples >= 2 * LEAST_STEPS * size:
            size *= 2
        settings = replace(settings, batch_size=size)
    return settings


def clip_shares(network: Network) -> Iterator[tuple[Tensor, float]]:
    """Yields each parameter's share of the clip: half, for two that are added together."""
    for name, weights in network.named_parameters():
        added = network.factoriser is not None and name in ("layers.0.weight", "factoriser.weight")
        yield weights, 0.5 if added else 1.0
