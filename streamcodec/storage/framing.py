"""Carrying a file of any length in payloads of one size, and knowing what went missing."""

import struct
import zlib

from ..errors import DataLostError, InputError

VERSION = 1
# Version, the frame's index, the bytes used, and the CRC-32 of the file up to the frame's end.
_HEADER = struct.Struct("<BIII")
_MOST_LISTED = 100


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
    """Reads payloads that passed their check, in order, and keeps count of the gaps."""

    def __init__(self) -> None:
        self.ended = False
        self.gaps = Gaps()
        self._crc = 0

    def read(self, payload: bytes) -> tuple[int, bytes]:
        """Where the payload's data belongs in the file, and that data."""
        capacity = _capacity(len(payload))
        version, index, used, crc = _HEADER.unpack_from(payload)
        if version != VERSION or used > capacity:
            raise InputError(
                "a frame decoded, but holds no part of a file. It was not made by `encode`, "
                f"or by a later release (its format is {version}, ours is {VERSION})."
            )
        start, data = index * capacity, payload[_HEADER.size :][:used]
        position = self.gaps.position
        if self.ended:
            raise DataLostError("more frames follow the file's end: were two files joined?")
        if start < position or (start == position and zlib.crc32(data, self._crc) != crc):
            raise DataLostError(
                f"the frame after byte {position} is out of order or from another file"
            )
        self.gaps.arrived(start, used)
        self.ended, self._crc = used < capacity, crc
        return start, data

    @property
    def complete(self) -> bool:
        return self.ended and not self.gaps.missing_bytes
