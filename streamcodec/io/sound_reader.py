"""Reading the sound of a recording, from a file or a pipe, through FFmpeg's libraries."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from io import FileIO
from itertools import groupby
from typing import Any

import av

from ..support.arrays import Floats
from ..support.errors import InputError
from .sound_lengths import LAYOUTS, pieces, take, to_real_end

# Only containers that hold their own sound. Playlists and the like name other files and addresses.
_STATING_DURATION = "au", "caf", "flac", "matroska", "mov", "nistsphere", "ogg", "wv"
_OTHERS = (
    *("aac", "aiff", "amr", "asf", "avi", "avr", "epaf", "flv", "iff", "ircam", "mp3", "mpeg"),
    *("mpegts", "pvf", "sds", "voc", "w64", "wav", "wve"),
)
_SEALED = {"format_whitelist": ",".join(_STATING_DURATION + _OTHERS), "protocol_whitelist": "none"}
# Before version 19, a tag that is not UTF-8 was an error. Older Macs can have no later one.
_LENIENT: Any = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
# FFmpeg would otherwise spend 14 ms looking for another codec hidden in a WAV file's samples.
_PLAIN_SAMPLES = {"ignore_length": "1", "max_probe_packets": "1"}
_MP4_OPENINGS = b"ftyp", b"mdat", b"moov", b"free", b"wide"
_BATCH_SAMPLES = 2**15
_SLACK_SECONDS = 0.3  # a lossy codec's padding, which a stated duration may include
_MOST_FAILURES = 1000  # packets in a row, after which the rest is taken to be lost


class _Stream:
    """For FFmpeg to read from start to end."""

    def __init__(self, source: Iterator[bytes]) -> None:
        self._source, self._held = source, b""

    def read(self, size: int) -> bytes:
        held = self._held or next(self._source, b"")
        self._held = held[size:]
        return held[:size]


class _File:
    """For FFmpeg to seek in. It has no name, so that only its content decides the format."""

    def __init__(self, file: Any, start: int) -> None:
        self._file, self._start, self.read = file, start, file.read
        file.seek(start)

    def seek(self, offset: int, whence: int) -> int:
        with suppress(OSError, OverflowError):  # a damaged index may point anywhere
            self._file.seek(offset + self._start * (whence == 0), whence)
            return self.tell()
        return -1

    def tell(self) -> int:
        return int(self._file.tell()) - self._start


class Recording:
    def __init__(self, file: FileIO, name: str) -> None:
        self._file, self._name = file, name
        self._head = b""  # read to tell the format, and not yet passed on
        self.damage: str | None = None
        self.lossy_codec: str | None = None

    def batches(self) -> Iterator[tuple[Floats, int]]:
        """All that can be read, as (samples, channels) and their rate."""
        with ExitStack() as cleanup:
            source, options = self._source(cleanup)
            try:
                container = av.open(source, "r", options=_SEALED | options, **_LENIENT)
            except (av.FFmpegError, EOFError):
                raise InputError(
                    f"{self._name} is not a sound file that we can read, or is damaged or cut short"
                ) from None
            cleanup.enter_context(container)
            if not container.streams.audio:
                raise InputError(f"{self._name} has no sound track")
            track, seconds = container.streams.audio[0], 0.0
            if track.codec_context is None:
                raise InputError(f"{self._name} has its sound in a codec that we cannot read")
            for frame in _as_floats(self._frames(container, track)):
                seconds += frame.samples / frame.sample_rate
                yield frame.to_ndarray().reshape(frame.samples, -1), frame.sample_rate
            if seconds + _SLACK_SECONDS < (stated := _stated_seconds(container, track)):
                self.damage = f"only {seconds:.1f} s of its {stated:.1f} s can be read"

    def _read(self, size: int) -> bytes:
        head, self._head = self._head[:size], self._head[size:]
        return head or self._file.read(size)

    def _source(self, cleanup: ExitStack) -> tuple[Any, dict[str, str]]:
        start = self._file.tell() if self._file.seekable() else None
        head = self._head = take(self._file.read, 8)
        if not head:
            raise InputError(f"{self._name} is empty")
        layout, self._big_endian_wav = LAYOUTS.get(head[:4]), head.startswith(b"RIFX")
        if start is not None and head.startswith(b"FORM"):
            # A finished AIFF may have its format after its sound.
            if start + 8 + int.from_bytes(head[4:]) == self._file.seek(0, 2):
                layout = None
            self._file.seek(start + len(head))
        if layout:
            return _Stream(to_real_end(layout, self._read, self._cut)), _PLAIN_SAMPLES
        if start is not None:
            return _File(self._file, start), {}
        if head[4:] in _MP4_OPENINGS or head.startswith(b"caff"):  # their index may come last
            spool = cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            spool.writelines(pieces(self._read))
            return _File(spool, 0), {}
        return _Stream(pieces(self._read)), {}

    def _cut(self) -> None:
        self.damage = "it is shorter than its header says"

    def _frames(self, container: Any, track: Any) -> Iterator[av.AudioFrame]:
        """Goes on after damage, as later bursts may make up for it."""
        decoder = stated = track.codec_context
        if self._big_endian_wav and decoder.name.endswith("le"):  # which FFmpeg overlooks
            decoder = av.CodecContext.create(decoder.name.removesuffix("le") + "be", "r")
            decoder.sample_rate, decoder.layout = stated.sample_rate, stated.layout
        if decoder.codec.lossy and not decoder.codec.lossless:
            self.lossy_codec = decoder.codec.long_name
        else:
            decoder.options = {"err_detect": "crccheck+explode"}
        failures, seconds, next_pts = 0, 0.0, None
        while failures < _MOST_FAILURES:
            try:
                for packet in container.demux(track):
                    # FLAC's parser drops what is damaged with no word, but frames are numbered.
                    if container.format.name == "flac" and packet.pts is not None:
                        if next_pts is not None and packet.pts > next_pts:
                            self._undecodable(seconds)
                        next_pts = packet.pts + packet.duration
                    for frame in decoder.decode(packet):
                        failures, seconds = 0, seconds + frame.samples / frame.sample_rate
                        yield frame
                return
            except av.FFmpegError:
                failures += 1
                self._undecodable(seconds)

    def _undecodable(self, seconds: float) -> None:
        self.damage = self.damage or f"it cannot be decoded at {seconds:.1f} s"


def _as_floats(frames: Iterator[av.AudioFrame]) -> Iterator[Any]:
    """In batches, at the first frame's rate and channels, which joined files may change."""
    first = None
    for _, run in groupby(frames, lambda f: (f.format.name, f.layout.name, f.sample_rate)):
        converter = None
        for frame in run:
            first = first or frame
            converter = converter or av.AudioResampler(
                "flt", first.layout, first.sample_rate, _BATCH_SAMPLES
            )
            frame.pts = None
            yield from converter.resample(frame)
        yield from converter.resample(None) if converter else ()


def _stated_seconds(container: Any, track: Any) -> float:
    """Zero if the recording does not say, or if FFmpeg only guesses."""
    if container.format.name.split(",")[0] not in _STATING_DURATION:
        return 0
    if track.duration:
        return float(track.duration * track.time_base)
    return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0
