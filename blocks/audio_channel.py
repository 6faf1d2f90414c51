"""The simulated way from one sound card to another."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field

from streamcodec.channels.audio_path import AudioPath
from streamcodec.channels.band import band_limited
from streamcodec.channels.dropouts import Kind
from streamcodec.channels.room import room_response
from streamcodec.codes.streams import RealSignal, Signal
from streamcodec.phy.waveform import LEVEL, SAMPLE_RATE
from streamcodec.runtime.seeded import Seeded
from streamcodec.support.errors import InputError
from streamcodec.support.settings import SettingError, setting

Seconds = Annotated[float, Field(ge=0, le=10**6)]


class AudioChannel(Seeded):
    """Simulate the way from one sound card to another, for 48 kHz sound at the modem's level.

    In order: clipping, echoes, a band limit, a clock offset, white noise and dropouts.
    """

    snr_db: float | None = setting(
        None, about="with the noise over all 24 kHz", ge=-60, le=200, fixed=True
    )
    rt60: float = setting(0.0, about="seconds for echoes to fall by 60 dB", ge=0, le=5, fixed=True)
    direct_db: float = setting(
        0.0, about="the direct path over the echoes", ge=-60, le=60, fixed=True
    )
    band: tuple[Annotated[float, Field(ge=0)], Annotated[float, Field(le=24_000)]] | None = setting(
        None, about="[low, high] in Hz", fixed=True
    )
    ppm: float = setting(
        0.0, about="how much faster the receiver's clock runs", ge=-5000, le=5000, fixed=True
    )
    clip_db: float | None = setting(
        None, about="clipping level above the RMS", ge=-40, le=40, fixed=True
    )
    dropouts: tuple[tuple[Seconds, Annotated[float, Field(ge=0, le=60)]], ...] = setting(
        (), about="[start, length] pairs in seconds", max_length=1000, fixed=True
    )
    dropout_kind: Kind = setting("zero", about="what a dropout does", fixed=True)

    seeded_by_frame: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.band and self.band[0] >= self.band[1]:
            raise SettingError("band is [low, high], with low below high", ("band",))

    def __enter__(self) -> Self:
        rng, rate = np.random.default_rng(int(self.key)), SAMPLE_RATE
        response = room_response(self.rt60, self.direct_db, rate, rng) if self.rt60 else np.ones(1)
        if self.band:
            response = band_limited(response, *self.band, rate)
        faults = self.snr_db, self.clip_db, self.ppm, self.dropouts, self.dropout_kind
        self._path = AudioPath(rate, LEVEL, response, rng, *faults)
        self._like = Signal(values=np.zeros(0, np.float32), sample_rate=rate)
        return self

    def process(self, signal: RealSignal) -> Iterator[Signal]:
        if signal.values.ndim != 1 or signal.sample_rate not in (None, SAMPLE_RATE):
            raise InputError(f"the simulator takes one channel at {SAMPLE_RATE} samples a second")
        self._like = replace(signal[:0], sample_rate=SAMPLE_RATE, skipped=0)
        return map(self._like.with_values, self._path.feed(signal.values))

    def flush(self) -> Iterator[Signal]:
        return map(self._like.with_values, self._path.finish())
