"""A room's echoes."""

import numpy as np

from ..support.arrays import Doubles
from ..theory import from_db


def room_response(rt60: float, direct_db: float, rate: float, rng: np.random.Generator) -> Doubles:
    """A direct path and exponentially decaying noise, of unit energy."""
    seconds = np.arange(round(rt60 * rate) + 2) / rate
    response = rng.standard_normal(len(seconds)) * 10 ** (-3 * seconds / rt60)
    response[0] = np.sqrt(from_db(direct_db) * np.sum(response[1:] ** 2))
    return np.asarray(response / np.linalg.norm(response))
