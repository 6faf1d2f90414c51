"""Changing a stream's sample rate."""

import numpy as np
import soxr

from ..arrays import Floats
from ..errors import InputError
from .devices import LEAST_RATE, MOST_RATE


class RateChanger:
    """To one rate from whichever the first piece has."""

    def __init__(self, target: float) -> None:
        self._target = target
        self.source: float | None = None
        self._stream: soxr.ResampleStream | None = None
        self._empty = np.zeros(0, np.float32)

    def convert(self, sound: Floats, rate: float) -> Floats:
        if self.source is None:
            if not LEAST_RATE <= rate <= MOST_RATE:
                raise InputError(
                    f"a sample rate of {rate:g} is not supported. Record at 48000 if you can, "
                    f"and at {LEAST_RATE} to {MOST_RATE} in any case."
                )
            self.source, self._empty = rate, np.zeros((0, *sound.shape[1:]), np.float32)
            if rate != self._target:
                self._stream = soxr.ResampleStream(rate, self._target, sound[0].size, quality="VHQ")
        if rate != self.source:
            raise InputError(f"the sample rate changed from {self.source:g} to {rate:g}")
        sound = np.nan_to_num(sound, posinf=0, neginf=0).astype(np.float32, "C", copy=False)
        return self._stream.resample_chunk(sound) if self._stream else sound

    def finish(self) -> Floats:
        return self._stream.resample_chunk(self._empty, last=True) if self._stream else self._empty
