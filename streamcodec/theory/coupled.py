"""State evolution of a spatially coupled code."""

import numpy as np

from .section import expected_weight, section_error_probability

_PLACES = 24  # in a window
_WINDOWS = 8
_MOST_STEPS = 1500


def coupled_wave(
    section_size: int, load: float, snr: float, growth: float
) -> tuple[int, float] | None:
    """The steps that the wave takes to pass a few windows, and the section error rate behind it.
    None if it stalls.

    `load` is sections a sample, and `snr` the signal's, both away from the frame's ends.
    """
    share = np.exp(growth * np.linspace(0, 1, _PLACES))
    share /= share.sum()
    shifts = np.linspace(0, 13, 500)
    unknown_at = 1 - expected_weight(shifts, section_size, signed=True)
    unknown = np.ones(_WINDOWS * _PLACES)
    for step in range(_MOST_STEPS):
        variance = 1 / snr + np.convolve(unknown, share)
        shift = np.sqrt(np.correlate(1 / variance, share) / load)
        before, unknown = unknown, np.interp(shift, shifts, unknown_at)
        if unknown[: len(unknown) // 2].max() < 0.06:
            final = np.sqrt(1 / (1 / snr + unknown[2 * _PLACES]) / load)
            return step, float(section_error_probability(final, section_size, signed=True))
        if (before - unknown).max() < 1e-5:
            break
    return None
