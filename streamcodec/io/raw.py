"""Samples as the raw items of files and sockets, which GNU Radio and radio recorders use."""

import re
from pathlib import Path
from typing import Literal

import numpy as np

from ..dsp.pairs import Pairs, unpaired
from ..dsp.samples import Wave
from ..support.errors import InputError

ItemType = Literal["float", "complex"]
FileItem = Literal["auto", "float", "complex", "cf32", "ci16", "cs8", "cu8"]

# SigMF's names for the types that we write.
DATATYPES = {
    "float": "rf32_le",
    "complex": "cf32_le",
    "cf32": "cf32_le",
    "ci16": "ci16_le",
    "cs8": "ci8",
    "cu8": "cu8",
}
# Code samples are nearly Gaussian, so two in a billion lie beyond this many times their RMS.
CREST_FACTOR = 6

_ENDINGS = {
    "float": "f32|f32le|rf32|rf32_le|float32",
    "complex": "cf32|cf32_le|fc32|cfile|c64",
    "ci16": "ci16|ci16_le|cs16|sc16",
    "cs8": "cs8|ci8|sc8",
    "cu8": "cu8",
}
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


def item_type_of(path: Path) -> str | None:
    """What the name says, if anything. It is refused if it stands for a format that we lack."""
    ending = path.suffix.lower()
    for kind, pattern in (_ENDINGS | _OTHER_ENDINGS).items():
        if re.fullmatch(pattern, ending[1:]):
            if kind in _ENDINGS:
                return kind
            raise InputError(
                f"{path}: {ending} stands for {kind}. Raw samples are named .f32 if they are "
                "real float32, and .cf32, .ci16, .cs8 or .cu8 if they are complex."
            )
    return None


class RawFormat:
    """One of our item types, or any of SigMF's. An integer's full scale stands for 1."""

    def __init__(self, item: str) -> None:
        self.datatype = DATATYPES.get(item, item)
        if not (
            kind := re.fullmatch(r"([rc])(f(?=32|64)|i|u)(8|16|32|64)(_[lb]e)?", self.datatype)
        ):
            raise InputError(f"{item!r:.40} is not a type of samples")
        self.is_complex, self.bits = kind[1] == "c", int(kind[3])
        self._part = np.dtype(f"{'>' if kind[4] == '_be' else '<'}{kind[2]}{self.bits // 8}")
        self.item_bytes = (1 + self.is_complex) * self._part.itemsize
        self.full_scale = None if kind[2] == "f" else 2.0 ** (self.bits - 1)
        self.clipped = 0  # real and imaginary parts that `write` could not hold
        self._pairs = Pairs()

    def read(self, data: bytes | memoryview) -> Wave:
        """As many whole items as there are."""
        count = len(data) // self.item_bytes * (1 + self.is_complex)
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.asarray(np.frombuffer(data, self._part, count), np.float32)
        if self.full_scale:
            values = values / np.float32(self.full_scale) - np.float32(self._part.kind == "u")
        return values.view(np.complex64) if self.is_complex else values

    def write(self, samples: Wave) -> memoryview:
        """Real samples are paired for a complex type, and complex ones unpaired for a real type."""
        values = samples.ravel()
        if not self.is_complex:
            values = unpaired(values)
        elif values.dtype.kind != "c":
            values = self._pairs.pair(values).view(np.float32)
        else:
            values = values.astype(np.complex64, copy=False).view(np.float32)
        if full := self.full_scale:
            # Rounding may take 1 itself a step beyond the largest integer, which does no harm.
            self.clipped += values.size - int(np.count_nonzero(abs(values) <= 1 + 0.5 / full))
            steps = np.rint(np.nan_to_num(values).clip(-1, 1 - 1 / full) * full)
            values = steps + full * (self._part.kind == "u")
        return np.ascontiguousarray(values, self._part).view(np.uint8).data

    def finish(self) -> memoryview:
        return self.write(self._pairs.finish())

    def frames_gain(self, power: float) -> float:
        """What puts the peaks of code samples at full scale. Floats need none."""
        return (2 / power) ** 0.5 / CREST_FACTOR if self.full_scale and power else 1.0

    @property
    def frames_snr(self) -> float:
        """What rounding leaves such samples. Its error is uniform over one step."""
        return 12 * (self.full_scale / CREST_FACTOR) ** 2 if self.full_scale else np.inf
