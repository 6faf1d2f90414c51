"""Blocks that scale, cut and swallow streams."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self, TypeVar

from streamcodec.codes.measurable import Waveform as Waveform
from streamcodec.codes.signal import Signal
from streamcodec.runtime import Block
from streamcodec.runtime.items import Item
from streamcodec.support.settings import setting

Anything = TypeVar("Anything", bound=Item)


class Gain(Block):
    """Scale a signal, and with it the power and any noise that it is known to have."""

    factor: float = setting(1.0, about="multiplies each sample", ge=-1e15, le=1e15)

    declares_power: ClassVar[bool] = True

    def process(self, signal: Waveform) -> Waveform:
        values = self.factor * signal.values
        if isinstance(signal, Signal):
            # `replace` is slow enough to show in a chain of light blocks.
            louder, level = object.__new__(type(signal)), signal.power
            vars(louder).update(vars(signal), values=values, power=level and self.factor**2 * level)
            return louder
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
