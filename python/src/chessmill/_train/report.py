"""A run's report.html: one self-contained page with the verdict, loss curves and calibration."""

from collections.abc import Mapping, Sequence
from html import escape

from .folder import Epochs, best
from .settings import Settings

Points = Sequence[tuple[float, float]]

OVERFIT_MARGIN = 0.01  # a smaller rise of the validation loss is noise
COLOURS = ("#1f6fb2", "#d9730d", "#2e8b57", "#888")
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
figure { display: inline-block; max-width: 29rem; margin: 0 1rem 1rem 0 }
svg { width: 29rem; max-width: 100%; font-size: 12px }
pre { overflow-x: auto }
"""


def verdict(epochs: Epochs, material_loss: float, held_out: bool) -> str:
    if not held_out:
        return "There are no validation rows, so these losses say nothing about unseen games."
    top, last = best(epochs), epochs[-1]
    text = (
        f"The network {'beats' if top['val_loss'] < material_loss else 'fails to beat'}"
        f" material: its best validation loss is {top['val_loss']:.5f}, at epoch {top['epoch']},"
        f" and a logistic fit on material has {material_loss:.5f}."
    )
    risen = last["val_loss"] > top["val_loss"] * (1 + OVERFIT_MARGIN)
    if risen and last["train_loss"] < top["train_loss"]:
        text += " It overfits: since then its training loss fell and its validation loss rose."
    return text


def page(name: str, summary: str, settings: Settings, epochs: Epochs, calibration: Points) -> str:
    diagonal = [(0, 0), (1, 1)]
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Training run {escape(name)}</title>
<style>{STYLE}</style>
<h1>Training run {escape(name)}</h1>
<p>{escape(summary)}</p>
{_chart("Loss by epoch", _loss_curves(epochs))}
{_chart("Mean target by predicted score", {"network": calibration, "ideal": diagonal})}
<h2>Settings</h2>
<pre>{escape(settings.to_toml())}</pre>
</html>
"""


def _loss_curves(epochs: Epochs) -> dict[str, Points]:
    """A baseline that would squash the losses flat has its figure in the legend, and no line."""
    curves: dict[str, Points] = {
        kind: [(e["epoch"], e[f"{kind}_loss"]) for e in epochs] for kind in ("train", "val")
    }
    losses = [loss for points in curves.values() for _, loss in points]
    low, high = min(losses), max(losses)
    for kind in ("material", "constant"):
        level = epochs[-1][f"{kind}_loss"]
        if max(high, level) - min(low, level) <= 2 * (high - low):
            curves[kind] = [(0, level), (epochs[-1]["epoch"], level)]
        else:
            curves[f"{kind} {level:.5f} ({'above' if level > high else 'below'})"] = []
    return curves


def _chart(title: str, curves: Mapping[str, Points]) -> str:
    xs, ys = zip(*(point for points in curves.values() for point in points), strict=True)
    left, right, bottom, top = min(xs), max(xs), min(ys), max(ys)
    shapes = [
        '<rect x="50" y="10" width="400" height="240" fill="none" stroke="#ccc"/>',
        f'<text x="45" y="20" text-anchor="end">{top:.3g}</text>',
        f'<text x="45" y="250" text-anchor="end">{bottom:.3g}</text>',
        f'<text x="50" y="266">{left}</text><text x="450" y="266" text-anchor="end">{right}</text>',
    ]
    legend = []
    for (name, points), colour in zip(curves.items(), COLOURS, strict=False):
        legend.append(f'<span style="color: {colour}">{name}</span>')
        if not points:
            continue
        across = [50 + 400 * (x - left) / (right - left or 1) for x, _ in points]
        down = [250 - 240 * (y - bottom) / (top - bottom or 1) for _, y in points]
        corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
        shapes.append(f'<polyline points="{corners}" fill="none" stroke="{colour}"/>')
        shapes.append(f'<circle cx="{across[-1]:.1f}" cy="{down[-1]:.1f}" r="3" fill="{colour}"/>')
    return (
        f"<figure><figcaption><b>{title}</b>: {', '.join(legend)}</figcaption>"
        f'<svg viewBox="0 0 460 270" role="img">{"".join(shapes)}</svg></figure>'
    )
