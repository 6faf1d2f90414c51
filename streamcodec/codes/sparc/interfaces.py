"""What the codec and the blocks need from a dictionary and from a decoder."""

from typing import NamedTuple, Protocol

from ...support.arrays import Doubles, Floats, Words
from .trace import Recorder


class Dictionary(Protocol):
    """L sections of columns X_j, each of squared length n, with the section's √P_ℓ applied."""

    power: Doubles  # P_ℓ
    samples: int
    section_size: int
    # If so, a section keeps only M / 2 columns: its other symbols pick their opposites.
    signed: bool

    def superpose(self, symbols: Words) -> Floats:
        """(frames, sections) to (frames, samples): the sum of the columns that the symbols pick."""

    def combine(self, weights: Floats) -> Floats:
        """(frames, sections, columns) to (frames, samples): the columns' weighted sum."""

    def correlate(self, frames: Floats) -> Floats:
        """The transpose of `combine`: each frame's inner product with each column."""


class Decisions(NamedTuple):
    symbols: Words  # (frames, sections)
    certainty: Floats  # the weight of each of those symbols


class Decoder(Protocol):
    def decode(self, samples: Floats, noise: Floats, recorder: Recorder | None = None) -> Decisions:
        """`noise` is each sample's variance, zero if unknown: one row, or one for each frame."""
