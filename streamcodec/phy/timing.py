"""Following the sender's clock through a burst."""

import numpy as np
from numpy.polynomial import Legendre
from scipy import fft

from ..dsp.interpolation import sample_at
from ..dsp.smoothing import row_products, running_mean
from ..support.arrays import Doubles, Floats
from .waveform import SAMPLE_RATE, Complexes, Waveform

MOST_PPM = 1200  # between two clocks; sound cards stay well within it
_MOST_DEGREE, _DEGREE_COST = 12, 6  # thrice the penalty of AIC, so that lines stay lines
_TONE = 4  # times its neighbours' mean: a bin is cut down to that, so that no tone sets the clock


def _peak(scores: Doubles, grid: Doubles) -> float:
    """Where the scores are highest, between the grid's points."""
    best = int(np.clip(scores.argmax(), 1, len(grid) - 2))
    left, top, right = scores[best - 1 : best + 2].tolist()
    shift = np.clip((right - left) / (2 * (2 * top - left - right) + 1e-300), -1, 1)
    return float(grid[best] + shift * (grid[1] - grid[0]))


def _coarse_offset(waveform: Waveform, sound: Floats, start: int, symbols: int) -> float:
    """From how much later than `size` each prefix comes again, which no echo changes."""
    reach = waveform.size * MOST_PPM // 10**6 + 2
    starts = start + waveform.period * np.arange(1, 1 + symbols)[:, None]
    points = fft.next_fast_len(waveform.prefix + 4 * reach)
    prefixes = sound[starts + np.arange(-waveform.prefix, 0)]
    copies = sound[starts + waveform.size + np.arange(-waveform.prefix - reach, reach)]
    cross = (fft.rfft(copies, points) * np.conj(fft.rfft(prefixes, points))).sum(axis=0)
    cross /= np.maximum(1, abs(cross) / (_TONE * running_mean(abs(cross), 16) + 1e-30))
    scores = fft.irfft(cross, 8 * points)[: 16 * reach + 1]
    return _peak(scores, np.linspace(-reach, reach, len(scores))) / waveform.size


def _delays(waveform: Waveform, pilots: Complexes) -> tuple[Doubles, Doubles]:
    """How late each symbol is, in samples, and how well its pilots agree with the others'."""
    omega = 2 * np.pi * waveform.hertz[waveform.is_pilot] / SAMPLE_RATE
    grid = np.linspace(-2, 2, 41) / omega[-1]
    turns = np.exp(1j * grid[:, None] * omega)
    delays, agreement = np.zeros(len(pilots)), np.zeros(len(pilots))
    aligned = np.zeros_like(pilots)
    aligned[0] = pilots[0]
    # First from each symbol to the next, then each against all the others.
    for sweep, first in enumerate((1, 0)):
        for index in range(first, len(pilots)):
            guess = delays[index if sweep else index - 1]
            others = aligned.sum(axis=0) - aligned[index]
            shifted = pilots[index] * np.exp(1j * omega * guess)
            scores = row_products(turns, shifted * np.conj(others)).real
            delays[index] = guess + _peak(scores, grid)
            agreement[index] = scores.max() / (np.linalg.norm(pilots[index]) + 1e-30)
            aligned[index] = pilots[index] * np.exp(1j * omega * delays[index])
    return delays, np.maximum(agreement / (agreement.max() + 1e-30), 1e-3)


def _simplest_fit(instants: Doubles, delays: Doubles, weights: Doubles, span: float) -> Legendre:
    """A line for two steady clocks, and a curve only if the delays call for one."""
    count = len(delays)

    def cost(fit: Legendre) -> float:
        misfit = np.sum((weights * (fit(instants) - delays)) ** 2) + 1e-12
        return float(count * np.log(misfit) + _DEGREE_COST * fit.degree())

    degrees = range(1, max(1, min(count // 3, _MOST_DEGREE)) + 1)
    return min((Legendre.fit(instants, delays, d, [0, span], w=weights) for d in degrees), key=cost)


def track(waveform: Waveform, sound: Floats, start: int, symbols: int) -> tuple[Complexes, float]:
    """The carriers of the chirp and each data symbol, resampled to the sender's clock, and how
    much faster ours runs. `start` is where the chirp's first echo ends its prefix."""
    sent = waveform.period * np.arange(1.0 + symbols)[:, None] + np.arange(waveform.size)
    instants = start - waveform.lead + sent * (1 + _coarse_offset(waveform, sound, start, symbols))

    def spectra() -> Complexes:
        return np.asarray(fft.rfft(sample_at(sound, instants))[:, waveform.carriers], complex)

    knots = np.linspace(0, sent[-1, -1], 32 * len(sent))
    for _ in range(2):
        pilots = spectra()[:, waveform.is_pilot] / waveform.known(symbols)
        curve = _simplest_fit(sent.mean(axis=1), *_delays(waveform, pilots), knots[-1])
        instants += np.interp(sent, knots, curve(knots) - curve(0))
    return spectra(), float((instants[-1, -1] - instants[0, 0]) / sent[-1, -1] - 1)
