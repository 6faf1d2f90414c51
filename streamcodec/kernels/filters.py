"""Filters that keep state from sample to sample."""

import numpy as np

from ..support.arrays import Floats
from .jit import kernel
from .lanes import TILE, load, multiply_add, splat, store

RUN = 5 * TILE  # outputs at a time: enough sums under way to hide the multipliers' latency


@kernel
def convolve(taps: Floats, stride: int, signal: Floats, out: Floats) -> None:
    """out[i] = Σ taps[k] signal[i + stride (K − 1 − k)], for whole runs of outputs.

    A stride of 2 filters the two parts of complex samples alike.
    """
    for first in range(0, len(out), RUN):
        a = b = c = d = e = splat(0.0)
        at = first + stride * len(taps)
        for tap in taps:
            weight, at = splat(tap), at - stride
            a = multiply_add(weight, load(signal, at), a)
            b = multiply_add(weight, load(signal, at + TILE), b)
            c = multiply_add(weight, load(signal, at + 2 * TILE), c)
            d = multiply_add(weight, load(signal, at + 3 * TILE), d)
            e = multiply_add(weight, load(signal, at + 4 * TILE), e)
        store(out, first, a)
        store(out, first + TILE, b)
        store(out, first + 2 * TILE, c)
        store(out, first + 3 * TILE, d)
        store(out, first + 4 * TILE, e)


@kernel
def follow_level(
    sizes: Floats, gain: float, reference: float, rate: float, most: float, gains: Floats
) -> float:
    """The gain for each sample of these magnitudes, and the one that comes next."""
    for index, size in enumerate(sizes):
        gains[index] = gain
        if rate * size < 1:
            gain = min(gain + rate * (reference - gain * size), most)
        elif size < np.inf:  # the step would overshoot, and from twice that, diverge
            gain = min(reference / size, most)
    return gain
