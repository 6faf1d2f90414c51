"""The channel's response and its noise, from a burst's chirp and pilots."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import legendre
from scipy import fft

from ..dsp.smoothing import row_products, running_mean
from ..support.arrays import Doubles
from ..theory.selection import select_order
from .waveform import SAMPLE_RATE, Complexes, Waveform

_TREND_DEGREE = 6  # follows a loudspeaker's slopes, and adds little noise
_LEAST_ECHO = 1e-6  # what is 60 dB down does not count as an echo
_CLEAR, _CLEAR_TAP = 3, 12  # times the noise: rare by chance in a mean, or in one tap
_PILOTS_AVERAGED = 24  # on either side, over all symbols, for a steady estimate of the noise


@dataclass(frozen=True)
class Channel:
    response: Complexes  # for each carrier
    noise: Doubles  # for each carrier: noise, stray echoes and the response's own error
    impulses: Doubles  # impulse noise: the factor on that, for each data symbol
    echo_seconds: float
    echoes: Doubles  # the share of the power in each tap, from the first echo on


@cache
def _polynomials(count: int) -> Doubles:
    """As orthonormal columns."""
    return np.asarray(np.linalg.qr(legendre.legvander(np.linspace(-1, 1, count), _TREND_DEGREE))[0])


def _denoise(waveform: Waveform, raw: Complexes) -> tuple[Complexes, float, Doubles]:
    """Keep what stands above the noise in the delay domain. Adds the delay spread and profile."""
    count, index = len(raw), np.arange(len(raw))
    # A path between two taps would leak into all of them, so the strongest is fitted apart.
    fine = abs(fft.ifft(raw, fft.next_fast_len(8 * count)))
    strongest = np.exp(-2j * np.pi * index * fine.argmax() / len(fine))[:, None]
    basis = _polynomials(count) * strongest
    trend = row_products(basis, row_products(basis.conj().T, raw))

    early = count // 16
    onset = (waveform.lead * count) // waveform.size
    taps = np.roll(fft.ifft(raw - trend), early - onset)  # the first echo is now at `early`
    power, delay = abs(taps) ** 2, index - early
    noise = float(np.median(power[-count // 4 :])) / np.log(2) + 1e-300
    total = np.mean(abs(raw) ** 2) + 1e-300
    late = power[early:] + _LEAST_ECHO * total / count
    left = np.cumsum(late[::-1])[::-1][: 3 * len(late) // 4]
    kept = select_order(left, len(late))  # a complex tap is two terms and two observations
    profile = running_mean(power, np.minimum(1 + abs(delay) // 6, 8 + count // 100))
    gain = np.maximum(0, 1 - noise / (profile + 1e-300))
    # Outside the selected taps, only what is clearly there is worth its noise.
    gain[((delay > 2 * kept) | (delay < 0)) & (profile < _CLEAR * noise)] = 0
    gain = np.maximum(gain, (power > _CLEAR_TAP * noise) * (1 - noise / (power + 1e-300)))
    response = trend + fft.fft(np.roll(taps * gain, onset - early))
    echoes = (power * gain)[early : early + kept] / total
    return response, kept / count * waveform.size / SAMPLE_RATE, echoes


def estimate(waveform: Waveform, spectra: Complexes) -> Channel:
    raw, pilot = spectra[0] / waveform.chirp, waveform.is_pilot
    response, echo_seconds, echoes = _denoise(waveform, raw)
    misfit = abs(raw - response) ** 2
    pilots = (spectra[:, pilot] / waveform.known(len(spectra) - 1))[1:]
    tiny = 1e-9 * np.mean(abs(raw) ** 2) + 1e-30

    # Clipping shrinks the data more than the chirp.
    expected = response[pilot]
    energy = np.sum(abs(expected) ** 2) + tiny
    gain = float(np.median(row_products(pilots, expected.conj()).real) / energy)
    error = np.median(abs(pilots - gain * expected) ** 2) / energy / len(pilots)
    response = response * (1 + (gain - 1) ** 3 / ((gain - 1) ** 2 + 4 * error + 1e-30))

    errors = abs(pilots - response[pilot]) ** 2 + tiny
    impulses = (errors / running_mean(np.median(errors, axis=0), 4)).mean(axis=1)
    impulses /= np.median(impulses)
    impulses[impulses < 1 + 4 / np.sqrt(errors.shape[1])] = 1
    by_pilot = running_mean(
        (errors / impulses[:, None]).mean(axis=0), _PILOTS_AVERAGED // len(errors)
    )
    noise = np.interp(waveform.hertz, waveform.hertz[pilot], by_pilot)
    # The chirp visits every carrier, so it shows hum that falls between the pilots.
    near = running_mean(misfit, 2)
    noise = np.where(near > _CLEAR * noise, np.maximum(near, misfit), noise)
    return Channel(response, noise, impulses, echo_seconds, echoes)
