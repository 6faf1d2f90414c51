"""Counting errors."""

from dataclasses import dataclass

import numpy as np

from ..support.arrays import Bytes, Ints
from .intervals import bursty_interval, proportion_interval

_ONES = np.array([byte.bit_count() for byte in range(256)], np.uint8)


def bit_errors(received: Bytes, sent: Bytes) -> Ints:
    """For each frame."""
    counts = np.zeros(len(sent), np.int64)
    damaged = (received != sent).any(axis=1)
    counts[damaged] = _ONES[received[damaged] ^ sent[damaged]].sum(axis=1)
    return counts


def describe_rate(rate: float, interval: tuple[float, float], in_full: bool = True) -> str:
    low, high = interval
    if in_full:
        text = f"{rate:.2e} [{low:.1e}, {high:.1e}]" if rate else f"0 (< {high:.1e})"
    else:
        text = f"{rate:.2e}" if rate else f"<{high:.1e}"
    return text.replace("e-0", "e-").replace("e+00", "")


@dataclass(frozen=True)
class Tally:
    """Counts that add up over batches, runs and machines."""

    frames: int = 0
    frame_errors: int = 0
    undetected_errors: int = 0
    bits: int = 0
    bit_errors: int = 0
    bit_error_squares: int = 0  # summed over frames, for the interval
    sections: int = 0
    section_errors: int = 0
    section_error_squares: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(getattr(self, name) + count for name, count in vars(other).items()))

    @property
    def frame_error_rate(self) -> float:
        return self.frame_errors / max(1, self.frames)

    @property
    def bit_error_rate(self) -> float:
        return self.bit_errors / max(1, self.bits)

    @property
    def frame_error_interval(self) -> tuple[float, float]:
        return proportion_interval(self.frame_errors, self.frames)

    @property
    def bit_error_interval(self) -> tuple[float, float]:
        return bursty_interval(self.bit_errors, self.bit_error_squares, self.bits, self.frames)

    @property
    def section_error_rate(self) -> float:
        return self.section_errors / max(1, self.sections)

    @property
    def section_error_interval(self) -> tuple[float, float]:
        errors, squares = self.section_errors, self.section_error_squares
        return bursty_interval(errors, squares, self.sections, self.frames)

    @property
    def possible(self) -> bool:
        return (
            self.undetected_errors <= self.frame_errors <= self.frames > 0
            and self.bit_errors <= self.bits
            and self.section_errors <= self.sections
        )
