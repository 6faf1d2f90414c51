"""Cheap evidence, from a frame alone, that its scale or its stated variance is wrong."""

import numpy as np

from ..support.arrays import Bools, Doubles, Floats
from .frame import ERASED
from .jit import kernel
from .lanes import TILE, lane_sum, load, maximum, splat, tagged, where_at_least

_SUBSAMPLE = 256  # samples that `mark_misscaled` looks at, at least
# Gaussian samples fail these tests at 35 times `most_power`, or a fifteenth of what is expected.
_MODEST, _FEW_MODEST, _DISTINCT, _FEW_DISTINCT = 2.25, 1 / 5, 1 / 4, 1 / 20
_DROWNED = 8  # times `most_power`: under such a variance, no signal stands out
FIT_SUMS = 9


@kernel
def mark_misscaled(samples: Floats, noise: Floats, most_power: float, misscaled: Bools) -> None:
    """Mark the frames that no decoder could take as they are: nearly all samples are far louder
    than `most_power`, or nearly none stands out from the power that is expected of it.

    Counting is proof against outliers. Zeros and erasures have no vote.
    """
    stride = max(1, samples.shape[1] // _SUBSAMPLE - 1) | 1
    for index in range(len(samples)):
        frame, stated = samples[index], noise[index % len(noise)]
        votes = modest = distinct = 0
        for at in range(0, len(frame), stride):
            square, variance = float(np.float64(frame[at])) ** 2, float(stated[at])
            if 0 < square < np.inf and variance < np.inf:
                votes += 1
                modest += square < _MODEST * most_power
                distinct += square > _DISTINCT * (1 + variance) and variance < _DROWNED * most_power
        misscaled[index] = modest < _FEW_MODEST * votes or distinct < _FEW_DISTINCT * votes


@kernel
def sum_fit(
    samples: Floats, noise: Floats, floor: float, residual: Floats, variance: Floats, sums: Doubles
) -> None:
    """The sums of a `sparc.calibration.Fit`, in its order."""
    zero, one, least, erased = splat(0.0), splat(1.0), splat(floor), splat(ERASED / 2)
    fitted = signal = overlap = scatter = chi_square = zero
    information = excess = stated = squares = zero
    for at in range(0, len(samples) - TILE + 1, TILE):
        predicted, left = maximum(load(variance, at), least), load(residual, at)
        estimate = where_at_least(predicted, erased, zero, load(samples, at) - left)
        given = where_at_least(predicted, erased, zero, load(noise, at))
        weight = where_at_least(predicted, erased, zero, one / predicted)
        has_estimate = where_at_least(zero, tagged(estimate, 2**31 - 1, 0), zero, one)
        agreement = weight * estimate * (estimate + left)
        fitted = fitted + has_estimate
        signal = signal + weight * estimate * estimate
        overlap = overlap + weight * estimate * left
        scatter = scatter + agreement * agreement
        chi_square = chi_square + has_estimate * weight * left * left
        assumed = maximum(given, least)
        share, given_share = weight * assumed, weight * given
        information = information + share * share
        excess = excess + share * (weight * left * left - one)
        stated = stated + share * given_share
        squares = squares + given_share * given_share
    totals = fitted, signal, overlap, scatter, chi_square, information, excess, stated, squares
    for index in range(FIT_SUMS):
        sums[index] = lane_sum(totals[index])
