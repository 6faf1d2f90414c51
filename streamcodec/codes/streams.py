"""What flows between blocks. Each item is a batch, with its side information as fields."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..runtime.items import Frames
from ..support.arrays import Bools, Bytes, Doubles, Floats, Words
from ..support.errors import InputError
from .interface import FrameCode
from .signal import RealSignal as RealSignal
from .signal import Signal as Signal
from .sparc.code import Code


@dataclass(frozen=True, kw_only=True)
class Payloads(Frames):
    """Bytes before the outer encoder or after the outer decoder."""

    code: FrameCode
    values: Bytes  # (frames, payload_bytes)
    ok: Bools  # false where a frame failed its check: its bytes are then only a guess


@dataclass(frozen=True, kw_only=True)
class Symbols(Frames):
    """The column that each section picks."""

    code: Code
    values: Words  # (frames, sections)
    certainty: Floats | None = None  # the decoder's weight for each symbol
    trace: NDArray[np.void] | None = None  # (frames, steps) of success, noise and weights
    information_bits: int | None = None  # in a frame, where they are not the code's payload

    def traced(self) -> NDArray[np.void]:
        if self.trace is None:
            raise InputError("the symbols have no trace. Set `trace: true` on the decoder.")
        return self.trace


@dataclass(frozen=True, kw_only=True)
class Samples(Frames):
    """Frames of real samples."""

    code: FrameCode
    values: Floats  # (frames, frame_samples)
    noise_variance: float | Floats | None = None  # for all, for each sample, or unknown
    gain: Floats | None = None  # a fading channel's, where the receiver knows it
    power: float | Doubles = 1.0  # the signal's mean, without noise: for all, or for each frame
    information_bits: int | None = None  # in a frame, where they are not the code's payload

    @property
    def rate(self) -> float:
        """Information bits per sample of the frames as they are, also uncoded or lengthened."""
        bits = self.information_bits or self.code.true_rate * self.code.frame_samples
        return float(bits / self.values.shape[1])

    def equalised(self) -> "Samples":
        """With any known gain divided out."""
        if self.gain is None:
            return self
        gain, known = np.maximum(self.gain, 1e-9), self.noise_variance
        variance = None if known is None else known / gain**2
        values = np.divide(self.values, gain, dtype=np.float32)
        return replace(self, values=values, noise_variance=variance, gain=None)
