"""A file as numbered frames, with repair frames that can replace any lost ones."""

import hashlib
import math
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from ..codes.sparc.outer.reed_solomon import ReedSolomon
from ..phy.modes import BurstShape, Mode, burst_shape
from ..support.arrays import Bytes
from ..support.errors import InputError

MOST_BYTES = 2**32
MOST_REPAIR_PERCENT = 200
MOST_GROUP_FRAMES = 1024
HASH_BYTES = 32  # SHA-256, after the file's last byte
GAP_SECONDS = 0.06  # between bursts, so that a short dropout cannot reach two

# The transfer's id, the file's length, a full group's data and repair frames, the frame's index.
FRAME_HEADER = struct.Struct("<IQHHI")
_GROUP_BURSTS = 64
_LEAST_FRAME_BYTES = 3000  # shorter codes need more than the mode's SNR
_DEFAULT_REPAIR_PERCENT = 5
_DEFAULT_REPAIR_FROM_SECONDS = 26


@dataclass(frozen=True)
class Transfer:
    """What every frame says about the whole. Frames come in groups: data, then repair."""

    identity: int
    length: int
    data_frames: int
    repair_frames: int
    capacity: int  # bytes after a frame's header

    @property
    def groups(self) -> int:
        return -(-(self.length + HASH_BYTES) // (self.capacity * self.data_frames))

    @property
    def group_frames(self) -> int:
        return self.data_frames + self.repair_frames

    @property
    def frames(self) -> int:
        return self.groups * self.group_frames

    @property
    def plausible(self) -> bool:
        return (
            self.length <= MOST_BYTES
            and self.data_frames > 0
            and self.group_frames <= MOST_GROUP_FRAMES
        )


def _capacity(shape: BurstShape) -> int:
    return shape.code.payload_bytes - FRAME_HEADER.size


def _bursts(shape: BurstShape, length: int) -> int:
    return -(-(length + HASH_BYTES) // (shape.frames * _capacity(shape)))


@dataclass(frozen=True)
class Plan:
    """How to send a file of this length."""

    shape: BurstShape
    length: int
    data_bursts: int  # in each group
    repair_bursts: int

    @classmethod
    def make(cls, mode: Mode, length: int, repair: float | None) -> "Plan":
        """Without a percentage, only a long transfer gets repair frames."""
        if length > MOST_BYTES:
            raise InputError(f"a transfer has at most {MOST_BYTES >> 30} GiB")
        waveform = mode.waveform
        sizes = range(waveform.fewest_symbols, waveform.most_symbols + 1)
        fewest = _bursts(mode.longest_burst, length)
        if repair is None:
            long = fewest * mode.longest_burst.seconds >= _DEFAULT_REPAIR_FROM_SECONDS
            repair = _DEFAULT_REPAIR_PERCENT * long

        def planned(shape: BurstShape) -> "Plan":
            bursts = _bursts(shape, length)
            data = -(-bursts // -(-bursts // _GROUP_BURSTS))
            return cls(shape, length, data, math.ceil(data * repair / 100))

        shapes = (burst_shape(mode, size) for size in sizes)
        sturdy = [shape for shape in shapes if shape.code.payload_bytes >= _LEAST_FRAME_BYTES]
        return min(map(planned, sturdy or [mode.longest_burst]), key=lambda plan: plan.seconds)

    def transfer(self, digest: bytes = b"") -> Transfer:
        data, repair = (self.shape.frames * n for n in (self.data_bursts, self.repair_bursts))
        return Transfer(zlib.crc32(digest), self.length, data, repair, _capacity(self.shape))

    @property
    def seconds(self) -> float:
        bursts = self.transfer().frames // self.shape.frames
        return bursts * (self.shape.seconds + GAP_SECONDS) - GAP_SECONDS


def _columns(frames: Bytes) -> np.ndarray:
    """A word is the same pair of bytes from each frame."""
    return frames.view("<u2").T


def _rows(words: np.ndarray) -> Bytes:
    return np.ascontiguousarray(words.T, "<u2").view(np.uint8)


def restore(transfer: Transfer, frames: Bytes, missing: np.ndarray) -> Bytes:
    """A group's data frames, given at least as many frames of any kind."""
    words = _columns(frames)
    code = ReedSolomon(transfer.repair_frames, 16)
    return _rows(code.correct(words, np.broadcast_to(missing, words.shape))[0])[
        : transfer.data_frames
    ]


def payloads(plan: Plan, file: IO[bytes], digest: bytes) -> Iterator[Bytes]:
    """One hearing of the file, a burst at a time."""
    transfer = plan.transfer(digest)
    size, seen = transfer.data_frames * transfer.capacity, hashlib.sha256()
    left, trailer = plan.length, digest
    for group in range(transfer.groups):
        data = file.read(min(size, left))
        left -= len(data)
        seen.update(data)
        if (left and len(data) < size) or (not left and seen.digest() != digest):
            raise InputError("the file changed while it was being sent")
        data, trailer = data + trailer[: size - len(data)], trailer[size - len(data) :]
        frames = np.frombuffer(data.ljust(size, b"\0"), np.uint8).reshape(-1, transfer.capacity)
        if transfer.repair_frames:
            frames = _rows(ReedSolomon(transfer.repair_frames, 16).encode(_columns(frames)))
        fields = transfer.identity, transfer.length, transfer.data_frames, transfer.repair_frames
        first = group * transfer.group_frames
        headers = b"".join(FRAME_HEADER.pack(*fields, first + n) for n in range(len(frames)))
        rows = np.hstack([np.frombuffer(headers, np.uint8).reshape(len(frames), -1), frames])
        yield from np.split(rows, len(rows) // plan.shape.frames)
