"""Power spectra of an endless stream, in bounded memory."""

import numpy as np

from ..support.arrays import Doubles
from .samples import Wave

_MOST_ROWS = 512


class Spectrogram:
    """Rows of mean power density. When there are too many, neighbours merge.

    A complex signal's rows begin at minus half the sample rate, and a real one's at 0.
    """

    def __init__(self, size: int) -> None:
        self.size, self.is_complex = size, False
        self._window = np.hanning(size + 1)[:-1]
        self._window /= np.linalg.norm(self._window)
        self._rest = np.zeros(0, np.float32)
        self._sums = np.zeros((_MOST_ROWS, size // 2 + 1))
        self.transforms, self._each_row = 0, 1

    def add(self, values: Wave) -> None:
        values, size = np.concatenate([self._rest, values]), self.size
        if values.dtype.kind == "c" and not self.is_complex:
            self.is_complex, self._sums = True, self._sums[:, abs(np.arange(size) - size // 2)]
        whole, self._rest = np.split(values, [len(values) - len(values) % size])
        segments = np.nan_to_num(whole, posinf=0, neginf=0).reshape(-1, size)
        windowed = segments * self._window
        bins = (
            np.fft.fftshift(np.fft.fft(windowed), 1) if self.is_complex else np.fft.rfft(windowed)
        )
        for power in abs(bins) ** 2:
            if self.transforms == _MOST_ROWS * self._each_row:
                merged = self._sums[::2] + self._sums[1::2]
                self._sums, self._each_row = np.vstack([merged, 0 * merged]), 2 * self._each_row
            self._sums[self.transforms // self._each_row] += power
            self.transforms += 1

    def frequencies(self) -> Doubles:
        """In cycles a sample."""
        return (np.arange(self._sums.shape[1]) - self.is_complex * (self.size // 2)) / self.size

    def mean_db(self) -> Doubles:
        """White noise of power 1 lies at 0 dB."""
        return _decibels(self._sums.sum(axis=0) / max(1, self.transforms))

    def rows_db(self) -> Doubles:
        rows = max(1, -(-self.transforms // self._each_row))
        counts = np.clip(self.transforms - self._each_row * np.arange(rows), 1, self._each_row)
        return _decibels(self._sums[:rows] / counts[:, None])


def _decibels(power: Doubles) -> Doubles:
    return np.asarray(10 * np.log10(power + 1e-15))
