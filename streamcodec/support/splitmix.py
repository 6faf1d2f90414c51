"""SplitMix64, the generator behind every table that two machines must agree on.

NumPy's own generators may change their streams between releases.
"""

import zlib
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

GOLDEN = np.uint64(0x9E3779B97F4A7C15)

State = TypeVar("State", np.uint64, NDArray[np.uint64])


def mix(state: State) -> State:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def stream(state: int, count: int, skip: int = 0) -> NDArray[np.uint64]:
    """Outputs of the generator that starts at `state`, after the first `skip`."""
    return mix(np.uint64(state) + np.arange(skip + 1, skip + count + 1, dtype=np.uint64) * GOLDEN)


def key(purpose: str, seed: int) -> int:
    """A starting state, unrelated to that of any other purpose or seed."""
    return int(stream(int(stream(seed, 1)[0]) ^ zlib.crc32(purpose.encode()), 1)[0])


def signs(state: int, count: int) -> NDArray[np.float32]:
    """−1 where an output's top bit is set, otherwise 1."""
    values = np.empty(count, np.float32)
    for first in range(0, count, 2**16):
        part = values[first : first + 2**16]
        part[:] = 1 | stream(state, len(part), first).view(np.int64) >> 63
    return values
