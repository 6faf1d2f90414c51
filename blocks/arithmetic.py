"""Sums and products of signals, and the parts of complex ones."""

from dataclasses import replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from streamcodec.codes.streams import RealSignal, Signal
from streamcodec.dsp.oscillator import Oscillator, product
from streamcodec.dsp.samples import Wave, one_channel
from streamcodec.runtime import Block
from streamcodec.support.errors import InputError
from streamcodec.support.settings import setting


def _carrier(first: Signal, second: Signal) -> Signal:
    """The one whose side fields go on."""
    return max(first, second, key=lambda signal: (bool(signal.framing), bool(signal.code)))


def _recast(signal: Signal, values: Wave) -> Signal:
    """Between real and complex, only a deframer's frames can still be found."""
    return replace(signal.with_values(values), code=signal.code if signal.framing else None)


class Add(Block):
    """Add two signals, sample by sample. The sum ends with the shorter one."""

    def process(self, first: Signal, second: Signal) -> Signal:
        values = one_channel(first.values) + one_channel(second.values)
        return _carrier(first, second).with_values(values)


class Multiply(Block):
    """Multiply two signals, sample by sample. The product ends with the shorter one."""

    def process(self, first: Signal, second: Signal) -> Signal:
        values = product(one_channel(first.values), one_channel(second.values))
        return _carrier(first, second).with_values(values)


class Mixer(Block):
    """Move a signal up in frequency, or down by a negative one. The result is complex."""

    frequency: float = setting(
        about="in Hz, or in cycles a sample if the signal has no rate", ge=-1e15, le=1e15
    )
    phase: float = setting(0.0, about="at the first sample, in radians", ge=-1e6, le=1e6)

    declares_power: ClassVar[bool] = True

    def __enter__(self) -> Self:
        self._oscillator, self._rateless = Oscillator(), False
        return self

    def check_settings(self, wanted: Self) -> None:
        if self._rateless and abs(wanted.frequency) > 0.5:
            raise InputError(
                "the signal has no sample rate, so the frequency is in cycles a sample, from -0.5 "
                "to 0.5. For Hz, give the source a sample_rate."
            )

    def process(self, signal: Signal) -> Signal:
        self._rateless = signal.sample_rate is None
        self.check_settings(self)
        cycles = self.frequency / (signal.sample_rate or 1)
        self._oscillator.skip(signal.skipped, cycles)
        tone = self._oscillator.take(len(signal), cycles, offset=self.phase)
        return replace(signal, values=product(one_channel(signal.values), tone))


class Parts(NamedTuple):
    real: Signal
    imaginary: Signal


class ComplexToReal(Block):
    """Split a signal into its real and its imaginary part. Either may stay unconnected."""

    def process(self, signal: Signal) -> Parts:
        return Parts(_recast(signal, signal.values.real), _recast(signal, signal.values.imag))


class RealToComplex(Block):
    """Make a complex signal of a real part and an imaginary one, which is zero if unconnected."""

    def process(self, real: RealSignal, imaginary: RealSignal | None = None) -> Signal:
        values = one_channel(real.values).astype(np.complex64)
        values.imag = 0 if imaginary is None else one_channel(imaginary.values)
        return _recast(real, values)
