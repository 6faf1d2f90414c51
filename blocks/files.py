"""Blocks that read and write files. The path `-` is standard input or output."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from streamcodec.byteio import Output, open_input
from streamcodec.errors import DataLostError
from streamcodec.framing import Packer, Unpacker
from streamcodec.profiles import DEFAULT_PROFILE, Profile, resolve
from streamcodec.runtime import Block
from streamcodec.settings import setting
from streamcodec.streams import Payloads


class FileBlock(Block):
    path: Path

    waits: ClassVar[bool] = True

    def _data_path(self) -> Path:
        return self.path


class Reader(FileBlock):
    path: Path = setting(about="the file to read, or - for standard input")

    def __enter__(self) -> Self:
        self._file = open_input(self._data_path())
        return self

    def __exit__(self, *failure: Any) -> None:
        self._file.close()


class Writer(FileBlock):
    path: Path = setting(about="the file to write, or - for standard output")

    def __enter__(self) -> Self:
        self._output = Output(self._data_path())
        return self

    def __exit__(self, *failure: Any) -> None:
        if partial := self._output.keep_partial():
            logging.getLogger("streamcodec").warning("What was written so far is in %s", partial)


class StreamWriter(Writer):
    """For a stream that is of use without its end, as a recording that Ctrl-C stops is."""

    whole: bool = setting(False, about="if stopped early, leave PATH.partial and not PATH")

    def _commit(self) -> bool:
        """A stream that was stopped never replaces a file."""
        if self.place.stopping.is_set() and (self.whole or self._output.path.exists()):
            return False
        self._output.commit()
        return True


@dataclass(frozen=True)
class Written:
    bytes: int

    def __str__(self) -> str:
        return f"{self.bytes} bytes written"


class FileSource(Reader):
    """Any file as payloads, each with a header from which `file_sink` puts the file together."""

    profile: Profile = setting(DEFAULT_PROFILE, about="a profile's name, or a code's parameters")

    def process(self) -> Iterator[Payloads]:
        code = resolve(self.profile)
        packer, number, ended = Packer(code.payload_bytes), 0, False
        while not ended:
            data = self._file.read(code.batch_frames * packer.capacity)
            ended = not data
            payloads = packer.finish() if ended else packer.feed(data)
            values = np.frombuffer(b"".join(payloads), np.uint8).reshape(-1, code.payload_bytes)
            numbers, ok = number + np.arange(len(values)), np.ones(len(values), bool)
            number += len(values)
            yield Payloads(code=code, numbers=numbers, values=values, ok=ok)


class FileSink(Writer):
    """Put together the file that `file_source` read.

    It takes its name only if it is whole. Otherwise the graph fails and says which bytes are
    missing, and PATH.partial has the rest, with zeros in the gaps. A pipe gets the bytes before
    the first gap.
    """

    def __enter__(self) -> Self:
        self._unpacker, self._frames, self._failed, self._written = Unpacker(), 0, 0, 0
        return super().__enter__()

    def process(self, payloads: Payloads) -> None:
        self._frames += len(payloads)
        self._failed += int((~payloads.ok).sum())
        for payload in payloads.values[payloads.ok]:
            start, data = self._unpacker.read(payload.tobytes())
            if self._unpacker.gaps.missing_bytes:
                if not self._output.can_skip:
                    continue
                self._output.file.seek(start)
            self._output.write(data)
            self._written += len(data)

    def flush(self) -> None:
        if self._unpacker.complete:
            self._output.commit()
        elif not self.place.stopping.is_set():
            missing = self._unpacker.gaps.describe(self._unpacker.ended)
            raise DataLostError(f"{self._diagnosis()}; {missing}")

    def _diagnosis(self) -> str:
        if self._failed == self._frames:
            return "no frame decoded (another profile, too much noise, or an input cut short?)"
        if self._failed:
            return f"{self._failed} of {self._frames} frames failed their check"
        return "frames are absent" if self._unpacker.ended else "the input was cut short"

    def result(self) -> Written:
        return Written(self._written)
