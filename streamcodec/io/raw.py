"""Samples as the raw items of GNU Radio's files and sockets.

A complex item holds two of our samples, each over √2, so that its mean power is 1 as well.
"""

import re
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..support.arrays import Floats
from ..support.errors import InputError

ItemType = Literal["float", "complex"]

_COMPLEX_ENDINGS = ".cf32", ".fc32", ".cfile", ".c64"
_FLOAT_ENDINGS = ".f32", ".f32le", ".rf32", ".rf32_le", ".float32"
# Endings that say that a file is something else, by what they say.
_OTHER_ENDINGS = {
    "a sound file, as for `send` and `receive`": (
        r"wave?|w64|rf64|bwf|flac|aif[fc]?|au|snd|caf|og[ga]|opus|mp[234]|m4a|aac|amr|wma|webm|wv"
    ),
    "samples of another type": (
        r"([cr]?[fisu]|[fsu]?c|u?int|float|complex)(4|8|12|16|24|32|64|128)[su]?(_?[lb]e)?|complex"
    ),
    "a SigMF file other than the samples": r"sigmf(-meta|-collection)?",
    "an archive": r"zip|tar|t?gz|xz|bz2|zst|7z",
    "a table or an array with a header": r"csv|tsv|json|np[yz]|mat|h5|hdf5?",
}


def item_type_of(path: Path) -> ItemType:
    """What the name says. It is refused if it says that the file is not raw float32."""
    ending = path.suffix.lower()
    if ending in _COMPLEX_ENDINGS:
        return "complex"
    for kind, pattern in _OTHER_ENDINGS.items():
        if ending not in _FLOAT_ENDINGS and re.fullmatch(pattern, ending[1:]):
            raise InputError(
                f"{path}: {ending} stands for {kind}. These samples are raw float32, so name "
                "their file .f32, or .cf32 if they are complex."
            )
    return "float"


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
