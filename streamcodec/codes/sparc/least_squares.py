"""Exhaustive search: the best that any decoder can do, for tiny codes."""

from functools import lru_cache

import numpy as np

from ...support.arrays import Doubles, Ints, Words
from ...support.errors import InputError
from .calibration import Fit
from .interfaces import Decisions, Dictionary
from .levels import Reading
from .successive import screen
from .trace import Recorder

MOST_CODEBOOK_BITS = 24  # log2 of codewords × samples


@lru_cache(maxsize=1)
def _codebook(dictionary: Dictionary) -> tuple[Words, Doubles, Doubles]:
    """Every message, its codeword, and that squared."""
    sections, bits = len(dictionary.power), dictionary.section_size.bit_length() - 1
    messages = np.arange(1 << bits * sections)[:, None] >> bits * np.arange(sections)
    symbols = (messages % dictionary.section_size).astype(np.uint16)
    codewords = dictionary.superpose(symbols).astype(np.float64)
    return symbols, codewords, codewords**2


class LeastSquaresDecoder:
    def __init__(self, dictionary: Dictionary, design_noise: float) -> None:
        bits = len(dictionary.power) * (dictionary.section_size.bit_length() - 1)
        if dictionary.samples << bits > 2**MOST_CODEBOOK_BITS:
            raise InputError(
                f"least squares would search 2^{bits} codewords of {dictionary.samples} samples, "
                f"and the limit is 2^{MOST_CODEBOOK_BITS} samples in all. Use the decoder 'amp'."
            )
        self._dictionary, self._design_noise = dictionary, design_noise

    def attempt(
        self, frames: Ints, reading: Reading, result: Decisions, recorder: Recorder | None
    ) -> dict[int, Fit]:
        messages, codewords, squares = _codebook(self._dictionary)  # type: ignore[arg-type]
        values, variance = screen(*reading, self._design_noise)
        for frame, samples, precision in zip(frames, values, 1 / variance, strict=True):
            scores = codewords @ (samples * precision) - squares @ precision / 2
            posterior = np.exp(scores - scores.max())
            result.symbols[frame] = best = messages[scores.argmax()]
            result.certainty[frame] = posterior @ (messages == best) / posterior.sum()
        if recorder:
            level = np.median(variance, axis=1)
            recorder.record_likeliest(0, frames, level, result.certainty[frames])
        return {}  # so few samples say too little of their scale
