"""Samples in files: raw ones, and SigMF."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from streamcodec.codes.sparc.code import Code
from streamcodec.codes.streams import Samples, Signal
from streamcodec.dsp.samples import Wave
from streamcodec.io.byteio import NotReplacedError, drafted
from streamcodec.io.raw import FileItem, RawFormat, item_type_of
from streamcodec.io.sigmf_meta import (
    Recording,
    is_archive,
    meta_text,
    parse_meta,
    read_meta,
    sigmf_paths,
)
from streamcodec.support.arrays import real_rows
from streamcodec.support.errors import DataLostError, InputError
from streamcodec.support.extras import require
from streamcodec.support.settings import setting

from .file_bases import Reader, StreamWriter, Written

_BY_NAME = "auto goes by the name's ending, or else is float"
_TOLERANT = "if the file proves damaged, only warn, as when a decoder follows"


def values_of(stream: Samples | Signal) -> Wave:
    return stream.values if isinstance(stream, Signal) else real_rows(stream.values, "samples")


class SampleReader(Reader):
    tolerant: bool
    sample_rate: float | None = setting(
        None, about="items a second, in place of any that the file states", gt=0, fixed=True
    )

    def _signals(self, recording: Recording, read: Callable[[int], bytes]) -> Iterator[Signal]:
        rest, size, digest = b"", recording.format.item_bytes, hashlib.sha512()
        while data := read(2**20):
            if recording.sha512:
                digest.update(data)
            data = rest + data
            rest = data[len(data) - len(data) % size :]
            values, rate = recording.format.read(data), self.sample_rate or recording.sample_rate
            yield Signal(values=values, sample_rate=rate, code=recording.code)
        if recording.sha512 not in (None, digest.hexdigest()):
            self._damaged("fails its hash, core:sha512: the samples were changed or cut short")
        if rest:
            self._damaged(
                f"ends inside an item of {size} bytes: it is cut short, or of another type"
            )

    def _damaged(self, sign: str) -> None:
        if not self.tolerant:
            raise DataLostError(f"{self.path} {sign}. To use it anyway, set `tolerant: true`.")
        logging.getLogger("streamcodec").warning("%s %s.", self.path, sign)


class RawSource(SampleReader):
    """A real or complex signal from a file of raw samples. An integer's full scale is 1."""

    tolerant: bool = setting(True, about=_TOLERANT, fixed=True)
    item: FileItem = setting("auto", about=_BY_NAME, fixed=True)

    def __enter__(self) -> Self:
        item = item_type_of(self.path) if self.item == "auto" else self.item
        self._format = RawFormat(item or "float")
        return super().__enter__()

    def process(self) -> Iterator[Signal]:
        return self._signals(Recording(self._format, None, None), self._file.read)


class SigmfSource(SampleReader):
    """A real or complex signal from a SigMF recording, with the code that it names, if any.

    Its hash is checked when its end is reached.
    """

    path: Path = setting(about="the .sigmf-meta file, or a .sigmf archive")
    tolerant: bool = setting(False, about=_TOLERANT, fixed=True)

    def __enter__(self) -> Self:
        if not is_archive(self.path):
            self._recording = read_meta(self._paths()[0])
        super().__enter__()
        try:
            self._read = self._open_archive() if is_archive(self.path) else self._file.read
        except BaseException:
            self.__exit__()
            raise
        return self

    def _open_archive(self) -> Callable[[int], bytes]:
        from streamcodec.io.sigmf_archive import Archive

        archive = Archive(self._file, self.path)
        self._recording = parse_meta(archive.read_meta, self.path, archive.data_name)
        return archive.read_data

    def _paths(self) -> tuple[Path, ...]:
        return (self.path,) if is_archive(self.path) else sigmf_paths(self.path)

    def process(self) -> Iterator[Signal]:
        return self._signals(self._recording, self._read)


