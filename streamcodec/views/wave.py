"""A picture of how a decoder's certainty spreads over a frame."""

from typing import Any

import numpy as np

_MOST_COLUMNS = 600


def draw_wave(axes: Any, weights: Any) -> None:
    """`weights` has a row for each step, and a column for each section."""
    steps, sections = 1 + int((weights != weights[-1]).any(axis=1).sum()), weights.shape[1]
    parts = np.array_split(weights[:steps], min(_MOST_COLUMNS, max(1, sections // 16)), axis=1)
    means = np.column_stack([part.mean(axis=1) for part in parts])
    extent = 0, sections, steps + 0.5, 0.5
    image = axes.imshow(
        means, aspect="auto", extent=extent, vmin=0, vmax=1, interpolation="nearest"
    )
    axes.set(xlabel="section", ylabel="step")
    axes.grid(False)
    axes.figure.colorbar(image, label="weight")
