"""Cutting one string of bits into symbols of another width."""

import numpy as np

from ..support.arrays import Words
from .jit import helper, kernel


@helper
def regroup(source: Words, source_bits: int, target: Words, target_bits: int) -> None:
    """Most significant bit first. Zeros follow the source's end; what does not fit is left out."""
    held = count = taken = 0
    if source_bits == target_bits and len(source) >= len(target):
        for index in range(len(target)):
            target[index] = source[index] & ((1 << source_bits) - 1)
        return
    for index in range(len(target)):
        while count < target_bits:
            held <<= source_bits
            if taken < len(source):
                held |= source[np.uint64(taken)] & ((1 << source_bits) - 1)
            count += source_bits
            taken += 1
        count -= target_bits
        target[index] = (held >> count) & ((1 << target_bits) - 1)


@kernel
def regroup_rows(source: Words, source_bits: int, target: Words, target_bits: int) -> None:
    for index in range(len(source)):
        regroup(source[index], source_bits, target[index], target_bits)
