"""The blocks. The samples are those of `streamcodec encode`, so either end can be the command."""

import logging
import time
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, gr

from ..codec import Codec
from ..cores import thread_count
from ..errors import StreamcodecError
from ..profiles import DEFAULT_PROFILE, Profile
from ..storage.framing import Packer, Unpacker
from ..storage.raw import ItemType, RawFormat

_ITEMS = {"float": np.float32, "complex": np.complex64}
_WORK_DONE = -1
_BUFFER_ITEMS = 2**20
_IDLE_SECONDS = 0.005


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
        self._convert, self._batch_bytes = owner._convert, batch_bytes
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
            self._ready = np.frombuffer(
                self._convert(bytes(self._held), self.ended), self._ready.dtype
            )
            self._held.clear()
        elif not len(items):
            time.sleep(_IDLE_SECONDS if paused else _IDLE_SECONDS / 100)
        self._idle = not len(items)


class _Converter(gr.hier_block2):  # type: ignore[misc]
    def __init__(self, name: str, takes: Any, gives: Any, batch_bytes: int) -> None:
        ports = (gr.io_signature(1, 1, np.dtype(kind).itemsize) for kind in (takes, gives))
        super().__init__(name, *ports)
        self._worker = _Worker(self, takes, gives, batch_bytes)
        self.connect(self, self._worker, self)
        self.connect(self, self._worker.watcher)

    def _convert(self, data: bytes, last: bool) -> bytes:
        raise NotImplementedError


class Encoder(_Converter):
    """Bytes to samples of mean power 1."""

    def __init__(self, profile: Profile = DEFAULT_PROFILE, item: ItemType = "float") -> None:
        self._codec, self._format = Codec(profile), RawFormat(item)
        self._packer = Packer(self._codec.payload_bytes)
        batch = self._codec.code.batch_frames * self._packer.capacity
        super().__init__("streamcodec encoder", np.uint8, _ITEMS[item], batch)

    def _convert(self, data: bytes, last: bool) -> bytes:
        payloads = b"".join(self._packer.feed(data) + (self._packer.finish() if last else []))
        rows = np.frombuffer(payloads, np.uint8).reshape(-1, self._codec.payload_bytes)
        samples = bytes(self._format.write(self._codec.encode(rows)))
        return samples + bytes(self._format.finish()) if last else samples


class Decoder(_Converter):
    """Samples, from a frame's start and at the encoder's scale, to bytes.

    Bytes that fail their check are left out. Each gap is logged, and the byte after it gets a tag
    `missing_bytes`. Afterwards, `complete` says whether the whole stream arrived.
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
        self._refused = False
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
        samples = np.concatenate([self._rest, self._format.read(data)])
        whole, self._rest = np.split(
            samples, [len(samples) - len(samples) % self._codec.frame_samples]
        )
        gaps, output, log = self._unpacker.gaps, bytearray(), logging.getLogger("streamcodec")
        for payload in self._decode(whole):
            expected = gaps.position
            try:
                start, piece = self._unpacker.read(payload.tobytes())
            except StreamcodecError as error:
                # An exception would end this thread alone, and leave the flowgraph hanging.
                log.error("%s", error)
                self._refused = self._worker.ended = True
                break
            if start > expected:
                log.error("streamcodec decoder: bytes %d to %d are missing", expected, start - 1)
                at = self._worker.nitems_written(0) + len(output)
                self._worker.add_item_tag(
                    0, at, pmt.intern("missing_bytes"), pmt.from_uint64(start - expected)
                )
            output += piece
        if last and not self._unpacker.ended:
            log.error("streamcodec decoder: bytes %d to the end are missing", gaps.position)
        return bytes(output)
