"""How a frame's power is shared among its sections. Every result sums to one."""

import math
from collections.abc import Sequence

import numpy as np

from ...support.arrays import Doubles


def _normalised(power: Doubles) -> Doubles:
    return np.asarray(power / power.sum())


def constant(sections: int) -> Doubles:
    return _normalised(np.ones(sections))


def exponential(sections: int, snr: float, level_from: float = 1.0) -> Doubles:
    """P_ℓ ∝ exp(−2Cℓ/L) with C in nats, and level after the share `level_from` of the sections."""
    position = np.minimum(np.arange(sections) / sections, level_from)
    return _normalised(np.exp(-math.log1p(snr) * position))


def iterative(sections: int, snr: float, rate: float) -> Doubles:
    """Each section gets just what it needs to decode at `rate` against the noise and the sections
    after it, until an even share of what is left is enough."""
    power, left = np.zeros(sections), snr
    for section in range(sections):
        needed = 2 * math.log(2) * rate * (1 + left) / sections
        if not left / (sections - section) < needed < left:
            power[section:] = left / (sections - section)
            break
        power[section] = needed
        left -= needed
    return _normalised(power)


def listed(powers: Sequence[float]) -> Doubles:
    """In proportion to one number for each section."""
    return _normalised(np.array(powers) / max(powers))


def stepped(levels: Sequence[tuple[int, float]]) -> Doubles:
    """From pairs of a number of sections and their level in dB."""
    counts, decibels = zip(*levels, strict=True)
    return _normalised(np.repeat(10 ** (np.array(decibels) / 10), counts))
