"""What a network has to beat: the mean target, and a logistic fit on material."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from .. import _stream
from .samples import Samples

FITTED_ROWS = 250_000  # plenty for six numbers


def baselines(samples: Samples, loss: Callable[[Tensor, Tensor], Tensor]) -> dict[str, float]:
    """Returns their losses on the validation rows. `loss` sums over logits and targets."""
    terms, targets = _material(samples.first_rows("train", FITTED_ROWS))
    weights = torch.zeros(terms.shape[1], dtype=torch.float64, requires_grad=True)
    # A weak pull towards 0, the same as in Go, keeps the weights finite on a handful of games.
    ridge = 0.01 if samples.settings.loss == "mse" else 0.005
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        optimizer.zero_grad()
        value = (loss(terms @ weights, targets) + ridge * weights @ weights) / len(targets)
        value.backward()
        return value

    optimizer.step(objective)
    constant = targets.mean().logit(eps=1e-7)
    terms, targets = _material(samples.val)
    return {
        "constant_loss": float(loss(constant.expand_as(targets), targets)) / len(targets),
        "material_loss": float(loss(terms @ weights.detach(), targets)) / len(targets),
    }


def _material(spans: Sequence[_stream.Span]) -> tuple[Tensor, Tensor]:
    """Returns each row's lead in pawns to queens followed by a 1, and its target."""
    terms, targets = [], []
    for span in spans:
        rows = span.rows()
        counts = rows["board"].reshape(len(span), -1, 64).sum(axis=2, dtype=np.int8)
        lead = counts if counts.shape[1] == 6 else counts[:, :6] - counts[:, 6:]
        lead[:, 5] = 1
        terms.append(torch.as_tensor(lead))
        targets.append(torch.as_tensor(rows["target"]))
    return torch.cat(terms).double(), torch.cat(targets).double()
