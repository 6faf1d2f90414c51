"""Running in real time, and measuring how well that goes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from streamcodec.errors import InputError
from streamcodec.runtime import Block
from streamcodec.runtime.stopwatch import run_time
from streamcodec.settings import setting
from streamcodec.streams import Payloads, Signal

from .flow import Waveform

_TICK_SECONDS = 0.02
_LEAST_WAIT_SECONDS = 1e-4  # so as not to spin while the clock stands still


class Throttle(Block):
    """Let samples through in real time, as a receiver would get them.

    It holds them back while kernels are compiled or loaded.
    """

    sample_rate: float = setting(48000.0, about="samples a second", ge=1e-3)

    waits: ClassVar[bool] = True

    def __enter__(self) -> Self:
        self._due: float | None = None
        return self

    def process(self, signal: Waveform) -> Iterator[Waveform]:
        row_samples = 1 if isinstance(signal, Signal) else signal.values.shape[1]
        row_seconds = row_samples / self.sample_rate
        rows = max(1, int(_TICK_SECONDS / row_seconds))
        for first in range(0, len(signal), rows):
            piece = signal[first : first + rows]
            self._due = (self._due or run_time()) + len(piece) * row_seconds
            while (early := self._due - run_time()) > 0:
                if self.place.stopping.wait(max(early, _LEAST_WAIT_SECONDS)):
                    break
            if isinstance(piece, Signal):
                yield piece
            else:
                ends = self._due - row_seconds * np.arange(len(piece))[::-1, None]
                yield replace(piece, due=ends - [row_seconds, 0])


@dataclass(frozen=True)
class Timeliness:
    frames: int
    frame_seconds: float  # to receive one frame
    delay_seconds: float  # from a frame's last sample to its payload: the worst so far
    headroom: float  # the share of the time that was left over

    def __str__(self) -> str:
        if self.frames < 2:
            return "too few frames to time"
        return (
            f"{self.frames} frames of {self.frame_seconds:.3g} s, each out within "
            f"{self.delay_seconds:.3g} s of its end; headroom {self.headroom:.0%}"
        )


class DelaySink(Block):
    """Measure how long after a throttle each frame comes out, and what time is left over."""

    def __enter__(self) -> Self:
        self._frames = self._timed = self._batches = 0
        self._period = self._worst = self._total = 0.0
        return self

    def process(self, payloads: Payloads) -> None:
        if payloads.due is None:
            raise InputError("these frames have not been through a throttle")
        delays = run_time() - payloads.due[:, 1]
        self._period = float(payloads.due[0, 1] - payloads.due[0, 0])
        self._batches += 1
        if self._batches == 2:  # the first may have waited for a block to set itself up
            self._timed, self._worst, self._total = 0, 0.0, 0.0
        self._frames, self._timed = self._frames + len(payloads), self._timed + len(payloads)
        # Work on a batch starts when its last frame is in.
        self._worst, self._total = delays.max(initial=self._worst), self._total + delays[-1]

    def result(self) -> Timeliness:
        busy = self._total / (self._timed * self._period or 1)
        return Timeliness(self._frames, self._period, float(self._worst), float(1 - busy))
