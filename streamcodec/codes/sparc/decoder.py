"""What every inner decoder is, ours and yours."""

from typing import NamedTuple

from ...support.arrays import Floats, Words
from ...support.settings import Checked
from .code import Code
from .dictionaries import Dictionary
from .outer.frame import OuterCode
from .trace import Recorder


class Context(NamedTuple):
    code: Code
    dictionary: Dictionary
    outer: OuterCode
    recorder: Recorder | None  # for the trace, if one is wanted


class Decisions(NamedTuple):
    symbols: Words  # (frames, sections)
    certainty: Floats  # the posterior probability of each of those symbols


class Decoder(metaclass=Checked):
    """Its fields are its settings. Threads share it, so it keeps no state."""

    def decide(self, context: Context, samples: Floats, noise: Floats) -> tuple[Words, Floats]:
        """`Decisions`. `noise` has each sample's variance, or zero: one row, or one a frame."""
        raise NotImplementedError
