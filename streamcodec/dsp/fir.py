"""Filtering a stream with finitely many taps."""

import numpy as np

from ..kernels import filters
from ..support.errors import InputError
from .samples import Wave, parts


def design_taps(count: int, low: float | None, high: float | None, rate: float) -> Wave:
    """A Hamming-windowed filter that passes from `low` to `high`, with a gain of 1.

    With a negative `low` the taps are complex, and only that one band passes, not its mirror image.
    """
    from scipy.signal import firwin  # slow to import

    edges = [edge for edge in (low, high) if edge is not None]
    if max(map(abs, edges)) >= rate / 2:
        unit = "Hz" if rate != 1 else "cycles a sample, as the signal has no sample rate"
        raise InputError(f"the band must end below half the sample rate: {rate / 2:g} {unit}")
    if low is not None and high is not None and low < 0:
        shift = np.exp(1j * np.pi * (low + high) / rate * (np.arange(count) - (count - 1) / 2))
        return np.asarray(firwin(count, (high - low) / 2, fs=rate) * shift, np.complex64)
    return np.asarray(firwin(count, edges, pass_zero=low is None, fs=rate), np.float32)


class Fir:
    """Starts from silence. Its taps may change between batches."""

    def __init__(self) -> None:
        self._history: Wave = np.zeros(0, np.float32)

    def filter(self, taps: Wave, wave: Wave) -> Wave:
        reach, kind = len(taps) - 1, np.result_type(self._history, wave)
        kept = self._history[max(0, len(self._history) - reach) :]
        before, after = np.zeros(reach - len(kept), kind), np.zeros(filters.RUN, kind)
        padded = np.concatenate([before, kept, wave, after])
        self._history = padded[len(wave) : len(wave) + reach].copy()
        real = _convolved(taps.real, padded, len(wave))
        if taps.dtype.kind != "c":
            return real
        return np.asarray(real + np.complex64(1j) * _convolved(taps.imag, padded, len(wave)))


def _convolved(taps: Wave, padded: Wave, count: int) -> Wave:
    out = np.empty(count + -count % filters.RUN, padded.dtype)
    filters.convolve(taps.astype(np.float32), padded.itemsize // 4, parts(padded), parts(out))
    return out[:count]