@dataclass(frozen=True)
class WrittenIntegers(Written):
    clipped: int  # real and imaginary parts

    def __str__(self) -> str:
        return super().__str__() + (f", {self.clipped} values clipped" if self.clipped else "")


class RawSink(StreamWriter):
    """Write raw samples. Real ones go two to a complex item, and a complex one makes two floats.

    An integer's full scale is 1 for a signal, and frames are scaled to fit. Clipping is reported.
    """

    item: FileItem = setting("auto", about=_BY_NAME, fixed=True)

    def __enter__(self) -> Self:
        self._item = item_type_of(self._paths()[-1]) if self.item == "auto" else self.item
        self._format, self._written, self._gain = RawFormat(self._item or "float"), 0, 0.0
        self._has_clipped = False
        return super().__enter__()

    def process(self, signal: Samples | Signal) -> None:
        values = values_of(signal)
        if not self._item and np.iscomplexobj(values):
            self._item = "float"
            self._warn("gets each complex sample as two floats, times √2. Set `item: complex`")
        if self._format.full_scale and isinstance(signal, Samples):
            self._gain = self._gain or self._format.frames_gain(_total_power(signal[:1]))
            values = self._gain * values
        self._write(self._format.write(values))

    def flush(self) -> None:
        self._write(self._format.finish())
        self._commit()

    def _warn(self, problem: str) -> None:
        logging.getLogger("streamcodec").warning("%s %s.", self.path, problem)

    def _write(self, data: memoryview) -> None:
        self._output.write(data)
        self._written += len(data)
        if self._format.clipped and not self._has_clipped:
            self._has_clipped = True
            self._warn("clips, as some samples lie beyond its full scale")

    def result(self) -> Written:
        if self._format.full_scale:
            return WrittenIntegers(self._written, self._format.clipped)
        return Written(self._written)


def _total_power(frame: Samples) -> float:
    """Of signal and noise, as declared. An erased sample's variance is infinite, and it is zero."""
    noise = 0.0 if frame.noise_variance is None else frame.noise_variance
    return float(np.mean(frame.power + np.nan_to_num(noise, posinf=0)))


class SigmfSink(RawSink):
    """Write a SigMF recording. It names the code, so that `decode` needs no profile."""

    path: Path = setting(about="the .sigmf-meta file")
    item: FileItem = setting("auto", about="auto is float or complex, as the signal is", fixed=True)
    sample_rate: float | None = setting(
        None, about="items a second, to note down", ge=1, le=1e12, fixed=True
    )

    def __enter__(self) -> Self:
        require("sigmf")
        self._hash = hashlib.sha512()
        self._code: Code | None = None
        self._rate = self.sample_rate
        return super().__enter__()

    def _paths(self) -> tuple[Path, ...]:
        return sigmf_paths(self.path)

    def process(self, signal: Samples | Signal) -> None:
        if self._code not in (None, signal.code):
            raise InputError("a recording holds frames of one code, and these are of another")
        self._code = signal.code if isinstance(signal.code, Code) else None
        is_complex = np.iscomplexobj(signal.values)
        if not self._item:
            self._item = "complex" if is_complex else "float"
            self._format = RawFormat(self._item)
        if not self._rate and isinstance(signal, Signal) and signal.sample_rate:
            self._rate = signal.sample_rate * (1 + is_complex) / (1 + self._format.is_complex)
        super().process(signal)

    def _commit(self) -> bool:
        text = meta_text(self._format.datatype, self._hash.hexdigest(), self._rate, self._code)
        # Both are written before either is renamed, so a full disk cannot part an old pair.
        with drafted(self._paths()[0], text.encode()) as meta:
            try:
                committed = super()._commit()
            except NotReplacedError as error:
                raise NotReplacedError(f"{error}, and its metadata in {meta.keep_new()}") from None
            if committed:
                meta.commit()
        return committed

    def _write(self, data: memoryview) -> None:
        self._hash.update(data)
        super()._write(data)
