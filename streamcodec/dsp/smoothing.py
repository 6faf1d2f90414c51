"""Running means, and other small sums."""

from typing import Any

import numpy as np

from ..support.arrays import Doubles


def running_mean(values: Any, reach: Any) -> Doubles:
    """The mean of each value and those within `reach` of it: one number, or one for each."""
    sums = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    index = np.arange(len(values))
    low, high = np.maximum(index - reach, 0), np.minimum(index + reach + 1, len(values))
    return np.asarray((sums[high] - sums[low]) / (high - low))


def window_sums(values: Any, width: int) -> Doubles:
    """The sum of each full window, by its first place."""
    sums = np.concatenate([[0], np.cumsum(values, dtype=np.float64)])
    return np.asarray(sums[width:] - sums[:-width])


def row_products(matrix: Any, vector: Any) -> Any:
    """matrix @ vector, without waking BLAS's threads, which would spin for longer than we work."""
    return np.einsum("ij,j->i", matrix, vector)
