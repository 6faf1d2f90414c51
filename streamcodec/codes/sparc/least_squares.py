"""Exhaustive search: the best that any decoder can do, for tiny codes."""

from functools import lru_cache

import numpy as np

from ...support.arrays import Doubles, Ints, Words
from ...support.errors import InputError
from .calibration import Calibrating, Fits
from .decoder import Context, Decisions
from .dictionaries import Dictionary
from .levels import Observed
from .successive import screen

MOST_CODEBOOK_BITS = 24  # log2 of codewords × samples


@lru_cache(maxsize=1)
def _codebook(dictionary: Dictionary) -> tuple[Words, Doubles, Doubles]:
    """Every message, its codeword, and that squared."""
    sections, bits = len(dictionary.power), dictionary.section_size.bit_length() - 1
    if dictionary.samples << sections * bits > 2**MOST_CODEBOOK_BITS:
        raise InputError(
            f"least squares would search 2^{sections * bits} codewords of {dictionary.samples} "
            f"samples, and the limit is 2^{MOST_CODEBOOK_BITS} samples in all. Use 'amp'."
        )
    messages = np.arange(1 << bits * sections)[:, None] >> bits * np.arange(sections)
    symbols = (messages % dictionary.section_size).astype(np.uint16)
    codewords = dictionary.superpose(symbols).astype(np.float64)
    return symbols, codewords, codewords**2


class LeastSquares(Calibrating):
    def attempt(self, context: Context, frames: Ints, given: Observed, result: Decisions) -> Fits:
        messages, codewords, squares = _codebook(context.dictionary)
        values, variance = screen(*given, context.code.design_noise)
        for frame, samples, precision in zip(frames, values, 1 / variance, strict=True):
            scores = codewords @ (samples * precision) - squares @ precision / 2
            posterior = np.exp(scores - scores.max())
            result.symbols[frame] = best = messages[scores.argmax()]
            result.certainty[frame] = posterior @ (messages == best) / posterior.sum()
        if recorder := context.recorder:
            recorder.record_likeliest(0, frames, np.median(variance, 1), result.certainty[frames])
        return {}  # so few samples say too little of their scale
