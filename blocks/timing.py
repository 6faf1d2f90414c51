"""Measuring how well a graph keeps up with real time."""

from dataclasses import dataclass
from typing import Self

from streamcodec.codes.streams import Payloads
from streamcodec.runtime import Block
from streamcodec.support.errors import InputError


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
        delays = self.place.now() - payloads.due[:, 1]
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
