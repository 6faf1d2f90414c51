"""A stream of samples that has no frames."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, NamedTuple, Self

from numpy.typing import NDArray

from ..runtime.items import Stretch
from ..runtime.ports import REAL
from .interface import FrameCode


class Framing(NamedTuple):
    """How frames were laid end to end, so that they can be cut out again."""

    first_frame: int  # its number
    frame_samples: int
    information_bits: int  # in a frame
    paired: bool  # two samples to a complex item


@dataclass(frozen=True, kw_only=True)
class Signal(Stretch):
    """Real or complex samples that are not cut into frames."""

    # float32 or complex64 (samples,), or (samples, channels) from a source that was asked for all
    values: NDArray[Any]
    code: FrameCode | None = None  # if a recording or a deframer names one
    framing: Framing | None = None
    power: float | None = None  # the mean without noise, if it is known
    bits_per_sample: float | None = None  # of information, which gives Eb/N0 a meaning

    def with_values(self, values: NDArray[Any], up: float = 1, down: float = 1) -> Self:
        """Other samples, of unknown power, and at `up` over `down` times the sample rate."""
        return replace(
            self,
            values=values,
            power=None,
            sample_rate=self.sample_rate and self.sample_rate * up / down,
            bits_per_sample=self.bits_per_sample and self.bits_per_sample * down / up,
            skipped=round(self.skipped * up / down),
        )


RealSignal = Annotated[Signal, REAL]  # for an input that refuses complex samples
