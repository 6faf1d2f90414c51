"""Some rows of one large Hadamard matrix, applied through the fast transform.

An index splits into a row of sixteen and a lane. The transform runs down the rows, and the last
four stages are taken only at the sampled places, from a table of order sixteen.
"""

from ..support.arrays import Floats, Ints
from .hadamard import hadamard
from .jit import kernel
from .lanes import TILE, lane_sum, load, splat, store


@kernel
def forward(picks: Ints, order16: Floats, spectra: Floats, frames: Floats) -> None:
    """Fill each frame with the picked entries of its spectrum's transform. Spoils `spectra`."""
    for index in range(len(frames)):
        x = spectra[index]
        hadamard(x, len(x) // TILE)
        for sample, pick in enumerate(picks):
            signs = load(order16, pick % TILE * TILE)
            frames[index, sample] = lane_sum(load(x, pick & -TILE) * signs)


@kernel
def backward(picks: Ints, order16: Floats, frames: Floats, spectra: Floats) -> None:
    """The transpose of `forward`, into spectra of zeros."""
    for index in range(len(frames)):
        x = spectra[index]
        for sample, pick in enumerate(picks):
            at, signs = pick & -TILE, load(order16, pick % TILE * TILE)
            store(x, at, load(x, at) + splat(frames[index, sample]) * signs)
        hadamard(x, len(x) // TILE)
