"""The layered soft successive decoder of the spread dictionary."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, aligned_floats
from ..kernels import layered
from ..kernels.hadamard import TILE
from ..kernels.tile import Beliefs
from ..outer.frame import OuterCode
from .interfaces import Decisions
from .spread import SpreadDictionary


@dataclass(frozen=True)
class LayeredDecoder:
    """Updates one tile at a time, so that the next already sees a cleaner residual."""

    dictionary: SpreadDictionary
    # Told of less noise than the code was designed for, the decoder turns confidently wrong.
    least_noise: float
    outer: OuterCode
    stop_early: bool  # as soon as the outer code can correct what is left

    def decode(self, samples: Floats, noise: Floats) -> Decisions:
        layout, shape = self.dictionary.layout, self.outer.shape
        size, tile, tiles = samples.shape[1], layout.chips * TILE, len(layout.gain) // TILE
        r, v, e, q, scores, totals, leaders = aligned_floats(
            size, size, tiles * tile, tile, tile, TILE, TILE
        )
        beliefs = Beliefs(r, v, e, q, scores, totals, leaders.view(np.int32))
        schedule = layered.Schedule(np.empty(tiles), *np.empty((2, tiles), np.int64))
        reed_solomon = self.outer.reed_solomon
        check = layered.OuterCheck(
            reed_solomon.tables,
            reed_solomon.workspace(shape.sections),
            shape.section_bits,
            shape.field_bits,
            shape.parity_sections,
            reach=shape.parity / 2 - 1 if self.stop_early else -1.0,
        )
        symbols = np.zeros((len(samples), layout.sections), np.uint16)
        certainty = np.zeros(symbols.shape, np.float32)
        layered.decode_frames(
            layout, beliefs, schedule, check, samples, noise, self.least_noise, symbols, certainty
        )
        return Decisions(symbols, certainty)
