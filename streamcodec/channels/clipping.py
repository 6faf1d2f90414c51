"""An amplifier that saturates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def clipped(values: NDArray[Any], level: float) -> NDArray[Any]:
    """A complex sample keeps its phase."""
    if values.dtype.kind != "c":
        return np.asarray(values.clip(-level, level))
    return np.asarray(values * (level / np.maximum(abs(values), level)))
