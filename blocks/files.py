"""Any file as payloads, and back."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from streamcodec.errors import DataLostError
from streamcodec.modem.modes import ModeOrProfile
from streamcodec.profiles import DEFAULT_PROFILE, resolve
from streamcodec.settings import setting
from streamcodec.storage.framing import Packer, Unpacker
from streamcodec.streams import Payloads

from .file_bases import Reader, Writer, Written


class FileSource(Reader):
    """Any file as payloads, each with a header from which `file_sink` puts the file together."""

    profile: ModeOrProfile = setting(
        DEFAULT_PROFILE, about="a profile, a mode, or a code's parameters"
    )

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
