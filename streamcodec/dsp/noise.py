"""Random values along a signal that depend on the samples' indices, and not on batches."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.noise import add_noise
from ..support.arrays import Ints
from .samples import Wave, parts

_NOISE_ROW = 512


def along(start: int, count: int, width: int, rows: Callable[[Ints], NDArray[Any]]) -> NDArray[Any]:
    """A stretch of the endless sequence that is numbered `rows` of `width`, end to end."""
    first, offset = divmod(start, width)
    drawn = rows(np.arange(first, -(-(start + count) // width), dtype=np.int64))
    return drawn.reshape(-1)[offset : offset + count]


def white_noise(key: np.uint64, start: int, count: int, power: float, is_complex: bool) -> Wave:
    """Gaussian. A complex sample has half of the power in each part."""
    deviation = np.float32((power / (1 + is_complex)) ** 0.5)

    def rows(numbers: Ints) -> Wave:
        shape, kind = (len(numbers), _NOISE_ROW), np.complex64 if is_complex else np.float32
        silence, noise = np.zeros(shape, kind), np.empty(shape, kind)
        add_noise(key, numbers, deviation, parts(silence), parts(noise))
        return noise

    return along(start, count, _NOISE_ROW, rows)
