"""The modulator and the demodulator."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import TYPE_CHECKING, Self

import numpy as np

from streamcodec.codes.streams import RealSignal, Samples, Signal
from streamcodec.dsp.rates import RateChanger
from streamcodec.io.devices import sound_rate
from streamcodec.link.transfer import GAP_SECONDS
from streamcodec.phy.header import modulate
from streamcodec.phy.modes import DEFAULT_MODE, ModeName, burst_shape, find_mode
from streamcodec.phy.waveform import LEVEL, SAMPLE_RATE
from streamcodec.runtime import Block
from streamcodec.support.arrays import Floats
from streamcodec.support.errors import InputError
from streamcodec.support.settings import setting

if TYPE_CHECKING:
    from streamcodec.phy.measurement import Measurement
    from streamcodec.phy.receiver import Burst, Receiver

MOST_CHANNELS = 8
_REMEMBERED_BURSTS = 31
_CUT_SLACK = 0.002  # of a burst: by more than this, no clock offset makes it seem too short


class Modulator(Block):
    """Turn frames of a mode's code into 48 kHz sound: OFDM bursts that each stand alone."""

    mode: ModeName = setting(DEFAULT_MODE, about="see `streamcodec modes`", fixed=True)
    lead_in: float = setting(
        0.0, about="seconds of tone first, to key a radio", ge=0, le=10, fixed=True
    )

    def __enter__(self) -> Self:
        self._held: list[Samples] = []
        self._started = False
        return self

    def process(self, samples: Samples) -> Iterator[Signal]:
        mode = find_mode(self.mode)
        sizes = range(mode.waveform.most_symbols, mode.waveform.fewest_symbols - 1, -1)
        shapes = (burst_shape(mode, size) for size in sizes)
        if not (shape := next((s for s in shapes if s.code == samples.code), None)):
            raise InputError(
                f"these frames are not in a code of {mode.name}: use it as the profile"
            )
        for row in range(len(samples)):
            if self._held and samples.numbers[row] != self._held[-1].numbers[0] + 1:
                yield from self.flush()
            self._shape = shape
            self._held.append(samples[row : row + 1])
            if len(self._held) == shape.frames:
                yield from self.flush()

    def flush(self) -> Iterator[Signal]:
        if not self._held:
            return
        frames, self._held = self._held, []
        values = np.vstack([frame.values for frame in frames])
        sound = modulate(self._shape, values, int(frames[0].numbers[0]))
        before = np.zeros(round(GAP_SECONDS * SAMPLE_RATE)) if self._started else self._tone()
        self._started = True
        yield Signal(values=np.concatenate([before, sound], dtype="f4"), sample_rate=SAMPLE_RATE)

    def _tone(self) -> Floats:
        seconds = np.arange(round(self.lead_in * SAMPLE_RATE)) / SAMPLE_RATE
        envelope = np.minimum(1, 100 * np.minimum(seconds, seconds[::-1]))
        return np.asarray(LEVEL * 2**0.5 * envelope * np.sin(2 * np.pi * 1000 * seconds), "f4")


@dataclass(frozen=True)
class Link:
    """The medians over the latest bursts."""

    seconds: float  # of sound heard
    level_db: float  # RMS of the latest sound, against full scale
    all_zero: bool
    bursts: int
    unreadable_bursts: int  # from a later release
    sample_rate: float | None = None
    mode: str | None = None
    first_burst_seconds: float | None = None
    snr_db: float | None = None
    clock_ppm: float | None = None
    clipped: float | None = None
    echo_seconds: float | None = None
    carried: bool = False  # whether the link should carry the mode in use
    fastest_mode: str | None = None
    cut_bursts: int = 0  # during which the sound ended
    _typical: "Measurement | None" = field(default=None, repr=False)

    def __str__(self) -> str:
        heard = f"{self.mode}, SNR {self.snr_db:.1f} dB" if self.bursts else "no transmission yet"
        return f"{self.seconds:.0f} s, level {self.level_db:.0f} dB, {heard}"


