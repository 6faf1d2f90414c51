"""Cheap evidence, from a frame alone, that its scale or its stated variance is wrong."""

import numpy as np

from ..support.arrays import Bools, Doubles, Floats
from .frame import ERASED
from .jit import kernel
from .lanes import TILE, lane_sum, load, maximum, splat, tagged, where_at_least

_GLANCE = 256  # samples that `mark_far_off` looks at, at least
FIT_SUMS = 9


@kernel
def mark_far_off(samples: Floats, noise: Floats, most_power: float, far_off: Bools) -> None:
    """Mark the frames that no decoder could hear as they are: nearly all samples are far louder
    than `most_power`, or nearly none stands out from the power that is expected of it.

    Counting is proof against outliers. Zeros and erasures have no vote.
    """
    stride = max(1, samples.shape[1] // _GLANCE - 1) | 1
    for index in range(len(samples)):
        frame, stated = samples[index], noise[index % len(noise)]
        votes = modest = audible = 0
        for at in range(0, len(frame), stride):
            square, variance = float(np.float64(frame[at])) ** 2, float(stated[at])
            if 0 < square < np.inf and variance < np.inf:
                votes += 1
                modest += square < 2.25 * most_power
                audible += 4 * square > 1 + variance and variance < 8 * most_power
        # Gaussian samples fail these at 35 times `most_power`, or a fifteenth of what is expected.
        far_off[index] = 5 * modest < votes or 20 * audible < votes


@kernel
def sum_fit(
    samples: Floats, noise: Floats, floor: float, residual: Floats, variance: Floats, sums: Doubles
) -> None:
    """The sums of a `sparc.calibration.Fit`, in its order."""
    zero, one, least, erased = splat(0.0), splat(1.0), splat(floor), splat(ERASED / 2)
    fitted = signal = overlap = scatter = surprise = zero
    information = excess = stated = stated_square = zero
    for at in range(0, len(samples) - TILE + 1, TILE):
        predicted, left = maximum(load(variance, at), least), load(residual, at)
        estimate = where_at_least(predicted, erased, zero, load(samples, at) - left)
        told = where_at_least(predicted, erased, zero, load(noise, at))
        weight = where_at_least(predicted, erased, zero, one / predicted)
        has_estimate = where_at_least(zero, tagged(estimate, 2**31 - 1, 0), zero, one)
        agreement = weight * estimate * (estimate + left)
        fitted = fitted + has_estimate
        signal = signal + weight * estimate * estimate
        overlap = overlap + weight * estimate * left
        scatter = scatter + agreement * agreement
        surprise = surprise + has_estimate * weight * left * left
        assumed = maximum(told, least)
        share, told_share = weight * assumed, weight * told
        information = information + share * share
        excess = excess + share * (weight * left * left - one)
        stated = stated + share * told_share
        stated_square = stated_square + told_share * told_share
    totals = fitted, signal, overlap, scatter, surprise, information, excess, stated, stated_square
    for index in range(FIT_SUMS):
        sums[index] = lane_sum(totals[index])
