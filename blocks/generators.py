"""Sources of plain signals."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from streamcodec.codes.streams import Signal
from streamcodec.dsp.noise import white_noise
from streamcodec.dsp.oscillator import Oscillator
from streamcodec.dsp.samples import Wave
from streamcodec.io.raw import ItemType
from streamcodec.runtime import Block
from streamcodec.runtime.seeded import Seeded
from streamcodec.support.settings import setting


class Generator(Block):
    samples: int | None = setting(
        None, about="how many; endless if not given", ge=0, lt=2**62, fixed=True
    )
    sample_rate: float | None = setting(None, about="samples a second", gt=0, fixed=True)
    item: ItemType = setting("float", about="real or complex samples", fixed=True)
    batch: int = setting(2**15, about="samples at a time, at most", ge=1, le=2**22)

    def _values(self, start: int, count: int) -> Wave:
        raise NotImplementedError

    def _power(self) -> float | None:
        return None

    def _signals(self) -> Iterator[Signal]:
        start, end = 0, 2**62 if self.samples is None else self.samples
        while count := min(self.batch, self.place.most_rows, end - start):
            values, rate = self._values(start, count), self.sample_rate
            yield Signal(values=values, sample_rate=rate, start=start, power=self._power())
            start += count


class NullSource(Generator):
    """Silence."""

    batch: int = setting(2**19, about="samples at a time, at most", ge=1, le=2**22)

    def process(self) -> Iterator[Signal]:
        self._silence = np.zeros(0, np.complex64 if self.item == "complex" else np.float32)
        return self._signals()

    def _values(self, start: int, count: int) -> Wave:
        if count > len(self._silence):
            self._silence = np.zeros(count, self._silence.dtype)
        return self._silence[:count]


class ToneSource(Generator):
    """A cosine, or a complex tone. When its frequency changes, its phase runs on."""

    sample_rate: float = setting(48000.0, about="samples a second", ge=1e-9, fixed=True)
    frequency: float = setting(1000.0, about="in Hz; may be negative", ge=-1e15, le=1e15)
    amplitude: float = setting(1.0, about="the peak", ge=0, le=1e15)
    phase: float = setting(0.0, about="at the first sample, in radians", ge=-1e6, le=1e6)

    def process(self) -> Iterator[Signal]:
        self._oscillator = Oscillator()
        return self._signals()

    def _values(self, start: int, count: int) -> Wave:
        cycles = self.frequency / self.sample_rate
        wave = self._oscillator.take(count, cycles, self.amplitude, self.phase)
        return wave if self.item == "complex" else wave.real.copy()

    def _power(self) -> float | None:
        if self.item == "complex":
            return self.amplitude**2
        # At 0 Hz and at half the sample rate, a cosine's power depends on its phase.
        return self.amplitude**2 / 2 if 2 * self.frequency % self.sample_rate else None


class NoiseSource(Generator, Seeded):
    """White Gaussian noise."""

    amplitude: float = setting(1.0, about="the RMS, of both parts together", ge=0, le=1e15)

    seeded_by_frame: ClassVar[bool] = False
    declares_power: ClassVar[bool] = True

    def process(self) -> Iterator[Signal]:
        self._key = self.key
        return self._signals()

    def _values(self, start: int, count: int) -> Wave:
        return white_noise(self._key, start, count, self.amplitude**2, self.item == "complex")

    def _power(self) -> float:
        return self.amplitude**2
