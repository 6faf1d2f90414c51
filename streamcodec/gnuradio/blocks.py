"""The blocks. The samples are those of `streamcodec encode`, so either end can be the command."""

import logging
import time
from collections.abc import Iterable
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, gr

from ..codec import Codec
from ..codes.profiles import DEFAULT_PROFILE, Profile
from ..dsp.pairs import unpaired
from ..io.raw import ItemType, RawFormat
from ..link.framing import MOST_WAITING_BYTES, Packer, Piece, Unpacker
from ..support.cores import thread_count
from ..support.errors import DataLostError, InputError, StreamcodecError

_ITEMS = {"float": np.float32, "complex": np.complex64}
_WORK_DONE = -1
_BUFFER_ITEMS = 2**20
_IDLE_SECONDS = 0.005
# GNU Radio drops the end of a stream that does not fill a block's output multiple: 16 items or
# fewer for arithmetic, and up to a transform's length for a filter.
_PADDING_ITEMS = 8192
_MOST_PADDING_ITEMS = 2**24
# How long a live stream's later bytes wait for a frame that may be late. Only time without input
# counts, so a recording decodes the same on a slow machine.
_PATIENCE_SECONDS = 1.0


class _Worker(gr.basic_block):  # type: ignore[misc]
    """Gathers input into batches, and gives out the tail.

    GNU Radio tells a Python block nothing of its input's end, and stops any that waits for input.
    So this one never waits, and watches a null sink on the same stream, which does stop.
    """

    def __init__(self, owner: "_Converter", takes: Any, gives: Any, batch_bytes: int) -> None:
        super().__init__("streamcodec", [takes], [gives])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        # The rate sets the size of the buffer before a block. Large ones mean few calls.
        self.set_relative_rate(1, _BUFFER_ITEMS // 2)
        self.set_min_output_buffer(0, _BUFFER_ITEMS)
        self.watcher = blocks.null_sink(np.dtype(takes).itemsize)
        self._convert, self._waited, self._batch_bytes = owner._convert, owner._waited, batch_bytes
        self._held, self._ready = bytearray(), np.zeros(0, gives)
        self._idle = self.ended = False

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [0]

    def general_work(self, inputs: Any, outputs: Any) -> int:
        if not len(self._ready):
            if self.ended:
                return _WORK_DONE
            self._take(inputs[0])
        given, self._ready = np.split(self._ready, [len(outputs[0])])
        outputs[0][: len(given)] = given
        return len(given)

    def _take(self, items: Any) -> None:
        self._held += items.data
        self.consume(0, len(items))
        watcher = self.watcher.detail()
        self.ended = watcher.done() and self.nitems_read(0) >= watcher.nitems_read(0)
        paused = self._idle and not len(items)
        if self.ended or len(self._held) >= (1 if paused else self._batch_bytes):
            self._give(self._convert(bytes(self._held), self.ended))
            self._held.clear()
        elif not len(items):
            time.sleep(seconds := _IDLE_SECONDS if paused else _IDLE_SECONDS / 100)
            self._give(self._waited(seconds))
        self._idle = not len(items)

    def _give(self, data: bytes) -> None:
        self._ready = np.frombuffer(data, self._ready.dtype)


class _Converter(gr.hier_block2):  # type: ignore[misc]
    def __init__(self, name: str, takes: Any, gives: Any, batch_bytes: int) -> None:
        ports = (gr.io_signature(1, 1, np.dtype(kind).itemsize) for kind in (takes, gives))
        super().__init__(name, *ports)
        self._worker = _Worker(self, takes, gives, batch_bytes)
        self.connect(self, self._worker, self)
        self.connect(self, self._worker.watcher)

    def _convert(self, data: bytes, last: bool) -> bytes:
        raise NotImplementedError

    def _waited(self, seconds: float) -> bytes:
        """What to give out after this much more time without input."""
        return b""


class Encoder(_Converter):
    """Bytes to samples of mean power 1.

    At least `padding` items of zeros follow the last frame, in whole frames, so that the blocks
    downstream drop those and not the file's end.
    """

    def __init__(
        self,
        profile: Profile = DEFAULT_PROFILE,
        item: ItemType = "float",
        padding: int = _PADDING_ITEMS,
    ) -> None:
        if not 0 <= padding <= _MOST_PADDING_ITEMS:
            raise InputError(f"padding is 0 to {_MOST_PADDING_ITEMS} items, not {padding}")
        self._codec, self._format = Codec(profile), RawFormat(item)
        self._packer = Packer(self._codec.payload_bytes)
        samples = int(padding) * (2 if item == "complex" else 1)
        self._padding_samples = samples + -samples % self._codec.frame_samples
        batch = self._codec.code.batch_frames * self._packer.capacity
        super().__init__("streamcodec encoder", np.uint8, _ITEMS[item], batch)

    def _convert(self, data: bytes, last: bool) -> bytes:
        payloads = b"".join(self._packer.feed(data) + (self._packer.finish() if last else []))
        rows = np.frombuffer(payloads, np.uint8).reshape(-1, self._codec.payload_bytes)
        parts = [self._format.write(self._codec.encode(rows))]
        if last:
            parts += [self._format.write(np.zeros(self._padding_samples)), self._format.finish()]
        return b"".join(parts)


class Decoder(_Converter):
    """Samples, from a frame's start and at any scale, to bytes.

    Frames may come in any order, or twice. Bytes that never pass their check are left out: each gap
    is logged, and the byte after it gets a tag `missing_bytes`. Afterwards, `complete` says whether
    the whole stream arrived.
    """

    def __init__(
        self,
        profile: Profile = DEFAULT_PROFILE,
        item: ItemType = "float",
        noise_variance: float | None = None,
        threads: int | None = None,
    ) -> None:
        self._codec, self._format = Codec(profile), RawFormat(item)
        self._settings = noise_variance, threads
        self._rest, self._unpacker = np.zeros(0, np.float32), Unpacker()
        self._refused, self._waited_seconds = False, 0.0
        self._decode(self._rest)  # checks the settings
        batch = (
            4 * self._codec.frame_samples * self._codec.code.batch_frames * thread_count(threads)
        )
        super().__init__("streamcodec decoder", _ITEMS[item], np.uint8, batch)

    @property
    def complete(self) -> bool:
        return self._unpacker.complete and not self._refused

    def _decode(self, samples: Any) -> Any:
        payloads, ok = self._codec.decode(
            samples.reshape(-1, self._codec.frame_samples), *self._settings
        )
        return payloads[ok]

    def _convert(self, data: bytes, last: bool) -> bytes:
        samples = np.concatenate([self._rest, unpaired(self._format.read(data))])
        whole, self._rest = np.split(
            samples, [len(samples) - len(samples) % self._codec.frame_samples]
        )
        payloads = list(self._decode(whole))
        if last and len(self._rest) > self._codec.frame_samples // 2:
            # A block may have dropped the stream's last items. The code can bear some erasures.
            dropped = self._codec.frame_samples - len(self._rest)
            payloads += list(self._decode(np.pad(self._rest, (0, dropped), constant_values=np.nan)))
        return self._unpack(payloads, last)

    def _waited(self, seconds: float) -> bytes:
        if not self._unpacker.waiting_bytes:
            return b""
        self._waited_seconds += seconds
        return self._unpack([], last=False)

    def _unpack(self, payloads: list[Any], last: bool) -> bytes:
        unpacker, output = self._unpacker, bytearray()
        try:
            for payload in payloads:
                self._pass_on(unpacker.add(payload.tobytes()), output)
            give_up = last or self._waited_seconds > _PATIENCE_SECONDS
            while unpacker.waiting_bytes > (0 if give_up else MOST_WAITING_BYTES):
                self._pass_on(unpacker.skip_gap(), output)
            if not unpacker.waiting_bytes:
                self._waited_seconds = 0.0
            if unpacker.mixed and not unpacker.waiting_bytes:
                raise DataLostError("some frames are from another file, and are left out")
        except StreamcodecError as error:
            # An exception would end this thread alone, and leave the flowgraph hanging.
            _report(str(error))
            last = self._refused = self._worker.ended = True
        if last and not unpacker.ended:
            _report(f"bytes {unpacker.gaps.position} to the end are missing")
        return bytes(output)

    def _pass_on(self, pieces: Iterable[Piece], output: bytearray) -> None:
        expected = self._unpacker.gaps.position
        for start, piece in pieces:
            if start > expected:
                _report(f"bytes {expected} to {start - 1} are missing")
                at = self._worker.nitems_written(0) + len(output)
                self._worker.add_item_tag(
                    0, at, pmt.intern("missing_bytes"), pmt.from_uint64(start - expected)
                )
            output += piece
            expected = start + len(piece)


def _report(problem: str) -> None:
    logging.getLogger("streamcodec").error("streamcodec decoder: %s", problem)
