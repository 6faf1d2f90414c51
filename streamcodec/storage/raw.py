"""Samples as the raw items of GNU Radio's files and sockets.

A complex item holds two of our samples, each over √2, so that its mean power is 1 as well.
"""

from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats

ItemType = Literal["float", "complex"]

_COMPLEX_ENDINGS = ".cf32", ".fc32", ".cfile", ".c64"


def item_type_of(path: Path) -> ItemType:
    return "complex" if path.suffix.lower() in _COMPLEX_ENDINGS else "float"


class RawFormat:
    def __init__(self, item: ItemType, part: str = "<f4") -> None:
        self._parts, self._dtype = 1 + (item == "complex"), np.dtype(part)
        self.item_bytes = self._parts * self._dtype.itemsize
        self._odd = np.zeros(0, np.float32)

    def read(self, data: bytes | memoryview) -> Floats:
        """The samples in as many whole items as there are."""
        values = np.frombuffer(data, self._dtype, len(data) // self.item_bytes * self._parts)
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(values * 2**0.5 if self._parts == 2 else values, np.float32)

    def write(self, samples: ArrayLike) -> memoryview:
        """Half a complex item is held back for the next call."""
        values = np.asarray(samples).ravel()
        if self._parts == 2:
            values = np.concatenate([self._odd, values * 0.5**0.5])
            values, self._odd = np.split(values, [len(values) // 2 * 2])
        return np.ascontiguousarray(values, self._dtype).view(np.uint8).data

    def finish(self) -> memoryview:
        return self.write(np.zeros(len(self._odd)))
