"""Measuring the power of a stream as it passes."""

import numpy as np

from ..support.arrays import Floats
from .samples import Wave


class MeanPower:
    """The mean up to each sample, so that batches do not matter. It starts after any silence."""

    def __init__(self) -> None:
        self._energy, self._count = 0.0, 0

    def follow(self, wave: Wave) -> Floats:
        squares = np.nan_to_num(np.square(abs(wave), dtype=float), posinf=0)
        energy = np.cumsum(np.append(self._energy, squares))
        counts = np.cumsum(np.append(self._count, energy[1:] > 0))
        self._energy, self._count = energy[-1], counts[-1]
        return np.asarray(energy[1:] / np.maximum(counts[1:], 1), np.float32)
