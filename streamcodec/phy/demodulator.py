"""From one burst's sound to code samples, each with its variance."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from ..support.arrays import Floats
from .estimate import Channel, estimate
from .timing import MOST_PPM, track
from .tones import notch_tones
from .waveform import SAMPLE_RATE, Waveform, placement

_EDGE = 2048  # extra samples at each end, for the filters to settle
_AT_PEAK, _CHANCE_PEAKS = 0.995, 4  # unclipped sound has no more samples that near its peak


@dataclass(frozen=True)
class Equalised:
    values: Floats  # the header's samples, then the frames'
    variance: Floats
    channel: Channel
    clock_offset: float
    clipped: float  # the share of samples that sit at the peak


def extent(waveform: Waveform, symbols: int) -> tuple[int, int]:
    """The samples that `equalise` needs before and after the point that the detector gave."""
    after = waveform.length(symbols) - waveform.prefix
    return waveform.prefix + _EDGE, after + after * MOST_PPM // 10**6 + _EDGE


def _in_band(waveform: Waveform, sound: Floats) -> Floats:
    """Without DC and hum, which would leak into every carrier, and without noise above the band."""
    points = fft.next_fast_len(len(sound), real=True)
    low, high = waveform.low_hz, waveform.high_hz
    corners = [0.4 * low, 0.9 * low, high + 300, high + 3000]
    ramp = np.interp(fft.rfftfreq(points, 1 / SAMPLE_RATE), corners, [0, 1, 1, 0])
    mask = (np.sin(np.pi / 2 * ramp) ** 2).astype(np.float32)
    spectrum = fft.rfft(sound - sound.mean(), points) * mask
    notch_tones(spectrum[slice(*(int(hz * points / SAMPLE_RATE) for hz in corners[::3]))])
    return np.asarray(fft.irfft(spectrum, points))


def equalise(waveform: Waveform, sound: Floats, symbols: int) -> Equalised:
    """Demodulate a burst's first `symbols` data symbols from the sound over their `extent`."""
    peak = max(float(np.abs(sound).max()), 1e-30)
    start = extent(waveform, symbols)[0]
    spectra, offset = track(waveform, _in_band(waveform, sound / peak), start, symbols)
    channel, data = estimate(waveform, spectra), ~waveform.is_pilot
    response = channel.response[data]
    power = abs(response) ** 2 + 1e-9 * channel.noise[data]
    values = (spectra[1:, data] * (2**0.5 * response.conj() / power)).astype(np.complex64, "C")
    variance = (channel.impulses[:, None] * channel.noise[data] / power).astype(np.float32)
    slots = placement(waveform, symbols)
    at_peak = int(np.count_nonzero(np.abs(sound) > _AT_PEAK * peak))
    clipped = at_peak / len(sound) if at_peak > _CHANCE_PEAKS else 0.0
    samples = values.view(np.float32).ravel()[slots]
    return Equalised(samples, variance.ravel()[slots // 2], channel, offset, clipped)
