"""One section on its own: M normal statistics, of which the sent one is shifted by α.

With `signed`, the columns are M / 2 pairs of opposite sign, as in the spread dictionary.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Doubles

_SHIFTS = np.linspace(0, 13, 66)
NORMAL_POINTS = np.linspace(-9, 9, 451)
_DENSITY = np.exp(-(NORMAL_POINTS**2) / 2) / np.exp(-(NORMAL_POINTS**2) / 2).sum()


def normal_cdf(x: ArrayLike) -> Doubles:
    from scipy.special import ndtr  # slow to import, and most commands never get here

    return np.asarray(ndtr(x))


def normal_mean(values: Doubles) -> Doubles:
    """The expectation over Z of values given at `NORMAL_POINTS` along the last axis."""
    return np.asarray(values @ _DENSITY)


def _weight_at(alpha: float, size: int, signed: bool) -> float:
    """By 1/S = ∫ exp(−uS) du, the expectation over M statistics becomes one over each."""
    log_u = np.linspace(-(alpha**2) - 7 * alpha - 16, 7 * alpha + 4 - alpha**2, 601)[:, None]

    def likelihood(statistic: Doubles, mirror: int) -> Doubles:
        mirrored = mirror * np.exp(log_u - alpha * statistic) if signed else 0
        return np.asarray(np.exp(log_u + alpha * statistic) + mirrored)

    shifted = alpha + NORMAL_POINTS
    sent = normal_mean(likelihood(shifted, -1) * np.exp(-likelihood(shifted, 1)))
    others = normal_mean(np.exp(-likelihood(NORMAL_POINTS, 1))) ** (size // (1 + signed) - 1)
    return float(sent @ others * (log_u[1, 0] - log_u[0, 0]))


def _error_at(alpha: float, size: int, signed: bool) -> float:
    beats = normal_cdf(-(alpha + NORMAL_POINTS))
    below = 1 - (1 + signed) * beats  # the chance that one other column stays below the sent one
    right = np.maximum(below, 0) ** (size // (1 + signed) - 1) * (below > 0)
    return float(normal_mean(1 - right))


@cache
def _curve(function: Any, size: int, signed: bool) -> Any:
    from scipy.interpolate import PchipInterpolator

    return PchipInterpolator(_SHIFTS, [function(alpha, size, signed) for alpha in _SHIFTS])


def expected_weight(alpha: ArrayLike, size: int, signed: bool = False) -> Doubles:
    """g(α) = E[e^(α² + αZ₁) / (e^(α² + αZ₁) + Σ e^(αZⱼ))]: the sent column's mean weight.

    With `signed`, the weight of its opposite is subtracted.
    """
    return np.asarray(_curve(_weight_at, size, signed)(np.minimum(alpha, _SHIFTS[-1]))).clip(0, 1)


def section_error_probability(alpha: ArrayLike, size: int, signed: bool = False) -> Doubles:
    """1 − E[Φ(α + Z)^(M − 1)]: the chance that another column has the largest statistic."""
    return np.asarray(_curve(_error_at, size, signed)(np.minimum(alpha, _SHIFTS[-1]))).clip(0, 1)
