"""One medium's OFDM signal: a chirp, then data symbols with a few pilots."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from ..support import splitmix
from ..support.arrays import Doubles, Floats, Ints

SAMPLE_RATE = 48_000
LEVEL = 0.2  # RMS. The signal is Gaussian, so full scale is five standard deviations away
TAPER = 48  # samples over which one symbol fades into the next

Complexes = NDArray[np.complexfloating]


@dataclass(frozen=True)
class Waveform:
    name: str
    size: int  # of the FFT
    prefix: int
    lead: int  # how far into the prefix the receiver puts the first echo
    spread: int  # samples over which the detector gathers echoes
    low_hz: int
    high_hz: int
    pilot_spacing: int
    header_samples: int
    fewest_symbols: int  # data symbols in a burst: codes need some length to work
    most_symbols: int

    @property
    def period(self) -> int:
        return self.size + self.prefix

    @cached_property
    def carriers(self) -> Ints:
        """FFT bins."""
        low, high = (hz * self.size // SAMPLE_RATE for hz in (self.low_hz, self.high_hz))
        return np.arange(low + 1, high + 1)

    @cached_property
    def hertz(self) -> Doubles:
        return self.carriers * SAMPLE_RATE / self.size

    @cached_property
    def is_pilot(self) -> NDArray[np.bool_]:
        index = np.arange(len(self.carriers))
        return np.asarray(index % self.pilot_spacing == self.pilot_spacing // 2)

    @cached_property
    def slots(self) -> int:
        """Real samples in a data symbol."""
        return 2 * int((~self.is_pilot).sum())

    @cached_property
    def chirp(self) -> Complexes:
        """The training symbol. Being a sweep, it is still found when the clocks differ."""
        index = np.arange(len(self.carriers))
        return np.asarray(np.exp(-1j * np.pi * index**2 / len(index)))

    def known(self, symbols: int) -> Complexes:
        """The pilot carriers' values in the chirp and in each data symbol."""
        count = int(self.is_pilot.sum())
        signs = splitmix.signs(splitmix.key("pilots", 0), symbols * count).reshape(symbols, count)
        return np.vstack([self.chirp[self.is_pilot], signs])

    def length(self, symbols: int) -> int:
        return (1 + symbols) * self.period + TAPER

    def modulate(self, header: Floats, body: Floats, symbols: int) -> Floats:
        slots = np.zeros(symbols * self.slots, np.float32)
        values = np.concatenate([header, body])
        slots[placement(self, symbols)[: len(values)]] = values * np.float32(0.5**0.5)
        spectra = np.zeros((1 + symbols, self.size // 2 + 1), np.complex128)
        spectra[:, self.carriers[self.is_pilot]] = self.known(symbols)
        spectra[0, self.carriers] = self.chirp
        spectra[1:, self.carriers[~self.is_pilot]] = slots.view(np.complex64).reshape(symbols, -1)
        cores = np.fft.irfft(spectra) * (LEVEL * self.size / np.sqrt(2 * len(self.carriers)))
        rise = np.sin(np.pi / 2 * (np.arange(TAPER) + 0.5) / TAPER) ** 2
        rows = np.zeros((2 + symbols, self.period), np.float32)
        rows[:-1] = np.hstack([cores[:, -self.prefix :], cores])
        rows[:, :TAPER] *= rise
        rows[1:, :TAPER] += cores[:, :TAPER] * (1 - rise)
        return rows.ravel()[: self.length(symbols)].clip(-1, 1)


@lru_cache(maxsize=16)
def placement(waveform: Waveform, symbols: int) -> Ints:
    """The slot of each of a burst's samples: the header's, then the rest, shuffled over time and
    frequency. The header's lie in the first symbol, whatever the burst's length."""
    draws = splitmix.stream(splitmix.key("slots", 0), symbols * waveform.slots)
    header = np.argsort(draws[: waveform.slots], kind="stable")[: waveform.header_samples]
    order = np.argsort(draws, kind="stable")
    return np.concatenate([header, order[~np.isin(order, header)]])
