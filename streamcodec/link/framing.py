"""Carrying a file of any length in payloads of one size, and knowing what went missing."""

import struct
import zlib
from array import array
from collections.abc import Iterator

from ..support.errors import InputError
from .waiting import Frame, WaitingFrames

VERSION = 1
# How much of a stream may wait behind a gap. An endless one would otherwise fill the disk.
MOST_WAITING_BYTES = 2**26
# Version, the frame's index, the bytes used, and the CRC-32 of the file up to the frame's end.
_HEADER = struct.Struct("<BIII")
_MOST_LISTED = 100
# The CRCs kept to tell a frame's copy from another file's frame. Neither is ever given out.
_MOST_REMEMBERED = 2**20

Piece = tuple[int, bytes]  # where some data belongs in the file, and that data


def _capacity(payload_bytes: int) -> int:
    if payload_bytes <= _HEADER.size:
        raise InputError(f"a file needs payloads of over {_HEADER.size} bytes, not {payload_bytes}")
    return payload_bytes - _HEADER.size


class Packer:
    """Cuts a file into payloads. The last is the first that is not full, so it may be empty."""

    def __init__(self, payload_bytes: int) -> None:
        self.capacity = _capacity(payload_bytes)
        self._held = b""
        self._index = self._crc = 0

    def feed(self, data: bytes) -> list[bytes]:
        held, size = self._held + data, self.capacity
        whole = len(held) - len(held) % size
        self._held = held[whole:]
        return [self._payload(held[at : at + size]) for at in range(0, whole, size)]

    def finish(self) -> list[bytes]:
        return [self._payload(self._held)]

    def _payload(self, data: bytes) -> bytes:
        self._crc = zlib.crc32(data, self._crc)
        header = _HEADER.pack(VERSION, self._index, len(data), self._crc)
        self._index += 1
        return header + data.ljust(self.capacity, b"\0")


class Gaps:
    """The byte ranges of a file that did not arrive."""

    def __init__(self) -> None:
        self.position = self.missing_bytes = 0
        self._listed: list[tuple[int, int]] = []

    def arrived(self, start: int, length: int) -> None:
        """Call this in the file's order."""
        if start > self.position:
            self.missing_bytes += start - self.position
            if len(self._listed) < _MOST_LISTED:
                self._listed.append((self.position, start))
        self.position = start + length

    def describe(self, ended: bool = True) -> str:
        """Counted from 0, with both ends included."""
        parts = [f"{start} to {end - 1}" for start, end in self._listed]
        if unlisted := self.missing_bytes - sum(end - start for start, end in self._listed):
            parts.append(f"{unlisted} more in later gaps")
        if not ended:
            parts.append(f"{self.position} to the end")
        return "missing bytes: " + ", ".join(parts)


class Unpacker:
    """Takes payloads that passed their check, in any order and any number of times, and gives out
    the file's pieces in order. The running CRC ties each piece to the one before it.

    >>> packer, unpacker = Packer(16), Unpacker()
    >>> first, last = packer.feed(b"hello") + packer.finish()
    >>> [list(unpacker.add(payload)) for payload in (last, first, last)], unpacker.complete
    ([[], [(0, b'hel'), (3, b'lo')], []], True)
    """

    def __init__(self) -> None:
        self.gaps = Gaps()
        self.length: int | None = None  # the file's, once its last frame has arrived
        self.ended = False  # whether that frame was given out
        self.mixed = False  # whether frames of more than one file have arrived
        self._waiting = WaitingFrames()
        self._capacity = self._next = self._crc = self._furthest = 0
        self._crcs = array("I")

    @property
    def complete(self) -> bool:
        return self.ended and not self.gaps.missing_bytes and not self.mixed

    @property
    def waiting_bytes(self) -> int:
        """The size of the frames that wait for an earlier one."""
        return self._waiting.count * self._capacity

    def add(self, payload: bytes) -> Iterator[Piece]:
        """The pieces that can be given out now. Take them all before the next call."""
        frame = self._parse(payload)
        self._check_length(frame)
        if frame.number < self._next:
            self.mixed |= frame.number < len(self._crcs) and self._crcs[frame.number] != frame.crc
        elif self.ended:
            self.mixed = True
        elif frame.number > self._next:
            self.mixed = self.mixed or not all(
                _agree(frame, other) for other in self._waiting.around(frame.number)
            )
            self._waiting.add(frame)
        else:
            return self._run_from(self._successor([frame]))
        return iter(())

    def skip_gap(self) -> Iterator[Piece]:
        """Give up the first gap, and go on behind it as far as the next.

        Nothing ties those frames to the earlier ones, so if files are mixed they are dropped.
        """
        if self.mixed:
            self.close()
        if not self.waiting_bytes:
            return iter(())
        return self._run_from(self._waiting.take(self._waiting.first_number())[0])

    def close(self) -> None:
        """Drop the frames that wait."""
        self._waiting.close()

    def _parse(self, payload: bytes) -> Frame:
        self._capacity = _capacity(len(payload))
        version, number, used, crc = _HEADER.unpack_from(payload)
        if version != VERSION or used > self._capacity:
            raise InputError(
                "a frame decoded, but holds no part of a file. It was not made by `encode`, "
                f"or by a later release (its format is {version}, ours is {VERSION})."
            )
        return Frame(number, crc, payload[_HEADER.size :][:used])

    def _check_length(self, frame: Frame) -> None:
        """A file has one end, and nothing lies beyond it."""
        end = frame.number * self._capacity + len(frame.data)
        self._furthest = max(self._furthest, end)
        if len(frame.data) < self._capacity:
            self.length = end if self.length is None else min(self.length, end)
        self.mixed |= self.length is not None and self._furthest > self.length

    def _successor(self, frames: list[Frame]) -> Frame | None:
        """The one that continues the file. Any other is of another file."""
        own = [frame for frame in frames if _follows(frame, self._crc)]
        self.mixed |= len(frames) > len(own[:1])
        return own[0] if own else None

    def _run_from(self, frame: Frame | None) -> Iterator[Piece]:
        while frame:
            start = frame.number * self._capacity
            self.gaps.arrived(start, len(frame.data))
            if len(self._crcs) == frame.number < _MOST_REMEMBERED:
                self._crcs.append(frame.crc)
            self._next, self._crc = frame.number + 1, frame.crc
            self.ended = len(frame.data) < self._capacity
            yield start, frame.data
            frame = None if self.ended else self._successor(self._waiting.take(self._next))


def _follows(frame: Frame, crc: int) -> bool:
    """Whether the frame continues a file that has this CRC so far."""
    return zlib.crc32(frame.data, crc) == frame.crc


def _agree(one: Frame, other: Frame) -> bool:
    """Whether frames of the same or adjacent numbers can be of one file."""
    first, second = sorted([one, other])
    return first == second if first.number == second.number else _follows(second, first.crc)
