"""Putting a file together from frames that may come in any order, twice, or not at all."""

import hashlib
import tempfile
from collections.abc import Iterator

import numpy as np

from ..support.arrays import Bytes
from .transfer import FRAME_HEADER, HASH_BYTES, Transfer, restore


def parse_frame(payload: Bytes) -> tuple[Transfer, int, Bytes] | None:
    """The transfer, the frame's index and its data; None if it is no part of a file."""
    capacity = len(payload) - FRAME_HEADER.size
    if capacity < 2 or capacity % 2:
        return None
    identity, length, data, repair, index = FRAME_HEADER.unpack_from(payload.tobytes())
    transfer = Transfer(identity, length, data, repair, capacity)
    usable = transfer.plausible and index < transfer.frames
    return (transfer, index, payload[FRAME_HEADER.size :]) if usable else None


class Assembly:
    """Keeps the frames in a temporary file, in the order in which they came."""

    def __init__(self, transfer: Transfer) -> None:
        self.transfer = transfer
        self.useful_frames = 0
        self._store = tempfile.TemporaryFile()  # noqa: SIM115  # closed by `close`
        self._groups: dict[int, dict[int, int]] = {}  # each frame's place in the store

    def close(self) -> None:
        self._store.close()

    @property
    def share(self) -> float:
        """Of the frames that it takes."""
        return self.useful_frames / (self.transfer.groups * self.transfer.data_frames)

    def add(self, index: int, data: Bytes) -> None:
        transfer = self.transfer
        group, member = divmod(index, transfer.group_frames)
        held = self._groups.setdefault(group, {})
        if member in held or len(held) >= transfer.data_frames:
            return
        held[member] = self._keep(data)
        self.useful_frames += 1
        if len(held) == transfer.data_frames and max(held) >= transfer.data_frames:
            frames = np.zeros((transfer.group_frames, transfer.capacity), np.uint8)
            for known, place in held.items():
                frames[known] = np.frombuffer(self._fetch(place), np.uint8)
            missing = ~np.isin(np.arange(len(frames)), list(held))
            for lost, frame in enumerate(restore(transfer, frames, missing)):
                if lost not in held:
                    held[lost] = self._keep(frame)

    def pieces(self, with_hash: bool = False) -> Iterator[tuple[int, bytes]]:
        """What has arrived of the file, in order, each piece with its position."""
        transfer = self.transfer
        end = transfer.length + HASH_BYTES * with_hash
        for group, held in sorted(self._groups.items()):
            for member, place in sorted(held.items()):
                start = (group * transfer.data_frames + member) * transfer.capacity
                if member < transfer.data_frames and start < end:
                    yield start, self._fetch(place)[: end - start]

    def hash_holds(self) -> bool:
        seen, stated = hashlib.sha256(), b""
        for start, data in self.pieces(with_hash=True):
            own = max(0, self.transfer.length - start)
            seen.update(data[:own])
            stated += data[own:]
        return seen.digest() == stated

    def _keep(self, data: Bytes) -> int:
        place = self._store.seek(0, 2)
        self._store.write(data.tobytes())
        return place

    def _fetch(self, place: int) -> bytes:
        self._store.seek(place)
        return self._store.read(self.transfer.capacity)
