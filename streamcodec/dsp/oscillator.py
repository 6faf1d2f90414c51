"""Tones whose phase runs on from batch to batch, also when their frequency changes."""

import numpy as np

from ..kernels import oscillator
from .samples import Wave, parts

_TURN = 2**64


class Oscillator:
    def __init__(self) -> None:
        self._phase = 0

    def take(self, count: int, cycles: float, amplitude: float = 1, offset: float = 0) -> Wave:
        """The next samples of e^(2πi cycles n), turned by `offset` radians."""
        wave, step = np.empty(count, np.complex64), _whole(cycles)
        first = (self._phase + _whole(offset / (2 * np.pi))) % _TURN
        oscillator.oscillate(np.uint64(first), np.uint64(step), np.float32(amplitude), parts(wave))
        self.skip(count, cycles)
        return wave

    def skip(self, count: int, cycles: float) -> None:
        self._phase = (self._phase + count * _whole(cycles)) % _TURN


def _whole(turns: float) -> int:
    return round(turns * _TURN) % _TURN


def product(left: Wave, right: Wave) -> Wave:
    if left.dtype.kind != "c" or right.dtype.kind != "c":
        return np.asarray(left * right)
    result = np.empty_like(left)
    oscillator.multiply_complex(parts(left), parts(right), parts(result))
    return result
