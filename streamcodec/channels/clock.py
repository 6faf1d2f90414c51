"""A receiver whose clock runs faster or slower than the sender's."""

import numpy as np

from ..dsp.interpolation import REACH, sample_at
from ..support.arrays import Doubles


class ClockOffset:
    def __init__(self, ppm: float) -> None:
        self._ratio, self._history = 1 + ppm * 1e-6, np.zeros(4 * REACH)
        self._read = self.made = 0

    def resample(self, sound: Doubles) -> Doubles:
        known = np.concatenate([self._history, sound])
        first, self._history = self._read - 4 * REACH, known[-4 * REACH :]
        self._read += len(sound)
        numbers = np.arange(self.made, int((self._read - REACH - 1) * self._ratio))
        self.made += len(numbers)
        return sample_at(known, numbers / self._ratio - first).astype(np.float64)
