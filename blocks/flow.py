"""Blocks that scale, cut and swallow streams."""

import logging
from dataclasses import dataclass, replace
from typing import ClassVar, Self, TypeVar

import numpy as np

from streamcodec.codes.profiles import DEFAULT_PROFILE, Profile, resolve
from streamcodec.codes.streams import Samples, Signal
from streamcodec.runtime import Block
from streamcodec.runtime.items import Item
from streamcodec.support.errors import InputError
from streamcodec.support.settings import setting

Anything = TypeVar("Anything", bound=Item)
Waveform = TypeVar("Waveform", Samples, Signal)


class Gain(Block):
    """Scale a signal, and with it the power and any noise that it is known to have."""

    factor: float = setting(1.0, about="multiplies each sample", ge=-1e15, le=1e15)

    declares_power: ClassVar[bool] = True

    def process(self, signal: Waveform) -> Waveform:
        values = self.factor * signal.values
        if isinstance(signal, Signal):
            return replace(signal, values=values)
        known = signal.noise_variance
        scaled = None if known is None else self.factor**2 * known
        power = self.factor**2 * signal.power
        return replace(signal, values=values, noise_variance=scaled, power=power)


class Head(Block):
    """Pass the start of a stream, then end it."""

    count: int = setting(about="frames, or samples of an unframed signal", ge=0, fixed=True)

    declares_power: ClassVar[bool] = True

    def __enter__(self) -> Self:
        self._left = self.count
        return self

    def process(self, stream: Anything) -> Anything:
        piece = stream if len(stream) <= self._left else stream[: self._left]
        self._left -= len(piece)
        return piece

    def finished(self) -> bool:
        return not self._left


class Framer(Block):
    """Cut a signal into a code's frames, starting at its first sample."""

    profile: Profile | None = setting(
        None, about="by default the recording's own, or block-1", fixed=True
    )

    def __enter__(self) -> Self:
        self._code = resolve(self.profile or DEFAULT_PROFILE)
        self._held: list[np.ndarray] = []
        self._count = self._number = 0
        return self

    def process(self, signal: Signal) -> Samples | None:
        if signal.values.ndim != 1:
            raise InputError("frames are cut from one channel")
        if signal.code and self.profile not in (None, signal.code):
            raise InputError(
                "the recording names another code than the profile. Leave the profile out."
            )
        self._code = signal.code or self._code
        self._held.append(signal.values)
        self._count += len(signal)
        frames, rest = divmod(self._count, self._code.frame_samples)
        if not frames:
            return None
        whole, left = np.split(np.concatenate(self._held), [self._count - rest])
        self._held, self._count, self._number = [left], rest, self._number + frames
        numbers = np.arange(self._number - frames, self._number)
        return Samples(code=self._code, numbers=numbers, values=whole.reshape(frames, -1))

    def flush(self) -> None:
        # One sample may be left over from the last complex item.
        if self._count > 1 and not self.place.stopping.is_set():
            logging.getLogger("streamcodec").warning(
                "The signal ends %d samples into a frame of %d, which is left out.",
                self._count,
                self._code.frame_samples,
            )


@dataclass(frozen=True)
class Count:
    items: int  # frames, or samples of an unframed signal

    def __str__(self) -> str:
        return f"{self.items} items"


class NullSink(Block):
    """Count what arrives, and keep none of it."""

    def __enter__(self) -> Self:
        self._items = 0
        return self

    def process(self, stream: Item) -> None:
        self._items += len(stream)

    def result(self) -> Count:
        return Count(self._items)
