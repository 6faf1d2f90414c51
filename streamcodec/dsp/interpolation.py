"""Reading a signal between its samples."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ..kernels import resample
from ..support.arrays import Doubles, Floats, real_rows

REACH = resample.TAPS // 2  # samples needed on either side of an instant


@cache
def _table() -> Floats:
    distance = np.arange(1 - REACH, REACH + 1) - np.linspace(0, 1, resample.PHASES + 1)[:, None]
    window = np.i0(10 * np.sqrt(1 - (distance / REACH) ** 2)) / np.i0(10)
    return np.asarray(np.sinc(distance) * window, np.float32).ravel()


def sample_at(signal: ArrayLike, instants: Doubles) -> Floats:
    """Exact to −90 dB below 0.44 of the sample rate. Zero within REACH of the ends, and beyond."""
    out = np.empty(instants.size, np.float32)
    flat = np.array(instants, np.float64).ravel()
    resample.interpolate(_table(), real_rows(np.asarray(signal)[None], "signal")[0], flat, out)
    return out.reshape(instants.shape)
