"""Sound files."""

import logging
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from streamcodec.codes.streams import RealSignal, Signal
from streamcodec.io.names import PIPE
from streamcodec.phy.waveform import SAMPLE_RATE
from streamcodec.support.errors import InputError, StreamcodecError
from streamcodec.support.settings import SettingError, setting

from .file_bases import Reader, StreamWriter

_MOST_WAV_SAMPLES = 2**31 - 100  # a WAV file states its size in 32 bits


@dataclass(frozen=True)
class Played:
    seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s of sound"


@dataclass(frozen=True)
class Flaws:
    damage: str | None
    lossy_codec: str | None

    def __str__(self) -> str:
        return self.damage or f"compressed as {self.lossy_codec}"


class SoundFileSource(Reader):
    """Sound from a file or pipe: WAV, FLAC, MP3, a voice memo, a video's sound track and more."""

    all_channels: bool = setting(
        False, about="give (samples, channels), not just the first", fixed=True
    )

    def __enter__(self) -> Self:
        from streamcodec.io.sound_reader import Recording

        super().__enter__()
        self._name = "standard input" if self.path == PIPE else str(self.path)
        self._recording = Recording(self._file, self._name)
        return self

    def process(self) -> Iterator[Signal]:
        for values, rate in self._recording.batches():
            yield Signal(values=values if self.all_channels else values[:, 0], sample_rate=rate)
        if damage := self._recording.damage:
            logging.getLogger("streamcodec").warning(
                "%s is damaged or cut short: %s", self._name, damage
            )

    def result(self) -> Flaws | None:
        flaws = self._recording.damage, self._recording.lossy_codec
        return Flaws(*flaws) if any(flaws) else None


class SoundFileSink(StreamWriter):
    """Write sound with 16 bits a sample: FLAC if the name ends in .flac, and otherwise WAV."""

    def __post_init__(self) -> None:
        if self.path.suffix.lower() in (".mp3", ".ogg", ".opus", ".m4a", ".aac"):
            raise SettingError(
                "lossy formats would damage the signal: use .wav or .flac", ("path",)
            )

    def __enter__(self) -> Self:
        self._sound: Any = None
        self._seconds = 0.0
        super().__enter__()
        # The header is completed last, which a pipe does not allow.
        self._spool = None if self._output.can_skip else tempfile.TemporaryFile()
        return self

    def __exit__(self, *failure: Any) -> None:
        for opened in self._sound, self._spool:
            if opened is not None:
                opened.close()
        super().__exit__(*failure)

    def process(self, signal: RealSignal) -> None:
        import soundfile

        if self._sound is None:
            self._sound = soundfile.SoundFile(
                (self._spool or self._output.file).fileno(),
                "w",
                round(signal.sample_rate or SAMPLE_RATE),
                1 if signal.values.ndim == 1 else signal.values.shape[1],
                "PCM_16",
                format="FLAC" if self.path.suffix.lower() == ".flac" else "WAV",
                closefd=False,
            )
        sound = self._sound
        if (
            sound.format == "WAV"
            and (sound.frames + len(signal)) * sound.channels > _MOST_WAV_SAMPLES
        ):
            raise InputError("a WAV file holds at most 4 GiB: use .flac")
        try:
            sound.write(signal.values.clip(-1, 1))
        except (soundfile.LibsndfileError, AssertionError) as error:
            raise StreamcodecError(f"{self.path}: cannot write; is the disk full?") from error
        self._seconds += len(signal) / sound.samplerate

    def flush(self) -> None:
        if self._sound is None:
            self.process(Signal(values=np.zeros(0, np.float32)))
        self._sound.close()
        if self._spool:
            self._spool.seek(0)
            while data := self._spool.read(2**20):
                self._output.write(data)
        self._commit()

    def result(self) -> Played:
        return Played(self._seconds)
