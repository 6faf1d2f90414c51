"""State evolution of a spatially coupled code."""

from collections.abc import Iterator

import numpy as np

from ..support.arrays import Doubles
from .section import expected_weight, section_error_probability

_PLACES = 24  # in a window
_WINDOWS = 8
_MOST_STEPS = 1500
_MOST_FRAME_STEPS = 100_000
_SHIFTS = np.linspace(0, 13, 500)
_STALLED = 1e-5  # the most that any place learns in a step


def _power_along_window(growth: float) -> Doubles:
    share = np.exp(growth * np.linspace(0, 1, _PLACES))
    return np.asarray(share / share.sum())


def coupled_wave(
    section_size: int, load: float, snr: float, growth: float
) -> tuple[int, float] | None:
    """The steps that the wave takes to pass a few windows, and the section error rate behind it.
    None if it stalls.

    `load` is sections a sample, and `snr` the signal's, both away from the frame's ends.
    """
    share = _power_along_window(growth)
    unknown_at = 1 - expected_weight(_SHIFTS, section_size, signed=True)
    unknown = np.ones(_WINDOWS * _PLACES)
    for step in range(_MOST_STEPS):
        variance = 1 / snr + np.convolve(unknown, share)
        shift = np.sqrt(np.correlate(1 / variance, share) / load)
        before, unknown = unknown, np.interp(shift, _SHIFTS, unknown_at)
        if unknown[: len(unknown) // 2].max() < 0.06:
            final = np.sqrt(1 / (1 / snr + unknown[2 * _PLACES]) / load)
            return step, float(section_error_probability(final, section_size, signed=True))
        if (before - unknown).max() < _STALLED:
            break
    return None


def frame_evolution(
    sections: int, section_size: int, samples: int, snr: float, coupling: tuple[int, float, float]
) -> Iterator[tuple[float, Doubles, Doubles]]:
    """Before each step over a whole frame: the success rate, and for each place where windows
    start, their sections' shift and how many those are.

    `coupling` is the code's window, growth and overhang.
    """
    window, growth, overhang = coupling
    share, places = _power_along_window(growth), round(_PLACES * samples / window)
    # Windows hang over each end by up to three quarters, and the further the more sparsely.
    inside = np.arange(1, _PLACES) / _PLACES
    edge = overhang * inside * (inside >= 1 / 4)
    density = np.concatenate([edge, np.ones(places - _PLACES + 1), edge[::-1]])
    count = sections * density / density.sum()
    power = (density > 0) / np.convolve(density > 0, share, "valid").mean()
    unknown_at = 1 - expected_weight(_SHIFTS, section_size, signed=True)
    unknown = np.ones(len(density))
    for _ in range(_MOST_FRAME_STEPS):
        interference = np.convolve(power * unknown, share, "valid")
        precision = np.correlate(1 / (1 / snr + interference), share, "full") * samples / places
        shift = np.sqrt(precision * power / np.maximum(count, 1e-9))
        yield max(0.0, 1 - interference.mean()), shift, count
        before, unknown = unknown, np.interp(shift, _SHIFTS, unknown_at)
        if (before - unknown).max() < _STALLED:
            return
