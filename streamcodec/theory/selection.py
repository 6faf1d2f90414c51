"""Choosing how many terms of a regression to keep (the thesis's first chapter)."""

import numpy as np

from ..support.arrays import Doubles

_RISK = 0.05


def select_order(residuals: Doubles, observations: int) -> int:
    """The m that minimises RSS_m / (n − m) × (n + 1) / (n − m) × (1 + δ_m).

    `residuals[m]` is the RSS of the nested model with m terms. δ_m is that of Theorem 3, with the
    complexity 2 ln(m + 2).
    """
    terms = np.arange(len(residuals))
    spare = observations - terms
    f = np.arccosh(np.exp(2 * (2 * np.log(terms + 2) - np.log(_RISK)) / spare))
    delta = np.where(f < 0.5, 4 * f / np.maximum(1 - 2 * f, 1e-12), np.inf)
    return int(np.argmin((residuals + 1e-300) / spare * (observations + 1) / spare * (1 + delta)))
