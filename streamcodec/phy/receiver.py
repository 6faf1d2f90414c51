"""Turning an endless stream of sound into bursts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..dsp.interpolation import sample_at
from ..support.arrays import Floats
from .demodulator import Equalised, equalise, extent
from .detector import Detector
from .header import ForeignHeaderError, Header, decode_header, header_codec
from .modes import DEFAULT_MODE, find_mode, modes
from .waveform import Waveform

_detector = cache(Detector)
_CHUNK = 2**15


def load_kernels() -> None:
    """A first call compiles or loads them, and holds up every other thread meanwhile."""
    codec = header_codec(find_mode(DEFAULT_MODE).waveform)
    codec.decode(np.zeros((1, codec.frame_samples)))
    sample_at(np.zeros(1), np.zeros(1))


@dataclass(frozen=True)
class Burst:
    position: int  # of its first sample, in the stream
    header: Header
    equalised: Equalised

    @property
    def length(self) -> int:
        shape = self.header.shape
        return shape.mode.waveform.length(shape.symbols)

    @property
    def middle(self) -> int:
        return self.position + self.length // 2

    def repeats(self, earlier: "Burst") -> bool:
        """Whether this is the same burst, as another channel heard it."""
        return self.header == earlier.header and self.position < earlier.middle

    def frames(self) -> tuple[Floats, Floats]:
        """The samples of its frames, and their variances."""
        shape, count = self.header.shape, self.header.frames
        first = shape.mode.waveform.header_samples
        body = slice(first, first + count * shape.code.frame_samples)
        return (
            self.equalised.values[body].reshape(count, -1),
            self.equalised.variance[body].reshape(count, -1),
        )


@dataclass
class _Sighting:
    waveform: Waveform
    position: int
    header: Header | None = None

    @property
    def symbols(self) -> int:
        return self.header.shape.symbols if self.header else 1

    @property
    def bounds(self) -> tuple[int, int]:
        before, after = extent(self.waveform, self.symbols)
        return self.position - before, self.position + after


class Receiver:
    """Listens for every waveform at once, and keeps only the sound that it may still need."""

    def __init__(self) -> None:
        detectors = map(_detector, dict.fromkeys(mode.waveform for mode in modes().values()))
        self._searched = {detector: -2 * detector.margin for detector in detectors}
        self._history = max(2 * detector.waveform.period for detector in self._searched)
        self._sound, self._first = np.zeros(2 * self._history, np.float32), -2 * self._history
        self._sightings: list[_Sighting] = []
        self._last: dict[Waveform, int] = {}
        self.foreign_headers = 0

    def feed(self, sound: Floats) -> Iterator[Burst]:
        for first in range(0, len(sound), _CHUNK):
            piece = np.nan_to_num(sound[first : first + _CHUNK], posinf=0, neginf=0).clip(-1e9, 1e9)
            self._sound = np.concatenate([self._sound, piece], dtype=np.float32)
            self._search()
            yield from self._read()
            needed = [*self._searched.values(), *(seen.position for seen in self._sightings)]
            drop = max(0, min(needed) - self._history - self._first)
            self._sound, self._first = self._sound[drop:], self._first + drop

    def finish(self) -> Iterator[Burst]:
        """Whatever the stream's end cut short."""
        yield from self.feed(
            np.zeros(max(detector.span for detector in self._searched), np.float32)
        )
        while self._sightings:
            yield from self.feed(np.zeros(_CHUNK, np.float32))

    @property
    def busy(self) -> bool:
        """Whether a burst is coming in."""
        return any(seen.header for seen in self._sightings)

    def may_repeat(self, burst: Burst) -> bool:
        """Whether a burst that another channel heard may yet come from this one."""
        waveform = burst.header.shape.mode.waveform
        open_places = [
            self._searched[_detector(waveform)],
            *(seen.position for seen in self._sightings if seen.waveform == waveform),
        ]
        return min(open_places) - waveform.prefix < burst.middle

    @property
    def _end(self) -> int:
        return self._first + len(self._sound)

    def _stretch(self, start: int, end: int) -> Floats:
        return self._sound[start - self._first : end - self._first]

    def _search(self) -> None:
        for detector, start in self._searched.items():
            while start + detector.span <= self._end:
                for place in detector.find(self._stretch(start, start + detector.span)):
                    self._sightings.append(_Sighting(detector.waveform, start + place))
                start += detector.step
            self._searched[detector] = start

    def _read(self) -> Iterator[Burst]:
        while ready := [seen for seen in self._sightings if seen.bounds[1] <= self._end]:
            seen = min(ready, key=lambda seen: seen.position)
            waveform = seen.waveform
            equalised = equalise(waveform, self._stretch(*seen.bounds), seen.symbols)
            if seen.header:
                yield Burst(seen.position - waveform.prefix, seen.header, equalised)
            elif header := self._header(seen, equalised):
                seen.header, self._last[waveform] = header, seen.position
                continue
            self._sightings.remove(seen)

    def _header(self, seen: _Sighting, equalised: Equalised) -> Header | None:
        waveform, count = seen.waveform, seen.waveform.header_samples
        if waveform in self._last and abs(seen.position - self._last[waveform]) < waveform.size:
            return None  # the same chirp, seen from two stretches
        try:
            return decode_header(waveform, equalised.values[:count], equalised.variance[:count])
        except ForeignHeaderError:
            self.foreign_headers += 1
            return None
