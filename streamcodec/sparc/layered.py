"""The layered soft successive decoder of the spread dictionary."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Words, aligned_floats
from ..kernels import layered
from ..kernels.hadamard import TILE
from ..kernels.tile import Beliefs
from ..outer.frame import OuterCode
from .interfaces import Decisions
from .spread import SpreadDictionary
from .trace import TRACE_STEPS, Recorder


@dataclass(frozen=True)
class LayeredDecoder:
    """Updates one tile at a time, so that the next already sees a cleaner residual."""

    dictionary: SpreadDictionary
    design_noise: float
    outer: OuterCode
    stop_early: bool  # as soon as the outer code can correct what is left

    def decode(self, samples: Floats, noise: Floats, recorder: Recorder | None = None) -> Decisions:
        shape = len(samples), len(self.dictionary.power)
        result = Decisions(np.zeros(shape, np.uint16), np.zeros(shape, np.float32))
        if not recorder:
            self._run(samples, noise, self._history(0), *result)
            return result
        for index in range(len(samples)):
            frame, history = slice(index, index + 1), self._history(TRACE_STEPS)
            own_noise = noise[frame] if len(noise) > 1 else noise
            self._run(
                samples[frame], own_noise, history, result.symbols[frame], result.certainty[frame]
            )
            for step in range(np.isfinite(history.level).sum()):
                recorder.record_likeliest(
                    step, frame, history.level[step], history.certainty[None, step]
                )
        return result

    def _history(self, steps: int) -> layered.History:
        certainty = np.empty((steps, len(self.dictionary.power)), np.float32)
        return layered.History(certainty, np.full(steps, np.nan, np.float32))

    def _run(
        self,
        samples: Floats,
        noise: Floats,
        history: layered.History,
        symbols: Words,
        certainty: Floats,
    ) -> None:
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
        layered.decode_frames(
            layout,
            beliefs,
            schedule,
            check,
            history,
            samples,
            noise,
            self.design_noise,
            symbols,
            certainty,
        )
