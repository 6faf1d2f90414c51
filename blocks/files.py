"""Any file as payloads, and back."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

import numpy as np

from streamcodec.codes.profiles import DEFAULT_PROFILE
from streamcodec.codes.streams import Payloads
from streamcodec.link.framing import MOST_WAITING_BYTES, Packer, Piece, Unpacker
from streamcodec.phy.modes import ModeOrProfile, mode_or_profile
from streamcodec.support.errors import DataLostError, StreamcodecError
from streamcodec.support.settings import setting

from .file_bases import Reader, Writer, Written

_WRITE_BYTES = 2**20


class FileSource(Reader):
    """Any file as payloads, each with a header from which `file_sink` puts the file together."""

    profile: ModeOrProfile = setting(
        DEFAULT_PROFILE, about="a profile, a mode, or a code's parameters", fixed=True
    )

    def process(self) -> Iterator[Payloads]:
        code = mode_or_profile(self.profile)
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
    """Put together the file that `file_source` read, from frames in any order, or repeated.

    It takes its name only if it is whole. Otherwise the graph fails and says which bytes are
    missing, and PATH.partial has the rest, with zeros in the gaps. A pipe gets the bytes before
    the first gap, which must be filled before 64 MiB more have arrived.
    """

    def __enter__(self) -> Self:
        self._unpacker, self._frames, self._failed, self._written = Unpacker(), 0, 0, 0
        self._reported_gap: int | None = None
        return super().__enter__()

    def __exit__(self, *failure: Any) -> None:
        try:
            # A failure that is under way, such as a full disk, is the one to report.
            with suppress(OSError, StreamcodecError):
                self._write_behind_gaps()
        finally:
            self._unpacker.close()
            super().__exit__(*failure)

    def process(self, payloads: Payloads) -> None:
        unpacker = self._unpacker
        self._write(self._pieces(payloads))
        if unpacker.mixed and unpacker.ended:
            raise self._loss()
        if not self._output.can_skip:
            self._watch_pipe(held_up=not payloads.ok[-1:].all() or unpacker.waiting_bytes > 0)

    def flush(self) -> None:
        if self._unpacker.complete:
            self._output.commit()
        elif not self.place.stopping.is_set():
            self._write_behind_gaps()
            raise self._loss()

    def result(self) -> Written:
        return Written(self._written)

    def _pieces(self, payloads: Payloads) -> Iterator[Piece]:
        for payload, ok in zip(payloads.values, payloads.ok.tolist(), strict=True):
            if ok or not self._unpacker.ended:  # silence or noise after the file is no failure
                self._frames += 1
                self._failed += not ok
            if ok:
                yield from self._unpacker.add(payload.tobytes())

    def _write(self, pieces: Iterable[Piece]) -> None:
        """The pieces are consecutive. They are joined, as a write costs more than a short frame."""
        run = bytearray()
        try:
            for start, data in pieces:
                if not run and self._unpacker.gaps.missing_bytes:
                    self._output.file.seek(start)
                run += data
                self._written += len(data)
                if len(run) > _WRITE_BYTES:
                    self._output.write(bytes(run))
                    run.clear()
        finally:
            self._output.write(bytes(run))

    def _write_behind_gaps(self) -> None:
        while self._output.can_skip and self._unpacker.waiting_bytes:
            self._write(self._unpacker.skip_gap())

    def _watch_pipe(self, held_up: bool) -> None:
        """A pipe's reader sees only silence, so say why it starts and when it ends."""
        position, log = self._unpacker.gaps.position, logging.getLogger("streamcodec")
        if self._unpacker.waiting_bytes > MOST_WAITING_BYTES:
            raise self._loss()
        if self._reported_gap not in (None, position):
            log.warning("The frame at byte %d has arrived after all.", self._reported_gap)
            self._reported_gap = None
        if held_up and self._reported_gap is None and not self._unpacker.ended:
            notice = "The frame at byte %d is lost or late. Nothing more is written without it."
            log.warning(notice, position)
            self._reported_gap = position

    def _loss(self) -> DataLostError:
        unpacker = self._unpacker
        parts = [self._diagnosis()]
        if unpacker.gaps.missing_bytes or not unpacker.ended:
            parts.append(unpacker.gaps.describe(unpacker.ended))
        if unpacker.waiting_bytes and not unpacker.mixed:
            last = f" (byte {unpacker.length - 1})" if unpacker.length else ""
            parts[-1] += f"{last}, as a pipe gets nothing after a gap"
        return DataLostError("; ".join(parts))

    def _diagnosis(self) -> str:
        unpacker = self._unpacker
        if unpacker.mixed:
            return "some frames are from another file (were two files joined?), and are left out"
        if self._failed == self._frames:
            return "no frame decoded (another profile, too much noise, or an input cut short?)"
        if self._failed:
            return f"{self._failed} of {self._frames} frames failed their check"
        absent = unpacker.gaps.missing_bytes or unpacker.waiting_bytes
        return "frames are absent" if absent else "the input was cut short"
