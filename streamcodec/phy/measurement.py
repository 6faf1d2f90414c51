"""What the bursts say about the link, and which mode it would carry."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..support.arrays import Doubles
from ..theory import from_db, to_db
from .modes import Mode, modes
from .receiver import Burst
from .waveform import SAMPLE_RATE, Waveform

MOST_SURPLUS = 10  # times the snr needed: clean carriers make up for poor ones only so far
_MARGIN_DB = 0.3  # for the error in one burst's estimate
_MOST_WIDENING = 2.2  # a voice channel says nothing of what lies above it
_LEAST_FIRST_STEP = 0.87  # of what the decoder would learn at first, were the noise even


@dataclass(frozen=True)
class Measurement:
    """One burst's view of the link."""

    waveform: Waveform
    gain: Doubles  # |H|² for each carrier
    noise: Doubles
    echo_seconds: float
    echoes: Doubles
    clock_ppm: float
    clipped: float

    @classmethod
    def of(cls, burst: Burst) -> "Measurement":
        equalised, waveform = burst.equalised, burst.header.shape.mode.waveform
        channel, ppm = equalised.channel, 1e6 * equalised.clock_offset
        levels = abs(channel.response) ** 2, channel.noise * channel.impulses.mean()
        return cls(waveform, *levels, channel.echo_seconds, channel.echoes, ppm, equalised.clipped)

    @cached_property
    def snr_db(self) -> float:
        """As the modes' names count it: over all 24 kHz. Stray echoes count as noise."""
        band_share = (self.waveform.high_hz - self.waveform.low_hz) / (SAMPLE_RATE / 2)
        return to_db(self.gain.mean() / np.median(self.noise) * band_share + 1e-10)

    def _stray_echoes(self, waveform: Waveform) -> float:
        """The share of the power that would spill over this waveform's prefix."""
        delays = np.arange(len(self.echoes)) * self.waveform.size / len(self.gain)
        spilt = 2 * (delays + waveform.lead - waveform.prefix) / waveform.size
        return float(np.sum(self.echoes * spilt.clip(0, 1)))

    def carries(self, mode: Mode) -> bool:
        own, other = self.waveform, mode.waveform
        if other.high_hz > _MOST_WIDENING * own.high_hz:
            return False
        stray = max(0, self._stray_echoes(other) - self._stray_echoes(own))
        # A wider band spreads the same power more thinly.
        widening = (other.high_hz - other.low_hz) / (own.high_hz - own.low_hz)
        snr = self.gain / (widening * self.noise + stray * self.gain.mean())
        # Take the link to go on as the measured band ends.
        edge = len(snr) // 50
        there = np.interp(other.hertz, own.hertz, snr, snr[:edge].mean(), snr[-edge:].mean())
        needed = mode.longest_burst.code.design_snr * from_db(_MARGIN_DB)
        capacity = np.log1p(np.minimum(there, MOST_SURPLUS * needed)).mean() / np.log1p(needed)
        first_step = np.mean(there / (1 + there)) / (needed / (1 + needed))
        return bool(capacity >= 1 and first_step >= _LEAST_FIRST_STEP)

    @cached_property
    def fastest_mode(self) -> Mode | None:
        return max(filter(self.carries, modes().values()), key=lambda m: m.bit_rate, default=None)
