"""Real and complex samples in the form that kernels take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats
from ..support.errors import InputError

Wave = NDArray[Any]  # float32 or complex64, in one dimension


def one_channel(values: NDArray[Any]) -> Wave:
    if values.ndim != 1:
        raise InputError(f"it takes one channel, not {values.shape[1]}")
    kind = np.complex64 if values.dtype.kind == "c" else np.float32
    return np.require(values, kind, ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE"])


def parts(wave: Wave) -> Floats:
    """The same memory, with a complex sample as its real and then its imaginary part."""
    return wave.view(np.float32)
