"""The sound card, through PortAudio."""

import logging
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from streamcodec.arrays import Floats
from streamcodec.errors import InputError, StreamcodecError
from streamcodec.modem.devices import (
    BLOCK_FRAMES,
    LEAST_RATE,
    MOST_RATE,
    Direction,
    negotiate,
    portaudio,
)
from streamcodec.modem.waveform import SAMPLE_RATE
from streamcodec.runtime import Block, LiveSource
from streamcodec.runtime.live import Overruns
from streamcodec.settings import setting
from streamcodec.streams import Signal

_SETTLE_SECONDS = 0.5  # of silence around playback: cards swallow its start and cut its end
_SILENT_SECONDS = 5


class Card(Block):
    device: int | str | None = setting(None, about="an index, or part of a name")
    sample_rate: int | None = setting(
        None, about="by default 48000, if the device takes it", ge=LEAST_RATE, le=MOST_RATE
    )

    def _open(self, direction: Direction, **callbacks: Any) -> None:
        """The stream starts later, when every block is ready to keep up with it."""
        library = portaudio()
        self._format = negotiate(self.device, direction, self.sample_rate)
        self._started_at: float | None = None
        kind = library.InputStream if direction == "input" else library.OutputStream
        try:
            self._stream = kind(**self._format.stream_settings(), **callbacks)
        except library.PortAudioError as error:
            raise InputError(f"{error}. Is another program using the device?") from None


@dataclass(frozen=True)
class Recording(Overruns):
    started_at: float | None  # of the first sample, on the monotonic clock


class SoundCardSource(Card, LiveSource):
    """Record. If samples are lost, it says so and counts it."""

    backlog: int = setting(2048, about="batches kept while the graph is busy", ge=1, le=65536)
    seconds: float | None = setting(None, about="how long; endless if not given", gt=0)
    all_channels: bool = setting(False, about="give (samples, channels), not just the first")

    def __enter__(self) -> Self:
        self._open("input", callback=self._recorded, finished_callback=self.end_stream)
        return super().__enter__()

    def __exit__(self, *failure: Any) -> None:
        self._stream.close()
        super().__exit__(*failure)

    def _recorded(self, values: Floats, count: int, _: Any, status: Any) -> None:
        rate = self._format.samplerate
        self._started_at = self._started_at or time.monotonic() - count / rate
        self.overruns += bool(status.input_overflow or status.input_underflow)
        self.offer(
            Signal(values=(values if self.all_channels else values[:, 0]).copy(), sample_rate=rate)
        )

    def process(self) -> Iterator[Signal]:
        self._stream.start()
        seconds, silent = 0.0, True
        for signal in self.offered():
            yield signal
            seconds += len(signal) / self._format.samplerate
            silent = silent and not signal.values.any()
            if silent and seconds > _SILENT_SECONDS:
                silent = False
                logging.getLogger("streamcodec").warning(
                    "The input is all zeros so far. Is the microphone muted, or is this program "
                    "not allowed to use it?"
                )
            if self.seconds and seconds >= self.seconds:
                return
        if not self.place.stopping.is_set():
            raise StreamcodecError("the sound card stopped recording. Was it unplugged?")

    def result(self) -> Recording:
        return Recording(self.overruns, self._started_at)


@dataclass(frozen=True)
class Playback:
    seconds: float
    underruns: int  # times that the card ran dry, and played silence
    started_at: float | None  # when the first sample was handed over, on the monotonic clock

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s played, {self.underruns} underruns"


class SoundCardSink(Card):
    """Play one channel of sound on both of the card's."""

    waits: ClassVar[bool] = True

    def __enter__(self) -> Self:
        from streamcodec.modem.rates import RateChanger

        self._open("output")
        self._rates = RateChanger(self._format.samplerate)
        self._played = self._underruns = 0
        self._writing = threading.Lock()
        return self

    def __exit__(self, *failure: Any) -> None:
        with self._writing:  # PortAudio must not be closed under a write
            self._stream.close()

    def process(self, signal: Signal) -> None:
        if signal.values.ndim != 1:
            raise InputError("the sound card sink takes one channel")
        sound = self._rates.convert(signal.values, signal.sample_rate or SAMPLE_RATE)
        if self._started_at is None:
            self._stream.start()
            self._settle()
            self._started_at = time.monotonic()
        for first in range(0, len(sound), BLOCK_FRAMES):
            piece = sound[first : first + BLOCK_FRAMES]
            if self._write(piece):
                self._underruns += 1
                logging.getLogger("streamcodec").warning("%s: underrun", self.place.name)
            self._played += len(piece) * (not self.place.stopping.is_set())

    def flush(self) -> None:
        if self._started_at is not None:
            self._write(self._rates.finish())
            self._settle()

    def _settle(self) -> None:
        for _ in range(round(_SETTLE_SECONDS * self._format.samplerate / BLOCK_FRAMES)):
            self._write(np.zeros(BLOCK_FRAMES, np.float32))

    def _write(self, sound: Floats) -> bool:
        """Returns whether the card had run dry."""
        with self._writing:
            if self.place.stopping.is_set():
                return False
            return bool(
                self._stream.write(sound.clip(-1, 1)[:, None].repeat(self._format.channels, 1))
            )

    def result(self) -> Playback:
        return Playback(self._played / self._format.samplerate, self._underruns, self._started_at)
