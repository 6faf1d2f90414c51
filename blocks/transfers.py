"""Files as the modem's frames, and back."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO, Any, Self

import numpy as np

from streamcodec.codes.streams import Payloads
from streamcodec.link.assembly import Assembly, parse_frame
from streamcodec.link.framing import Gaps
from streamcodec.link.transfer import MOST_BYTES, MOST_REPAIR_PERCENT, Plan, Transfer, payloads
from streamcodec.phy.modes import DEFAULT_MODE, ModeName, find_mode
from streamcodec.support.errors import DataLostError
from streamcodec.support.settings import setting

from .file_bases import Reader, Writer

_MOST_TRANSFERS = 4


@dataclass(frozen=True)
class Sending:
    bytes: int
    seconds: float  # of sound, over all repeats

    def __str__(self) -> str:
        return f"{self.bytes} bytes as {self.seconds:.1f} s of sound"


class TransferSource(Reader):
    """A file as a mode's frames, with its length, its hash and repair frames."""

    mode: ModeName = setting(DEFAULT_MODE, about="see `streamcodec modes`", fixed=True)
    repair: float | None = setting(
        None,
        about="percent of extra frames; by default 5 if long",
        ge=0,
        le=MOST_REPAIR_PERCENT,
        fixed=True,
    )
    repeat: int = setting(1, about="how many times to send it all", ge=1, le=10_000, fixed=True)

    def __enter__(self) -> Self:
        self._sending: Sending | None = None
        return super().__enter__()

    def process(self) -> Iterator[Payloads]:
        with ExitStack() as cleanup:
            file: IO[bytes] = self._file
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                # Every frame states the length, so a pipe must end before the first is sent.
                file = cleanup.enter_context(tempfile.TemporaryFile())
                while file.tell() <= MOST_BYTES and (data := self._file.read(2**20)):
                    file.write(data)
                file.seek(0)
            start = file.tell()
            plan = Plan.make(find_mode(self.mode), file.seek(0, 2) - start, self.repair)
            self._sending, number = Sending(plan.length, self.repeat * plan.seconds), 0
            file.seek(start)
            digest = hashlib.file_digest(file, "sha256").digest()  # type: ignore[call-overload]
            for _ in range(self.repeat):
                file.seek(start)
                for values in payloads(plan, file, digest):
                    numbers, ok = number + np.arange(len(values)), np.ones(len(values), bool)
                    number += len(values)
                    yield Payloads(code=plan.shape.code, numbers=numbers, values=values, ok=ok)

    def result(self) -> Sending | None:
        return self._sending


@dataclass(frozen=True)
class Receiving:
    complete: bool
    bytes: int | None  # the file's length, once a frame has told it
    share: float
    frames: int
    frame_errors: int

    def __str__(self) -> str:
        progress = "waiting" if self.bytes is None else f"{self.share:.0%} of {self.bytes} bytes"
        return f"{progress}, {self.frame_errors} of {self.frames} frames failed"


class TransferSink(Writer):
    """Put a transfer together, and end the graph once it is whole.

    The file is written only if its hash holds. Otherwise the graph fails and says which bytes are
    missing, and PATH.partial has the rest, with zeros in the gaps. A pipe then gets nothing.
    """

    def __enter__(self) -> Self:
        self._assemblies: dict[Transfer, Assembly] = {}
        self._frames = self._failed = 0
        self._complete = False
        return super().__enter__()

    def __exit__(self, *failure: Any) -> None:
        try:
            if (best := self._best()) and not self._complete and self._output.can_skip:
                for start, data in best.pieces():
                    self._output.file.seek(start)
                    self._output.write(data)
        finally:
            for assembly in self._assemblies.values():
                assembly.close()
            super().__exit__(*failure)

    def process(self, payloads: Payloads) -> None:
        self._frames += len(payloads)
        self._failed += int((~payloads.ok).sum())
        for transfer, index, data in filter(None, map(parse_frame, payloads.values[payloads.ok])):
            assembly = self._assembly_for(transfer)
            assembly.add(index, data)
            if assembly.share == 1:
                self._deliver(assembly)
                return

    def finished(self) -> bool:
        return self._complete

    def flush(self) -> None:
        if self._complete or self.place.stopping.is_set():
            return
        if not (best := self._best()):
            failed = f"{self._failed} of {self._frames} frames failed; nothing arrived"
            raise DataLostError(failed if self._failed else "no file was heard")
        gaps = Gaps()
        for start, data in best.pieces():
            gaps.arrived(start, len(data))
        gaps.arrived(best.transfer.length, 0)
        missing = gaps.describe() if gaps.missing_bytes else "its hash is missing"
        raise DataLostError(f"the file of {best.transfer.length} bytes is incomplete; {missing}")

    def result(self) -> Receiving:
        best = self._best()
        length, share = (best.transfer.length, best.share) if best else (None, 0.0)
        return Receiving(self._complete, length, share, self._frames, self._failed)

    def _best(self) -> Assembly | None:
        return max(self._assemblies.copy().values(), key=lambda a: a.share, default=None)

    def _assembly_for(self, transfer: Transfer) -> Assembly:
        """A sender may start again with another file or mode, so a few are followed at once."""
        if transfer not in self._assemblies:
            if len(self._assemblies) == _MOST_TRANSFERS:
                least = min(self._assemblies.values(), key=lambda assembly: assembly.share)
                self._assemblies.pop(least.transfer).close()
            self._assemblies[transfer] = Assembly(transfer)
        return self._assemblies[transfer]

    def _deliver(self, assembly: Assembly) -> None:
        if not assembly.hash_holds():
            raise DataLostError("every frame arrived, but the file's hash does not hold")
        for _, data in assembly.pieces():
            self._output.write(data)
        self._output.commit()
        self._complete = True
