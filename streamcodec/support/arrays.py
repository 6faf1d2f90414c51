"""Array types, and the conversions that make a caller's array safe for a kernel."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Words = NDArray[np.uint16]

Whole = TypeVar("Whole", np.uint8, np.uint16)

# numba would compile a kernel again for an array that is read-only or misaligned.
_FOR_KERNELS: Any = ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE", "ENSUREARRAY"]


def _rows(values: ArrayLike, name: str, width: int | None, kinds: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must have rows of equal length") from error
    if array.dtype.kind not in kinds:
        wanted = "real numbers" if "f" in kinds else "whole numbers"
        raise InputError(f"{name} must be an array of {wanted}, not of {array.dtype.name}")
    if array.ndim != 2 or width not in (None, array.shape[1]):
        raise InputError(f"{name} must have shape (frames, {width or 'any'}), not {array.shape}")
    return array


def whole_number_rows(
    values: ArrayLike, name: str, dtype: type[Whole], most: int, width: int | None = None
) -> NDArray[Whole]:
    """A two-dimensional array of numbers from 0 to `most`."""
    array = _rows(values, name, width, "iu")
    if array.size and not 0 <= array.min() <= array.max() <= most:
        raise InputError(f"{name} must lie from 0 to {most}, not {array.min()} to {array.max()}")
    return np.require(array, dtype, _FOR_KERNELS)


def real_rows(values: ArrayLike, name: str, width: int | None = None) -> Floats:
    """A two-dimensional float32 array. What is too large for float32 becomes infinite."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.require(_rows(values, name, width, "iuf"), np.float32, _FOR_KERNELS)


def aligned_floats(*sizes: int) -> list[Floats]:
    """Uninitialised arrays that each start on a cache line."""
    starts = [0]
    for size in sizes:
        # The extra lines keep equal-sized arrays from competing for the same cache sets.
        starts.append(starts[-1] + size + -size % 16 + 80)
    memory = np.empty(starts[-1] + 16, np.float32)
    memory = memory[-(memory.ctypes.data // 4) % 16 :]
    return [memory[start : start + size] for start, size in zip(starts, sizes, strict=False)]
