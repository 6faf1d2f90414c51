"""A simulated path from one sound card to another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from ..dsp.interpolation import REACH, sample_at
from ..phy.waveform import LEVEL, SAMPLE_RATE
from ..support.arrays import Doubles, Floats
from ..theory import from_db

_CHUNK = 2**14  # always the same, so that rounding does not depend on the caller's batches


def room_response(rt60: float, direct_db: float, rng: np.random.Generator) -> Doubles:
    """A direct path and exponentially decaying noise, of unit energy."""
    seconds = np.arange(round(rt60 * SAMPLE_RATE) + 2) / SAMPLE_RATE
    response = rng.standard_normal(len(seconds)) * 10 ** (-3 * seconds / rt60)
    response[0] = np.sqrt(from_db(direct_db) * np.sum(response[1:] ** 2))
    return np.asarray(response / np.linalg.norm(response))


def band_response(low_hz: float, high_hz: float) -> Doubles:
    """A linear-phase filter with edges about 100 Hz wide."""
    lags = np.arange(-1200, 1201)
    high, low = (
        2 * hz / SAMPLE_RATE * np.sinc(2 * hz / SAMPLE_RATE * lags) for hz in (high_hz, low_hz)
    )
    return np.asarray((high - low) * np.kaiser(len(lags), 8))


def convolve(left: Doubles, right: Doubles) -> Doubles:
    length = len(left) + len(right) - 1
    points = fft.next_fast_len(length, real=True)
    return np.asarray(fft.irfft(fft.rfft(left, points) * fft.rfft(right, points), points)[:length])


@dataclass
class AudioPath:
    """Clipping, a response, a clock offset, noise and dropouts, in that order.

    Levels are relative to the modem's own.
    """

    response: Doubles
    rng: np.random.Generator
    snr_db: float | None
    clip_db: float | None
    ppm: float
    dropouts: Sequence[tuple[float, float]]  # start and length in seconds
    dropout_kind: str

    def __post_init__(self) -> None:
        self._waiting = np.zeros(0)
        self._ringing = np.zeros(len(self.response) - 1)
        self._history = np.zeros(4 * REACH)
        self._read = self._made = 0

    def feed(self, sound: Floats) -> Iterator[Floats]:
        self._waiting = np.concatenate([self._waiting, sound])
        while len(self._waiting) >= _CHUNK:
            chunk, self._waiting = np.split(self._waiting, [_CHUNK])
            yield self._drop(self._resample(self._filter(chunk))).astype(np.float32)

    def finish(self) -> Iterator[Floats]:
        return self.feed(np.zeros(len(self.response) + REACH + _CHUNK, np.float32))

    def _filter(self, chunk: Doubles) -> Doubles:
        if self.clip_db is not None:
            limit = LEVEL * from_db(self.clip_db / 2)
            chunk = chunk.clip(-limit, limit)
        filtered = convolve(chunk, self.response)
        filtered[: len(self._ringing)] += self._ringing
        chunk, self._ringing = np.split(filtered, [_CHUNK])
        return chunk

    def _resample(self, chunk: Doubles) -> Doubles:
        known, ratio = np.concatenate([self._history, chunk]), 1 + self.ppm * 1e-6
        first, self._history = self._read - 4 * REACH, known[-4 * REACH :]
        self._read += _CHUNK
        numbers = np.arange(self._made, int((self._read - REACH - 1) * ratio))
        self._made += len(numbers)
        sound = sample_at(known, numbers / ratio - first).astype(np.float64)
        if self.snr_db is not None:
            sound += self.rng.normal(0, LEVEL * from_db(-self.snr_db / 2), len(sound))
        return sound

    def _drop(self, sound: Doubles) -> Doubles:
        first, end = self._made - len(sound), self._made
        for seconds, duration in sorted(self.dropouts, reverse=True):
            start, length = round(seconds * SAMPLE_RATE), round(duration * SAMPLE_RATE)
            low, high = (min(max(at, first), end) - first for at in (start, start + length))
            if self.dropout_kind == "insert":
                high, silence = low, length if first <= start < end else 0
            else:
                silence = high - low if self.dropout_kind == "zero" else 0
            sound = np.concatenate([sound[:low], np.zeros(silence), sound[high:]])
        return sound
