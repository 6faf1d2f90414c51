"""A simulated path from one sound card to another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..dsp.interpolation import REACH
from ..support.arrays import Doubles, Floats
from ..theory import from_db
from .clipping import clipped
from .clock import ClockOffset
from .dropouts import Kind, dropped

_CHUNK = 2**14  # always the same, so that rounding does not depend on the caller's batches


@dataclass
class AudioPath:
    """Clipping, a response, a clock offset, noise and dropouts, in that order."""

    rate: float
    level: float  # the RMS that the decibels refer to
    response: Doubles
    rng: np.random.Generator
    snr_db: float | None
    clip_db: float | None
    ppm: float
    dropouts: Sequence[tuple[float, float]]  # start and length in seconds
    dropout_kind: Kind

    def __post_init__(self) -> None:
        self._waiting, self._ringing = np.zeros(0), np.zeros(len(self.response) - 1)
        self._clock = ClockOffset(self.ppm)
        self._spans = [(round(at * self.rate), round(n * self.rate)) for at, n in self.dropouts]

    def feed(self, sound: Floats) -> Iterator[Floats]:
        self._waiting = np.concatenate([self._waiting, sound])
        while len(self._waiting) >= _CHUNK:
            chunk, self._waiting = np.split(self._waiting, [_CHUNK])
            if self.clip_db is not None:
                chunk = clipped(chunk, self.level * from_db(self.clip_db / 2))
            first, chunk = self._clock.made, self._clock.resample(self._filter(chunk))
            if self.snr_db is not None:
                chunk += self.rng.normal(0, self.level * from_db(-self.snr_db / 2), len(chunk))
            yield dropped(chunk, first, self._spans, self.dropout_kind).astype(np.float32)

    def finish(self) -> Iterator[Floats]:
        return self.feed(np.zeros(len(self.response) + REACH + _CHUNK, np.float32))

    def _filter(self, chunk: Doubles) -> Doubles:
        if len(self.response) == 1:
            return chunk * self.response
        from scipy.signal import fftconvolve  # slow to import

        filtered = fftconvolve(chunk, self.response)
        filtered[: len(self._ringing)] += self._ringing
        chunk, self._ringing = np.split(filtered, [_CHUNK])
        return chunk
