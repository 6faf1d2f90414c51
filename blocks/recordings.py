"""Samples in files: GNU Radio's raw ones, and SigMF."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, Self

from streamcodec.codes.sparc.code import Code
from streamcodec.codes.streams import Samples, Signal
from streamcodec.io.byteio import NotReplacedError, drafted
from streamcodec.io.raw import ItemType, RawFormat, item_type_of
from streamcodec.io.sigmf_meta import (
    Recording,
    is_archive,
    meta_text,
    parse_meta,
    read_meta,
    sigmf_paths,
)
from streamcodec.support.errors import DataLostError, InputError
from streamcodec.support.extras import require
from streamcodec.support.settings import setting

from .file_bases import Reader, StreamWriter, Written

_BY_NAME = "auto is complex if the name ends in .cf32, .fc32, .cfile or .c64"
_TOLERANT = "if the file proves damaged, only warn, as when a decoder follows"


class SampleReader(Reader):
    tolerant: bool

    def _signals(self, recording: Recording, read: Callable[[int], bytes]) -> Iterator[Signal]:
        rest, size, digest = b"", recording.format.item_bytes, hashlib.sha512()
        while data := read(2**20):
            if recording.sha512:
                digest.update(data)
            data = rest + data
            rest = data[len(data) - len(data) % size :]
            values = recording.format.read(data)
            yield Signal(values=values, sample_rate=recording.sample_rate, code=recording.code)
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
    """Samples from a file of raw little-endian float32 or complex64, as GNU Radio writes them."""

    tolerant: bool = setting(True, about=_TOLERANT, fixed=True)
    item: Literal["auto", "float", "complex"] = setting("auto", about=_BY_NAME, fixed=True)

    def __enter__(self) -> Self:
        self._format = RawFormat(item_type_of(self.path) if self.item == "auto" else self.item)
        return super().__enter__()

    def process(self) -> Iterator[Signal]:
        return self._signals(Recording(self._format, None, None), self._file.read)


class SigmfSource(SampleReader):
    """Samples from a SigMF recording of floats, with the code that it names, if any.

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


class RawSink(StreamWriter):
    """Write samples as raw little-endian float32 or complex64, as GNU Radio reads them."""

    item: Literal["auto", "float", "complex"] = setting("auto", about=_BY_NAME, fixed=True)

    def __enter__(self) -> Self:
        self._written = 0
        self._item: ItemType = item_type_of(self.path) if self.item == "auto" else self.item
        self._format = RawFormat(self._item)
        return super().__enter__()

    def process(self, signal: Samples | Signal) -> None:
        self._write(self._format.write(signal.values))

    def flush(self) -> None:
        self._write(self._format.finish())
        self._commit()

    def _write(self, data: memoryview) -> None:
        self._output.write(data)
        self._written += len(data)

    def result(self) -> Written:
        return Written(self._written)


class SigmfSink(RawSink):
    """Write a SigMF recording. It names the code, so that `decode` needs no profile."""

    path: Path = setting(about="the .sigmf-meta file")
    item: Literal["float", "complex"] = setting("float", about="the samples' type", fixed=True)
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
        self._code = signal.code
        self._rate = self._rate or getattr(signal, "sample_rate", None)
        super().process(signal)

    def _commit(self) -> bool:
        text = meta_text(self._item, self._hash.hexdigest(), self._rate, self._code)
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
