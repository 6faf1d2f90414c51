"""What converters and amplifiers do to a signal."""

from dataclasses import replace
from typing import Any

import numpy as np

from streamcodec.channels.clipping import clipped
from streamcodec.codes.measurable import Waveform
from streamcodec.codes.streams import Signal
from streamcodec.runtime import Block
from streamcodec.support.arrays import Floats, real_rows
from streamcodec.support.settings import setting


def _distorted(signal: Waveform, values: Floats) -> Waveform:
    """Each frame's power changes as its energy did, so that a later awgn keeps its level."""
    if isinstance(signal, Signal):
        return signal.with_values(values)
    real_rows(values, "samples")
    before, after = (np.square(v, dtype=np.float64).sum(axis=1) for v in (signal.values, values))
    change = np.divide(
        after, before, out=np.ones(len(values)), where=(before > 0) & (before < np.inf)
    )
    return replace(signal, values=values, power=signal.power * change)


class Clipper(Block):
    """Limit each sample's magnitude. A complex sample keeps its phase."""

    level: float = setting(about="the limit; code samples have an RMS of 1", gt=0, le=1e30)

    def process(self, signal: Waveform) -> Waveform:
        return _distorted(signal, clipped(signal.values, self.level))


class Quantiser(Block):
    """Round each sample, or each part of a complex one, to one of 2**bits evenly spaced levels."""

    bits: int = setting(about="the converter's resolution", ge=1, le=24)
    full_scale: float = setting(4.0, about="the levels lie within ± this", ge=1e-9, le=1e9)

    def process(self, signal: Waveform) -> Waveform:
        values = signal.values
        if values.dtype.kind == "c":
            return _distorted(signal, self._rounded(values.real) + 1j * self._rounded(values.imag))
        return _distorted(signal, self._rounded(values))

    def _rounded(self, values: Floats) -> Any:
        half = 2 ** (self.bits - 1)
        step = self.full_scale / half
        return (np.floor(values / step).clip(-half, half - 1) + 0.5) * step
