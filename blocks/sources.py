"""Sources that make up their own data."""

import sys
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from streamcodec.codes.interface import FrameCode, Uncoded
from streamcodec.codes.measurable import FrameSource
from streamcodec.codes.profiles import DEFAULT_PROFILE, resolve
from streamcodec.codes.sparc.code import Code
from streamcodec.codes.streams import Payloads, Symbols
from streamcodec.kernels.noise import fill_random
from streamcodec.phy.modes import ModeOrProfile, mode_or_profile
from streamcodec.runtime.seeded import Seeded
from streamcodec.support.arrays import Bytes, Ints
from streamcodec.support.settings import SettingError, setting
from streamcodec.theory import ebn0_from_snr


class RandomFrames(FrameSource, Seeded):
    profile: ModeOrProfile | None = setting(
        None, about="a profile, a mode, or a code's parameters; by default block-1", fixed=True
    )
    batch: int | None = setting(None, about="frames at a time, at most", ge=1, fixed=True)

    @property
    def code(self) -> FrameCode:
        return mode_or_profile(DEFAULT_PROFILE if self.profile is None else self.profile)

    def batch_frames(self) -> int:
        return self.code.batch_frames

    def design_ebn0_db(self) -> float:
        code = self.code
        return ebn0_from_snr(code.design_snr, code.true_rate) if isinstance(code, Code) else 0.0

    def _batches(self, size: int) -> Iterator[tuple[Ints, Bytes]]:
        """Frame numbers, and `size` random bytes for each."""
        key, batch = self.key, min(self.batch or sys.maxsize, self.batch_frames())
        end = sys.maxsize if self.frames is None else self.first_frame + self.frames
        for start in range(self.first_frame, end, batch):
            numbers = np.arange(start, min(start + batch, end), dtype=np.int64)
            words = np.empty((len(numbers), -(-size // 8)), "<u8")
            fill_random(key, numbers, words)
            yield numbers, words.view(np.uint8)[:, :size]


class BitSource(RandomFrames):
    """Random payloads."""

    payload_bytes: int | None = setting(
        None, about="in place of a profile: payloads with no code", ge=1, le=2**21, fixed=True
    )

    declares_power: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.payload_bytes and self.profile is not None:
            raise SettingError("give a profile or payload_bytes, not both", ("payload_bytes",))

    @property
    def code(self) -> FrameCode:
        return Uncoded(self.payload_bytes) if self.payload_bytes else super().code

    def process(self) -> Iterator[Payloads]:
        code = self.code
        for numbers, values in self._batches(code.payload_bytes):
            yield Payloads(code=code, numbers=numbers, values=values, ok=np.ones(len(values), bool))


class SymbolSource(RandomFrames):
    """Random section symbols, to study the inner code alone.

    No CRC or parity is sent, so all of a frame's bits count towards its rate and Eb/N0.
    """

    declares_power: ClassVar[bool] = True

    def information_bits(self) -> int:
        code = resolve(self.code)
        return code.sections * code.outer.section_bits

    def process(self) -> Iterator[Symbols]:
        code, bits = resolve(self.code), self.information_bits()
        for numbers, values in self._batches(2 * code.sections):
            symbols = values.view("<u2") & np.uint16(code.section_size - 1)
            yield Symbols(code=code, numbers=numbers, values=symbols, information_bits=bits)
