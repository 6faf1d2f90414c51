"""From frames to a signal, and back."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from streamcodec.codes.interface import FrameCode
from streamcodec.codes.profiles import DEFAULT_PROFILE, Profile, resolve
from streamcodec.codes.signal import Framing, Signal
from streamcodec.codes.streams import Samples
from streamcodec.dsp.pairs import Pairs, unpaired
from streamcodec.dsp.samples import Wave
from streamcodec.io.raw import ItemType
from streamcodec.runtime import Block
from streamcodec.support.arrays import real_rows
from streamcodec.support.errors import InputError
from streamcodec.support.settings import setting


class Deframer(Block):
    """Lay frames end to end as a signal, of the same mean power. A missing frame leaves a gap.

    A complex item holds two samples, each over √2. What frames tell a decoder of their noise and
    gain is not passed on.
    """

    item: ItemType = setting("float", about="real or complex samples", fixed=True)
    sample_rate: float | None = setting(None, about="items a second", gt=0, fixed=True)
    padding: int = setting(
        0, about="zeros at the end, to flush a filter", ge=0, le=2**24, fixed=True
    )

    declares_power: ClassVar[bool] = True

    def __enter__(self) -> Self:
        self._pairs = Pairs() if self.item == "complex" else None
        self._like: Signal | None = None  # with no samples, and the side fields
        self._first = self._next = 0
        return self

    def process(self, samples: Samples) -> Iterator[Signal]:
        rows, numbers = real_rows(samples.values, "samples"), samples.numbers
        like = self._like = self._described(samples)
        runs = np.flatnonzero(np.diff(numbers) != 1) + 1
        for run, own in zip(np.split(rows, runs), np.split(numbers, runs), strict=True):
            lost, self._next = max(0, int(own[0]) - self._next) * rows.shape[1], int(own[-1]) + 1
            values = run.ravel()
            if self._pairs:
                if lost:  # a gap's ends may lie inside items
                    lost, odd = divmod(lost - len(self._pairs.odd), 2)
                    yield replace(like, values=self._pairs.finish())
                    values = np.pad(values, (odd, 0))
                values = self._pairs.pair(values)
            yield replace(like, values=values, skipped=lost)

    def flush(self) -> Signal | None:
        if self._like is None:
            return None
        rest = self._pairs.finish() if self._pairs else self._like.values
        return replace(self._like, values=np.pad(rest, (0, self.padding)))

    def _described(self, samples: Samples) -> Signal:
        like, width, paired = self._like, samples.values.shape[1], self.item == "complex"
        if like is None:
            self._first = self._next = int(samples.numbers[0])
        framing = Framing(self._first, width, round(samples.rate * width), paired)
        if like is not None and (like.framing, like.code) != (framing, samples.code):
            raise InputError("a signal holds frames of one code, and these are of another")
        return Signal(
            values=np.zeros(0, np.float32),
            sample_rate=self.sample_rate,
            code=samples.code,
            framing=framing,
            power=None if np.ndim(samples.power) else float(samples.power),
            bits_per_sample=samples.rate * (1 + paired),
        )


class Framer(Block):
    """Cut a signal into a code's frames. A complex item gives two samples, each times √2.

    Frames from a deframer get their numbers back, and if it laid them on real samples, they are
    taken from the real part. Samples that the source lost become NaN, which a decoder takes as
    erased.
    """

    profile: Profile | None = setting(
        None, about="by default the signal's own, or block-1", fixed=True
    )
    skip: int = setting(
        0, about="items before the first frame, such as a filter's delay", ge=0, fixed=True
    )
    warn: bool = setting(True, about="if the signal ends inside a frame")

    def __enter__(self) -> Self:
        self._code: FrameCode = resolve(self.profile or DEFAULT_PROFILE)
        self._held: list[Wave] = []
        self._count = self._number = self._width = 0  # samples held, and the frame that they begin
        return self

    def process(self, signal: Signal) -> Iterator[Samples]:
        if signal.values.ndim != 1:
            raise InputError("frames are cut from one channel")
        if signal.code and self.profile not in (None, signal.code):
            raise InputError(
                "the recording names another code than the profile. Leave the profile out."
            )
        self._code = signal.code or self._code
        framing, early = signal.framing, max(0, self.skip - signal.start)
        width = self._width = framing.frame_samples if framing else self._code.frame_samples
        wave = signal.values[early:]
        wave = wave.real if framing and not framing.paired else wave
        first = (signal.start + early - self.skip) * (1 + np.iscomplexobj(wave))
        if (lost := first - self._number * width - self._count) > 0:
            ending = min(lost, -self._count % width)
            yield from self._cut(np.full(ending, np.nan, np.float32), signal)
            frames, beginning = divmod(lost - ending, width)
            self._number += frames
            yield from self._cut(np.full(beginning, np.nan, np.float32), signal)
        yield from self._cut(unpaired(wave), signal)

    def _cut(self, values: Wave, signal: Signal) -> Iterator[Samples]:
        self._held.append(values)
        self._count += len(values)
        frames, rest = divmod(self._count, self._width)
        if frames:
            whole, left = np.split(np.concatenate(self._held), [self._count - rest])
            framing, numbers = signal.framing, self._number + np.arange(frames)
            self._held, self._count, self._number = [left], rest, self._number + frames
            yield Samples(
                code=self._code,
                numbers=numbers + (framing.first_frame if framing else 0),
                values=whole.reshape(frames, -1),
                power=1.0 if signal.power is None else signal.power,
                information_bits=framing.information_bits if framing else None,
            )

    def flush(self) -> None:
        # One sample may be left over from the last complex item.
        if self.warn and self._count > 1 and not self.place.stopping.is_set():
            logging.getLogger("streamcodec").warning(
                "The signal ends %d samples into a frame of %d, which is left out.",
                self._count,
                self._width,
            )
