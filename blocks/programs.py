"""Ways into and out of a flowgraph for the program that runs it: arrays and queues."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from streamcodec.codes.profiles import Profile, resolve
from streamcodec.codes.streams import Payloads, Samples, Signal
from streamcodec.runtime import Block
from streamcodec.runtime.items import Frames, Item
from streamcodec.runtime.live import POLL_SECONDS, FedSource
from streamcodec.runtime.mailbox import Mailbox
from streamcodec.support.arrays import Bools, Ints, real_rows, whole_number_rows
from streamcodec.support.errors import InputError, StreamcodecError
from streamcodec.support.settings import setting

_BATCH_VALUES = 2**16
_KEPT_AFTER_A_STOP = 64  # batches


class ProgramSource(Block):
    sample_rate: float | None = setting(None, about="of a signal", gt=0, fixed=True)
    profile: Profile | None = setting(
        None, about="gives frames: payloads from whole numbers, samples from floats", fixed=True
    )

    def _item(self, values: Any, first_frame: int) -> Item:
        if isinstance(values, Item):
            return values
        if isinstance(values, bytes | bytearray):
            if self.profile is None:
                raise InputError("bytes are payloads, so the source needs a `profile`")
            values = np.frombuffer(values, np.uint8)
        array = np.asarray(values)
        if self.profile is None:
            if array.dtype.kind not in "iufc" or array.ndim != 1:
                raise InputError(
                    f"a signal is one row of numbers, not {array.dtype.name} of shape "
                    f"{array.shape}. For frames, give the source a `profile`."
                )
            kind = np.complex64 if array.dtype.kind == "c" else np.float32
            return Signal(values=array.astype(kind, copy=False), sample_rate=self.sample_rate)
        code, rows = resolve(self.profile), np.atleast_2d(array)
        numbers = first_frame + np.arange(len(rows))
        if rows.dtype.kind not in "iu":
            samples = real_rows(rows, "samples", code.frame_samples)
            return Samples(code=code, numbers=numbers, values=samples)
        payloads = whole_number_rows(rows, "payloads", np.uint8, 255, code.payload_bytes)
        return Payloads(code=code, numbers=numbers, values=payloads, ok=np.ones(len(rows), bool))


class ArraySource(ProgramSource):
    """An array as a stream: a real or complex signal, or with a profile, one frame for each row."""

    values: Any = setting(about="an array, a list, or a ready-made item", fixed=True)
    repeat: bool = setting(False, about="start again at the end, for ever", fixed=True)

    def __post_init__(self) -> None:
        self._whole = self._item(self.values, 0)

    def process(self) -> Iterator[Item]:
        whole, given = self._whole, 0
        rows = max(1, _BATCH_VALUES * len(whole) // max(1, np.size(whole.values)))
        if self.repeat and 0 < len(whole) < rows:
            whole = whole[np.tile(np.arange(len(whole)), rows // len(whole))]
        while len(whole) and (self.repeat or not given):
            for first in range(0, len(whole), rows):
                piece = whole[first : first + rows]
                if self.repeat and hasattr(piece, "numbers"):
                    piece = piece.into(type(piece), numbers=given + np.arange(len(piece)))
                given += len(piece)
                yield piece


class QueueSource(ProgramSource, FedSource):
    """A stream that the program feeds with `put(values)`, and ends with `close()`.

    It takes what array_source does. When the graph is behind, `put` waits, and nothing is dropped.
    """

    capacity: int = setting(16, about="batches that may wait", ge=1, le=65536, fixed=True)

    def __post_init__(self) -> None:
        self._mailbox, self._frames = Mailbox(self.capacity), 0

    def __enter__(self) -> Self:
        if self._mailbox.abandoned:  # by an earlier run
            self.__post_init__()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._mailbox.abandon()

    def put(self, values: Any, timeout: float | None = None) -> None:
        """The values are copied. After `timeout` seconds without room, it raises TimeoutError."""
        own = values.copy() if isinstance(values, np.ndarray | bytearray) else values
        with self._mailbox.numbering:
            item = self._item(own, self._frames)
            if not self._mailbox.put(item, timeout):
                raise StreamcodecError(f"'{self.place.name}' was closed, or its graph has ended")
            self._frames += len(item)

    def close(self) -> None:
        """End the stream, after all that was put."""
        self._mailbox.close()

    def process(self) -> Iterator[Item]:
        return self._until_stopped(self._mailbox)


class QueueSink(Block):
    """A stream that the program reads: `get()` gives the next batch, or None after the last.

    Iterating over the block gives them all. When the program is behind, the graph waits.
    """

    capacity: int = setting(16, about="batches that may wait", ge=1, le=65536, fixed=True)

    waits: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self._mailbox = Mailbox(self.capacity)

    def __enter__(self) -> Self:
        if self._mailbox.closed:  # by an earlier run
            self.__post_init__()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._mailbox.close()

    def process(self, stream: Item) -> None:
        while True:
            # After a stop, the few batches under way are kept for a reader that is behind.
            with suppress(TimeoutError):
                self._mailbox.put(stream, POLL_SECONDS, even_if_full=self.place.stopping.is_set())
                return

    def finished(self) -> bool:
        return len(self._mailbox) >= self.capacity + _KEPT_AFTER_A_STOP

    def flush(self) -> None:
        self._mailbox.close()

    def get(self, timeout: float | None = None) -> Any:
        """After `timeout` seconds without a batch, it raises TimeoutError."""
        return self._mailbox.get(timeout)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.get, None)


@dataclass(frozen=True)
class Collected:
    values: NDArray[Any]  # samples, or one row for each frame
    sample_rate: float | None = None
    numbers: Ints | None = None
    ok: Bools | None = None  # of payloads: where it is false, the row is only a guess

    def __str__(self) -> str:
        return f"{self.values.dtype.name} values of shape {self.values.shape}"


class ArraySink(Block):
    """Keep the whole stream in memory. Its result has the `values` as one array."""

    most_bytes: int = setting(2**30, about="fail rather than keep more", ge=1)

    def __enter__(self) -> Self:
        self._room: dict[str, NDArray[Any]] = {}
        self._collected = Collected(np.zeros(0, np.float32))
        return self

    def process(self, stream: Frames | Signal) -> None:
        start, rate = len(self._collected.values), getattr(stream, "sample_rate", None)
        end = start + len(stream)
        if end * stream.values[:1].nbytes > self.most_bytes:
            raise InputError(
                f"the stream is longer than most_bytes ({self.most_bytes}). End it with a head, "
                "or read it as it comes from a queue_sink."
            )
        for name, new in stream.arrays().items():
            if name in Collected.__annotations__:
                room = self._room.get(name, new[:0])
                if room.shape[1:] != new.shape[1:]:
                    raise InputError("frames of different sizes do not fit one array")
                if end > len(room) or not np.can_cast(new.dtype, room.dtype):
                    larger = np.empty((2 * end, *new.shape[1:]), np.result_type(room, new))
                    larger[:start], room = room[:start], larger
                room[start:end], self._room[name] = new, room
        arrays = {name: room[:end] for name, room in self._room.items()}
        self._collected = Collected(sample_rate=rate, **arrays)

    def result(self) -> Collected:
        return self._collected
