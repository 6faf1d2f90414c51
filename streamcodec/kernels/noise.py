"""Random frames that depend only on a key and the frame's number, however they are batched."""

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats, Ints
from ..support.splitmix import GOLDEN, mix
from .jit import helper, inline, kernel
from .oscillator import half_angle

_mix = inline(mix)
_f32 = np.float32


@inline
def _draw(key: np.uint64, index: int) -> np.uint64:
    return _mix(key + np.uint64(index + 1) * GOLDEN)


@kernel
def fill_random(key: np.uint64, numbers: Ints, words: NDArray[np.uint64]) -> None:
    for frame in range(len(words)):
        frame_key = _draw(key, numbers[frame])
        for index in range(words.shape[1]):
            words[frame, index] = _draw(frame_key, index)


@inline
def _log(value: np.float32) -> np.float32:
    """ln(value) to 1e-7, in operations that vectorise."""
    bits = _f32(value).view(np.int32)
    exponent = np.int32(np.int32(bits - 0x3F3504F3) >> 23)  # leaves a mantissa in [√½, √2)
    mantissa = np.int32(bits - (exponent << 23)).view(np.float32)
    s = (mantissa - _f32(1)) / (mantissa + _f32(1))
    t = s * s
    series = _f32(2) + t * (_f32(2 / 3) + t * (_f32(2 / 5) + t * _f32(2 / 7)))
    return _f32(_f32(exponent) * _f32(0.6931471805599453) + s * series)


@inline
def _normal_pair(bits: np.uint64) -> tuple[np.float32, np.float32]:
    """Box-Muller. The radius takes 40 bits, so the tail reaches 7.5 standard deviations."""
    coarse, low = np.int32(bits >> np.uint64(33)), np.int32(bits)
    fine = _f32(np.int32((low >> 23) & 511)) + _f32(0.5)
    uniform = _f32(coarse) * _f32(2.0**-31) + fine * _f32(2.0**-40)
    radius = np.sqrt(abs(_f32(2) * _log(uniform)))
    quarter = (_f32(np.int32(low & 0x7FFFFF)) - _f32(2**22 - 0.5)) * _f32(np.pi / 2**24)
    sine, cosine = half_angle(quarter)
    return radius * _f32(2) * sine * cosine, radius * (_f32(1) - _f32(2) * sine * sine)


@helper
def _add_normals(key: np.uint64, deviation: np.float32, clean: Floats, noisy: Floats) -> None:
    half = len(clean) // 2
    for index in range(half):
        first, second = _normal_pair(_draw(key, index))
        noisy[index] = clean[index] + deviation * first
        noisy[np.uint64(half + index)] = clean[np.uint64(half + index)] + deviation * second
    if len(clean) % 2:
        noisy[-1] = clean[-1] + deviation * _normal_pair(_draw(key, half))[0]


@kernel
def add_noise(
    key: np.uint64, numbers: Ints, deviation: np.float32, clean: Floats, noisy: Floats
) -> None:
    for frame in range(len(clean)):
        _add_normals(_draw(key, numbers[frame]), deviation, clean[frame], noisy[frame])
