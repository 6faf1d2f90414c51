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
CHUNK = 2**15  # samples at a time, which bounds the sound that is kept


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
        """Whether this is the same burst, as another channel has it."""
        return self.header == earlier.header and self.position < earlier.middle

    def frames(self) -> tuple[Floats, Floats]:
        """The samples of its frames, and their variances."""
        shape, count = self.header.shape, self.header.frames
        first = shape.mode.waveform.header_samples
        body = slice(first, first + count * shape.code.frame_samples)
        values, variance = self.equalised.values[body], self.equalised.variance[body]
        return values.reshape(count, -1), variance.reshape(count, -1)


@dataclass
class _Detection:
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
    """Searches for every waveform at once, and keeps only the sound that it may still need."""

    def __init__(self) -> None:
        detectors = map(_detector, dict.fromkeys(mode.waveform for mode in modes().values()))
        self._searched = {detector: -2 * detector.margin for detector in detectors}
        self._history = max(2 * detector.waveform.period for detector in self._searched)
        self._sound, self._first = np.zeros(2 * self._history, np.float32), -2 * self._history
        self._detections: list[_Detection] = []
        self._last: dict[Waveform, int] = {}
        self.foreign_headers = 0

    def feed(self, sound: Floats) -> Iterator[Burst]:
        for first in range(0, len(sound), CHUNK):
            piece = np.nan_to_num(sound[first : first + CHUNK], posinf=0, neginf=0).clip(-1e9, 1e9)
            self._sound = np.concatenate([self._sound, piece], dtype=np.float32)
            self._search()
            yield from self._read()
            needed = [*self._searched.values(), *(found.position for found in self._detections)]
            drop = max(0, min(needed) - self._history - self._first)
            self._sound, self._first = self._sound[drop:], self._first + drop

    def finish(self) -> Iterator[Burst]:
        """Whatever the stream's end cut short."""
        span = max(detector.span for detector in self._searched)
        yield from self.feed(np.zeros(span, np.float32))
        while self._detections:
            yield from self.feed(np.zeros(CHUNK, np.float32))

    @property
    def busy(self) -> bool:
        """Whether a burst is coming in."""
        return any(found.header for found in self._detections)

    def may_repeat(self, burst: Burst) -> bool:
        """Whether a burst that another channel has given may yet come from this one."""
        waveform = burst.header.shape.mode.waveform
        pending = [found.position for found in self._detections if found.waveform == waveform]
        return min([self._searched[_detector(waveform)], *pending]) - waveform.prefix < burst.middle

    @property
    def _end(self) -> int:
        return self._first + len(self._sound)

    def _stretch(self, start: int, end: int) -> Floats:
        return self._sound[start - self._first : end - self._first]

    def _search(self) -> None:
        for detector, start in self._searched.items():
            while start + detector.span <= self._end:
                for place in detector.find(self._stretch(start, start + detector.span)):
                    self._detections.append(_Detection(detector.waveform, start + place))
                start += detector.step
            self._searched[detector] = start

    def _read(self) -> Iterator[Burst]:
        while ready := [found for found in self._detections if found.bounds[1] <= self._end]:
            found = min(ready, key=lambda found: found.position)
            waveform = found.waveform
            equalised = equalise(waveform, self._stretch(*found.bounds), found.symbols)
            if found.header:
                yield Burst(found.position - waveform.prefix, found.header, equalised)
            elif header := self._header(found, equalised):
                found.header, self._last[waveform] = header, found.position
                continue
            self._detections.remove(found)

    def _header(self, found: _Detection, equalised: Equalised) -> Header | None:
        waveform, count = found.waveform, found.waveform.header_samples
        if waveform in self._last and abs(found.position - self._last[waveform]) < waveform.size:
            return None  # the same chirp, in two stretches
        try:
            return decode_header(waveform, equalised.values[:count], equalised.variance[:count])
        except ForeignHeaderError:
            self.foreign_headers += 1
            return None
