"""The sound card, through PortAudio."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from streamcodec.codes.streams import RealSignal, Signal
from streamcodec.dsp.rates import RateChanger
from streamcodec.io.devices import (
    BLOCK_FRAMES,
    LEAST_RATE,
    MOST_RATE,
    Direction,
    negotiate,
    portaudio,
    sound_rate,
)
from streamcodec.runtime import Block, LiveSource
from streamcodec.runtime.live import Overruns
from streamcodec.support.arrays import Floats
from streamcodec.support.errors import InputError, StreamcodecError
from streamcodec.support.settings import setting

_SETTLE_SECONDS = 0.5  # of silence around playback: cards swallow its start and cut its end
_QUEUED_SECONDS = 1  # of sound that waits for the card, to cover a busy moment
_SILENT_SECONDS = 5
_POLL_SECONDS = 0.02
_STALL_SECONDS = 8  # with no callback. A wireless card may take a few to wake


class Card(Block):
    device: int | str | None = setting(None, about="an index, or part of a name", fixed=True)
    sample_rate: int | None = setting(
        None,
        about="by default 48000, if the device takes it",
        ge=LEAST_RATE,
        le=MOST_RATE,
        fixed=True,
    )

    def _open(self, direction: Direction, exchange: Callable[[Floats, Any], None]) -> None:
        """The stream starts later, when every block is ready to keep up with it.

        It is driven by callbacks, as WDM-KS has no other way, and a write to a lost card may hang.
        """
        library = portaudio()
        self._format = negotiate(self.device, direction, self.sample_rate)
        self._started_at: float | None = None
        self._over = threading.Event()
        self._control = threading.Lock()  # PortAudio must not be closed under another call
        self._idle_polls = 0

        def callback(values: Floats, count: int, times: Any, status: Any) -> None:
            self._idle_polls = 0
            exchange(values, status)

        kind = library.InputStream if direction == "input" else library.OutputStream
        try:
            self._stream = kind(
                **self._format.stream_settings(), callback=callback, finished_callback=self._end
            )
        except library.PortAudioError as error:
            raise InputError(f"{error}. Is another program using the device?") from None

    def _start(self) -> None:
        library = portaudio()
        try:
            with self._control:
                self._stream.start()
        except library.PortAudioError as error:
            raise StreamcodecError(
                f"the sound card did not start ({error}). Is it unplugged, or in use?"
            ) from None
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        """Some systems tell of a lost card only by calling back no more. Polls are counted, not
        seconds, so that a suspended program does not blame its card."""
        while not self._over.wait(_POLL_SECONDS):
            self._idle_polls += 1
            if self._idle_polls * _POLL_SECONDS > _STALL_SECONDS:
                self._end()

    def _end(self) -> None:
        self._over.set()

    def _close(self) -> None:
        self._end()
        with self._control:
            self._stream.close()


@dataclass(frozen=True)
class Recording(Overruns):
    started_at: float | None  # of the first sample, on the monotonic clock


class SoundCardSource(Card, LiveSource):
    """Record. If samples are lost, it says so and counts it."""

    backlog: int = setting(
        2048, about="batches kept while the graph is busy", ge=1, le=65536, fixed=True
    )
    seconds: float | None = setting(None, about="how long; endless if not given", gt=0, fixed=True)
    all_channels: bool = setting(
        False, about="give (samples, channels), not just the first", fixed=True
    )

    def __enter__(self) -> Self:
        self._open("input", self._recorded)
        return super().__enter__()

    def __exit__(self, *failure: Any) -> None:
        self._close()
        super().__exit__(*failure)

    def _end(self) -> None:
        super()._end()
        self.end_stream()

    def _recorded(self, values: Floats, status: Any) -> None:
        rate = self._format.samplerate
        self._started_at = self._started_at or time.monotonic() - len(values) / rate
        self.overruns += bool(status.input_overflow or status.input_underflow)
        self.offer(
            Signal(values=(values if self.all_channels else values[:, 0]).copy(), sample_rate=rate)
        )

    def process(self) -> Iterator[Signal]:
        self._start()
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
        self._open("output", self._play)
        self._rates = RateChanger(self._format.samplerate)
        # Whole blocks, each with the number of its samples that are not padding.
        self._blocks: deque[tuple[Floats, int]] = deque()
        self._rest = np.zeros(0, np.float32)
        self._played = self._underruns = self._reported = 0
        self._begun = self._dry = False
        return self

    def __exit__(self, *failure: Any) -> None:
        self._close()

    def process(self, signal: RealSignal) -> None:
        if signal.values.ndim != 1:
            raise InputError("the sound card sink takes one channel")
        sound = self._rates.convert(signal.values, sound_rate(signal.sample_rate))
        if not self._begun:
            self._begun = True
            self._settle()
            self._start()
        self._queue(sound)

    def flush(self) -> None:
        if not self._begun:
            return
        self._queue(self._rates.finish())
        self._blocks.append(
            (np.pad(self._rest, (0, BLOCK_FRAMES - len(self._rest))), len(self._rest))
        )
        self._settle()
        if self._wait_until_queued(0):
            with self._control:
                self._stream.stop()  # plays what the card still holds, which closing would drop

    def _settle(self) -> None:
        count = round(_SETTLE_SECONDS * self._format.samplerate / BLOCK_FRAMES)
        self._blocks.extend([(np.zeros(BLOCK_FRAMES, np.float32), 0)] * count)

    def _queue(self, sound: Floats) -> None:
        sound = np.concatenate([self._rest, sound.clip(-1, 1)])
        whole, self._rest = np.split(sound, [len(sound) - len(sound) % BLOCK_FRAMES])
        for block in whole.reshape(-1, BLOCK_FRAMES):
            if not self._wait_until_queued(_QUEUED_SECONDS):
                return
            self._blocks.append((block, BLOCK_FRAMES))

    def _wait_until_queued(self, seconds: float) -> bool:
        """Until no more than that is left. Returns False if the graph is stopped first."""
        while not self.place.stopping.is_set():
            if self._underruns > self._reported:
                self._reported = self._underruns
                logging.getLogger("streamcodec").warning("%s: underrun", self.place.name)
            if self._over.is_set():
                raise StreamcodecError("the sound card stopped playing. Was it unplugged?")
            if len(self._blocks) * BLOCK_FRAMES <= seconds * self._format.samplerate:
                return True
            self.place.stopping.wait(_POLL_SECONDS)
        return False

    def _play(self, output: Floats, status: Any) -> None:
        if not self._blocks:
            output.fill(0)
            self._dry = True
            return
        block, count = self._blocks.popleft()
        output[:] = block[:, None]
        if count:  # a gap matters only between two stretches of sound
            self._underruns += bool(self._played and (self._dry or status.output_underflow))
            self._started_at = self._started_at or time.monotonic()
            self._played += count
        self._dry = False

    def result(self) -> Playback:
        return Playback(self._played / self._format.samplerate, self._underruns, self._started_at)
