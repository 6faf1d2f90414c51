"""Cutting one string of bits into symbols of another width."""

import numpy as np

from ..support.arrays import Bytes, Words
from .jit import helper, kernel


@helper
def regroup_row(source: Words, source_bits: int, target: Words, target_bits: int) -> None:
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
def _regroup_rows(source: Words, source_bits: int, target: Words, target_bits: int) -> None:
    for index in range(len(source)):
        regroup_row(source[index], source_bits, target[index], target_bits)


def regroup(source: Bytes | Words, source_bits: int, count: int, bits: int) -> Words:
    """Each row as `count` symbols."""
    target = np.empty((len(source), count), np.uint16)
    _regroup_rows(np.ascontiguousarray(source, np.uint16), source_bits, target, bits)
    return target
