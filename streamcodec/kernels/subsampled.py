"""Some rows of one large Hadamard matrix, applied through the fast transform.

An index splits into a row of sixteen and a lane. The transform runs down the rows, and the last
four stages are taken only at the sampled places, from a table of order sixteen.
"""

from ..arrays import Floats, Ints
from .hadamard import TILE, hadamard
from .jit import kernel
from .lanes import WIDTH, lane_sum, load, splat, store


@kernel
def forward(picks: Ints, order16: Floats, spectra: Floats, frames: Floats) -> None:
    """Fill each frame with the picked entries of its spectrum's transform. Spoils `spectra`."""
    for index in range(len(frames)):
        x = spectra[index]
        hadamard(x, len(x) // TILE, 1)
        for sample, pick in enumerate(picks):
            total = splat(0.0)
            for lane in range(0, TILE, WIDTH):
                total = total + load(x, (pick & -TILE) + lane) * load(
                    order16, pick % TILE * TILE + lane
                )
            frames[index, sample] = lane_sum(total)


@kernel
def backward(picks: Ints, order16: Floats, frames: Floats, spectra: Floats) -> None:
    """The transpose of `forward`, into spectra of zeros."""
    for index in range(len(frames)):
        x = spectra[index]
        for sample, pick in enumerate(picks):
            value = splat(frames[index, sample])
            for lane in range(0, TILE, WIDTH):
                at = (pick & -TILE) + lane
                store(x, at, load(x, at) + value * load(order16, pick % TILE * TILE + lane))
        hadamard(x, len(x) // TILE, 1)
