"""Running in real time."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from streamcodec.codes.streams import Samples, Signal
from streamcodec.runtime.pacing import TICK_SECONDS, Pace, Pacer
from streamcodec.support.settings import setting

from .flow import Waveform

_LEAD_SECONDS = 0.015  # for the blocks before to make a batch, or a tenth of a long frame's time


class Throttle(Pacer):
    """Let samples through in real time, as a receiver would get them.

    The blocks before it work just in time, so a change to their settings shows soon after it.
    """

    sample_rate: float | None = setting(
        None, about="by default the signal's own, or 48000", ge=1e-3
    )

    declares_power: ClassVar[bool] = True

    def __enter__(self) -> Self:
        self._held: Samples | Signal | None = None
        self._ends_at: float | None = None  # the stream's time after the piece that is next out
        self._piece_seconds, self._samples = 0.0, 0
        self._own_rate: float | None = None
        return self

    @property
    def _rate(self) -> float:
        return self.sample_rate or self._own_rate or 48_000

    def pace(self) -> Pace:
        # The next piece is due at its own end, and is taken to be as long as the last.
        lead = max(_LEAD_SECONDS, self._piece_seconds / 10)
        due = None if self._ends_at is None else self._ends_at + self._piece_seconds - lead
        return Pace(self._samples, self._rate, due)

    def ready_for_input(self) -> bool:
        return not self._held

    def process(self, signal: Waveform) -> Waveform | None:
        self._held, self._own_rate = signal, getattr(signal, "sample_rate", None)
        self._schedule(signal)
        return None

    def flush(self) -> Samples | Signal | None:
        """What a stop finds here goes on at once."""
        return self._held and self._stamped(self._held)

    def _row_samples(self, signal: Samples | Signal) -> int:
        return 1 if isinstance(signal, Signal) else signal.values.shape[1]

    def _schedule(self, signal: Samples | Signal) -> None:
        row_seconds = self._row_samples(signal) / self._rate
        rows = min(len(signal), max(1, int(2 * TICK_SECONDS / row_seconds)))
        now, self._piece_seconds = self.place.now(), rows * row_seconds
        self._ends_at = (now if self._ends_at is None else self._ends_at) + self._piece_seconds
        self._samples += rows * self._row_samples(signal)
        self.place.after(self._ends_at - now, lambda: self._release(signal, rows))

    def _release(self, signal: Samples | Signal, rows: int) -> Samples | Signal:
        piece, self._held = self._stamped(signal[:rows]), signal[rows:]
        if self._held:
            self._schedule(self._held)
        return piece

    def _stamped(self, piece: Samples | Signal) -> Samples | Signal:
        if isinstance(piece, Signal):
            return piece
        row_seconds = self._row_samples(piece) / self._rate
        ends = (self._ends_at or 0) - row_seconds * np.arange(len(piece))[::-1, None]
        return replace(piece, due=ends - [row_seconds, 0])
