"""Sources that make up their own data."""

import sys
from collections.abc import Iterator

import numpy as np

from streamcodec.kernels.noise import fill_random
from streamcodec.profiles import DEFAULT_PROFILE, Profile, resolve
from streamcodec.runtime import Block
from streamcodec.settings import setting
from streamcodec.streams import Payloads, Signal

from .seeded import Seeded


def _spans(first: int, count: int | None, size: int) -> Iterator[tuple[int, int]]:
    end = sys.maxsize if count is None else first + count
    return ((start, min(start + size, end)) for start in range(first, end, size))


class BitSource(Seeded):
    """Random payloads."""

    profile: Profile = setting(DEFAULT_PROFILE, about="a profile's name, or a code's parameters")
    frames: int | None = setting(None, about="how many; endless if not given", ge=0, lt=2**62)
    first_frame: int = setting(0, about="the first frame's number", ge=0, lt=2**62)
    batch: int | None = setting(None, about="frames at a time, at most", ge=1)

    def process(self) -> Iterator[Payloads]:
        code, key = resolve(self.profile), self.key
        size = min(self.batch or code.batch_frames, code.batch_frames)
        for start, end in _spans(self.first_frame, self.frames, size):
            numbers = np.arange(start, end, dtype=np.int64)
            words = np.empty((len(numbers), -(-code.payload_bytes // 8)), "<u8")
            fill_random(key, numbers, words)
            values = words.view(np.uint8)[:, : code.payload_bytes]
            yield Payloads(code=code, numbers=numbers, values=values, ok=np.ones(len(values), bool))


class NullSource(Block):
    """Silence."""

    samples: int | None = setting(None, about="how many; endless if not given", ge=0, lt=2**62)
    batch: int = setting(2**16, about="samples at a time", ge=1, le=2**22)

    def process(self) -> Iterator[Signal]:
        silence = np.zeros(self.batch, np.float32)
        for start, end in _spans(0, self.samples, self.batch):
            yield Signal(values=silence[: end - start])
