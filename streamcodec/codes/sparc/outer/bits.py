"""Cutting rows of bits into symbols of another width."""

import numpy as np

from ....kernels.bits import regroup_rows
from ....support.arrays import Bytes, Words


def regroup(source: Bytes | Words, source_bits: int, count: int, bits: int) -> Words:
    target = np.empty((len(source), count), np.uint16)
    regroup_rows(np.ascontiguousarray(source, np.uint16), source_bits, target, bits)
    return target
