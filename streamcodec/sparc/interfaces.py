"""What the codec and the blocks need from a dictionary and from a decoder."""

from typing import NamedTuple, Protocol

from ..arrays import Floats, Words


class Dictionary(Protocol):
    def superpose(self, symbols: Words) -> Floats:
        """(frames, sections) to (frames, samples): the sum of the columns that the symbols pick."""


class Decisions(NamedTuple):
    symbols: Words  # (frames, sections)
    certainty: Floats  # the weight of each of those symbols


class Decoder(Protocol):
    def decode(self, samples: Floats, noise: Floats) -> Decisions:
        """`noise` is each sample's variance, zero if unknown: one row, or one for each frame."""