class Demodulator(Block):
    """Find bursts of any mode in sound, and give their frames with a variance for each sample.

    It takes any usual sample rate, and listens to each channel of a stereo recording.
    """

    patience: float | None = setting(None, about="end this many seconds after the last burst", gt=0)
    timeout: float | None = setting(None, about="end if no burst comes in this many seconds", gt=0)

    def __enter__(self) -> Self:
        # Imported here because scipy.fft would slow the start of every other flowgraph.
        from streamcodec.phy.receiver import load_kernels

        load_kernels()
        self._rates = RateChanger(SAMPLE_RATE)
        self._receivers: list[Receiver] = []
        self._waiting: list[Burst] = []  # for other channels to give them too
        self._measurements: deque[Measurement] = deque(maxlen=_REMEMBERED_BURSTS)
        self._position = self._bursts = self._cut_bursts = self._quiet_since = 0
        self._samples = self._at_full_scale = 0
        self._level, self._all_zero = 0.0, True
        self._first: int | None = None
        return self

    def process(self, signal: RealSignal) -> Iterator[Samples]:
        # Resampling would round off the flat tops.
        size = abs(signal.values)
        self._at_full_scale += int(np.count_nonzero((size > 0.999) & (size <= 1)))
        self._samples += size.size
        return self._receive(self._rates.convert(signal.values, sound_rate(signal.sample_rate)))

    def flush(self) -> Iterator[Samples]:
        yield from self._receive(self._rates.finish())
        self._waiting += (burst for receiver in self._receivers for burst in receiver.finish())
        yield from self._deliver(complete=True)

    def finished(self) -> bool:
        limit = self.patience if self._bursts else self.timeout
        busy = self._waiting or any(receiver.busy for receiver in self._receivers)
        quiet = self._position - self._quiet_since
        return not busy and limit is not None and quiet > limit * SAMPLE_RATE

    def _receive(self, sound: Floats) -> Iterator[Samples]:
        from streamcodec.phy.receiver import CHUNK, Receiver

        if not len(sound):
            return
        channels = sound.reshape(len(sound), -1).T
        if len(channels) > MOST_CHANNELS:
            raise InputError(
                f"the sound has {len(channels)} channels; the limit is {MOST_CHANNELS}"
            )
        self._receivers = self._receivers or [Receiver() for _ in channels]
        self._level = float(np.mean(np.square(channels, dtype=np.float64), axis=1).max())
        self._all_zero &= not self._level
        for piece in np.array_split(channels, len(sound) // CHUNK + 1, axis=1):
            self._position += piece.shape[1]
            pairs = zip(self._receivers, piece, strict=True)
            self._waiting += (burst for receiver, part in pairs for burst in receiver.feed(part))
            yield from self._deliver(complete=len(channels) == 1)

    def _deliver(self, complete: bool) -> Iterator[Samples]:
        """Each burst once, however many channels have it, so that the frames' numbers rise."""
        from streamcodec.phy.diversity import best_branch

        self._waiting.sort(key=lambda burst: burst.position)
        while self._waiting:
            burst = self._waiting[0]
            if not complete and any(receiver.may_repeat(burst) for receiver in self._receivers):
                return
            copies = [other for other in self._waiting if other.repeats(burst)]
            self._waiting = [other for other in self._waiting if not other.repeats(burst)]
            best = best_branch(copies)
            cut = burst.position + burst.length > self._position + _CUT_SLACK * burst.length
            if not (cut and self._measurements):  # what is missing is not the link's noise
                self._measurements.append(best.measurement)
            self._mode = burst.header.shape.mode
            self._first = burst.position if self._first is None else self._first
            self._cut_bursts += cut
            self._bursts, self._quiet_since = self._bursts + 1, self._position
            code, values = burst.header.shape.code, best.values
            numbers = burst.header.first_frame + np.arange(len(values))
            yield Samples(code=code, numbers=numbers, values=values, noise_variance=best.variance)

    def result(self) -> Link:
        level = 10 * float(np.log10(self._level + 1e-12))
        unreadable = sum(receiver.foreign_headers for receiver in self._receivers)
        basics = self._position / SAMPLE_RATE, level, self._all_zero, self._bursts, unreadable
        if not self._bursts:
            return Link(*basics)
        seen = sorted(self._measurements.copy(), key=lambda measurement: measurement.snr_db)
        typical, mode = seen[len(seen) // 2], self._mode
        return Link(
            *basics,
            sample_rate=self._rates.source,
            mode=mode.name,
            carried=typical.carries(mode),
            first_burst_seconds=(self._first or 0) / SAMPLE_RATE,
            snr_db=typical.snr_db,
            clock_ppm=median(measurement.clock_ppm for measurement in seen),
            clipped=max(median(m.clipped for m in seen), self._at_full_scale / self._samples),
            echo_seconds=median(measurement.echo_seconds for measurement in seen),
            fastest_mode=typical.fastest_mode.name if typical.fastest_mode else None,
            cut_bursts=self._cut_bursts,
            _typical=typical,
        )
