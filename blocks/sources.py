"""Sources that make up their own data."""

import sys
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from streamcodec.codes.measurable import FrameSource
from streamcodec.codes.profiles import DEFAULT_PROFILE, resolve
from streamcodec.codes.sparc.code import Code
from streamcodec.codes.streams import Payloads, Symbols
from streamcodec.kernels.noise import fill_random
from streamcodec.phy.modes import ModeOrProfile
from streamcodec.runtime.seeded import Seeded
from streamcodec.support.arrays import Bytes, Ints
from streamcodec.support.settings import setting
from streamcodec.theory import ebn0_from_snr


def _spans(first: int, count: int | None, size: int) -> Iterator[tuple[int, int]]:
    end = sys.maxsize if count is None else first + count
    return ((start, min(start + size, end)) for start in range(first, end, size))


class RandomFrames(FrameSource, Seeded):
    profile: ModeOrProfile = setting(
        DEFAULT_PROFILE, about="a profile, a mode, or a code's parameters", fixed=True
    )
    batch: int | None = setting(None, about="frames at a time, at most", ge=1, fixed=True)

    def batch_frames(self) -> int:
        return resolve(self.profile).batch_frames

    def design_ebn0_db(self) -> float:
        code = resolve(self.profile)
        return ebn0_from_snr(code.design_snr, code.true_rate)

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

    declares_power: ClassVar[bool] = True

    def process(self) -> Iterator[Payloads]:
        code = resolve(self.profile)
        for numbers, values in self._batches(code, code.payload_bytes):
            yield Payloads(code=code, numbers=numbers, values=values, ok=np.ones(len(values), bool))


class SymbolSource(RandomFrames):
    """Random section symbols, to study the inner code alone.

    No CRC or parity is sent, so all of a frame's bits count towards its rate and Eb/N0.
    """

    declares_power: ClassVar[bool] = True

    def information_bits(self) -> int:
        code = resolve(self.profile)
        return code.sections * code.outer.section_bits

    def process(self) -> Iterator[Symbols]:
        code, bits = resolve(self.profile), self.information_bits()
        for numbers, values in self._batches(code, 2 * code.sections):
            symbols = values.view("<u2") & np.uint16(code.section_size - 1)
            yield Symbols(code=code, numbers=numbers, values=symbols, information_bits=bits)
