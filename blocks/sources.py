"""Sources that make up their own data."""

import sys
from collections.abc import Iterator

import numpy as np

from streamcodec.arrays import Bytes, Ints
from streamcodec.code import Code
from streamcodec.kernels.noise import fill_random
from streamcodec.modem.modes import ModeOrProfile
from streamcodec.profiles import DEFAULT_PROFILE, resolve
from streamcodec.runtime import Block
from streamcodec.seeded import Seeded
from streamcodec.settings import setting
from streamcodec.streams import Payloads, Signal, Symbols


def _spans(first: int, count: int | None, size: int) -> Iterator[tuple[int, int]]:
    end = sys.maxsize if count is None else first + count
    return ((start, min(start + size, end)) for start in range(first, end, size))


class RandomFrames(Seeded):
    profile: ModeOrProfile = setting(
        DEFAULT_PROFILE, about="a profile, a mode, or a code's parameters"
    )
    frames: int | None = setting(None, about="how many; endless if not given", ge=0, lt=2**62)
    first_frame: int = setting(0, about="the first frame's number", ge=0, lt=2**62)
    batch: int | None = setting(None, about="frames at a time, at most", ge=1)

    def _batches(self, code: Code, size: int) -> Iterator[tuple[Ints, Bytes]]:
        """Frame numbers, and `size` random bytes for each."""
        key, batch = self.key, min(self.batch or code.batch_frames, code.batch_frames)
        for start, end in _spans(self.first_frame, self.frames, batch):
            numbers = np.arange(start, end, dtype=np.int64)
            words = np.empty((len(numbers), -(-size // 8)), "<u8")
            fill_random(key, numbers, words)
            yield numbers, words.view(np.uint8)[:, :size]


class BitSource(RandomFrames):
    """Random payloads."""

    def process(self) -> Iterator[Payloads]:
        code = resolve(self.profile)
        for numbers, values in self._batches(code, code.payload_bytes):
            yield Payloads(code=code, numbers=numbers, values=values, ok=np.ones(len(values), bool))


class SymbolSource(RandomFrames):
    """Random section symbols, to study the inner code alone.

    No CRC or parity is sent, so all of a frame's bits count towards its rate and Eb/N0.
    """

    def process(self) -> Iterator[Symbols]:
        code = resolve(self.profile)
        bits = code.sections * code.outer.section_bits
        for numbers, values in self._batches(code, 2 * code.sections):
            symbols = values.view("<u2") & np.uint16(code.section_size - 1)
            yield Symbols(code=code, numbers=numbers, values=symbols, information_bits=bits)


class NullSource(Block):
    """Silence."""

    samples: int | None = setting(None, about="how many; endless if not given", ge=0, lt=2**62)
    batch: int = setting(2**17, about="samples at a time", ge=1, le=2**22)

    def process(self) -> Iterator[Signal]:
        silence = np.zeros(self.batch, np.float32)
        for start, end in _spans(0, self.samples, self.batch):
            yield Signal(values=silence[: end - start])
