"""A numerically controlled oscillator. Its phase is a whole number, 2**64 to the turn, so it never
drifts, and a sample does not depend on where its batch began."""

import numpy as np

from ..support.arrays import Floats
from .jit import inline, kernel

_f32 = np.float32


@inline
def half_angle(x: np.float32) -> tuple[np.float32, np.float32]:
    """The sine and cosine of half an angle within ±π, given a quarter of it.

    A quarter is small enough for short series, which vectorise.
    """
    t = x * x
    sine = x * (_f32(1) - t * (_f32(1 / 6) - t * (_f32(1 / 120) - t * _f32(1 / 5040))))
    cosine = _f32(1) - t * (_f32(0.5) - t * (_f32(1 / 24) - t * (_f32(1 / 720) - t / _f32(40320))))
    return _f32(2) * sine * cosine, _f32(1) - _f32(2) * sine * sine


@kernel
def oscillate(phase: np.uint64, step: np.uint64, amplitude: np.float32, parts: Floats) -> None:
    """Fill `parts` with the real and the imaginary part of each sample in turn."""
    for index in range(len(parts) // 2):
        turn = np.int32((phase + np.uint64(index) * step) >> np.uint64(32))
        sine, cosine = half_angle(_f32(turn) * _f32(np.pi / 2**33))
        parts[2 * index] = amplitude * (_f32(1) - _f32(2) * sine * sine)
        parts[2 * index + 1] = amplitude * _f32(2) * sine * cosine


@kernel
def multiply_complex(left: Floats, right: Floats, product: Floats) -> None:
    """As NumPy does, but with the same rounding at every place in the arrays."""
    for index in range(len(product) // 2):
        a, b, c, d = left[2 * index], left[2 * index + 1], right[2 * index], right[2 * index + 1]
        product[2 * index], product[2 * index + 1] = a * c - b * d, a * d + b * c
