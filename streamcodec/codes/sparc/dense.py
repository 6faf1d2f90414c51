"""Dictionaries of independent entries, held whole in memory and applied through BLAS."""

from functools import lru_cache

import numpy as np

from ...kernels.noise import add_noise
from ...support import splitmix
from ...support.arrays import Doubles, Floats, Words
from .dictionaries import Dictionary

_ROWS_AT_ONCE = 256


@lru_cache(maxsize=1)
def _columns(count: int, samples: int, seed: int, binary: bool) -> Floats:
    columns = np.empty((count, samples), "f4")
    zeros = np.zeros_like(columns[:_ROWS_AT_ONCE])
    key = np.uint64(splitmix.key("dense", seed))
    for first in range(0, count, _ROWS_AT_ONCE):
        part = columns[first : first + _ROWS_AT_ONCE]
        add_noise(key, first + np.arange(len(part)), np.float32(1), zeros[: len(part)], part)
        if binary:
            np.copysign(1, part, out=part)
    return columns


def _product(rows: Floats, matrix: Floats) -> Floats:
    # BLAS rounds a ragged edge differently, which would make a result depend on its batch.
    return np.asarray(np.pad(rows, ((0, -len(rows) % 16), (0, 0))) @ matrix)[: len(rows)]


class DenseDictionary(Dictionary):
    """Standard normal entries, or their signs if `binary`."""

    def __init__(
        self, power: Doubles, section_size: int, samples: int, seed: int, binary: bool
    ) -> None:
        self.power, self.section_size, self.samples = power, section_size, samples
        self._columns = _columns(len(power) * section_size, samples, seed, binary)
        self._amplitude = np.sqrt(power).astype(np.float32)[:, None]

    def superpose(self, symbols: Words) -> Floats:
        frames = np.empty((len(symbols), self.samples), np.float32)
        picked = symbols + np.arange(len(self.power)) * self.section_size
        for frame, columns in zip(frames, picked, strict=True):
            frame[:] = self._amplitude[:, 0] @ self._columns[columns]
        return frames

    def combine(self, weights: Floats) -> Floats:
        return _product((weights * self._amplitude).reshape(len(weights), -1), self._columns)

    def correlate(self, frames: Floats) -> Floats:
        products = _product(frames, self._columns.T).reshape(len(frames), -1, self.section_size)
        return products * self._amplitude
