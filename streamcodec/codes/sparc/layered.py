"""The layered soft successive decoder of the spread dictionary."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...kernels import checks, layered, wave
from ...kernels.frame import Frame, noise_floor
from ...kernels.lanes import TILE
from ...kernels.tile import Beliefs
from ...support.arrays import Ints, aligned_floats
from .calibration import Fit
from .interfaces import Decisions
from .levels import Reading
from .outer.frame import OuterCode
from .spread import SpreadDictionary
from .trace import TRACE_STEPS, Recorder

# The beliefs, and what decodes a frame with them and says whether it knows that it succeeded.
Schedule = tuple[Beliefs, Callable[[Frame], bool]]


@dataclass(frozen=True)
class LayeredDecoder:
    """Updates one tile at a time, so that the next already sees a cleaner residual."""

    dictionary: SpreadDictionary
    design_noise: float
    outer: OuterCode
    stop_early: bool  # as soon as the outer code can correct what is left

    def attempt(
        self, frames: Ints, reading: Reading, result: Decisions, recorder: Recorder | None
    ) -> dict[int, Fit]:
        sections, tiles = len(self.dictionary.power), self.dictionary.tiles
        shape = len(frames), tiles * TILE
        symbols, certainty = np.zeros(shape, np.uint16), np.zeros(shape, np.float32)
        doubt, (due, rest) = np.empty(tiles), np.empty((2, tiles), np.int64)
        steps = TRACE_STEPS if recorder else 0
        past, levels = np.empty((steps, sections), np.float32), np.empty(steps, np.float32)
        noises = [(row, noise_floor(row, self.design_noise)) for row in reading.noise]
        beliefs, run = self._coupled() if self.dictionary.window else self._block()
        # With half the doubt that the outer code can bear, a frame is safe.
        safe, fits = self.outer.shape.words * self.outer.shape.parity / 4, {}
        for index, samples in enumerate(reading.samples):
            levels.fill(np.nan)
            own = samples, *noises[index % len(noises)]
            frame = Frame(*own, symbols[index], certainty[index], doubt, due, rest, past, levels)
            if not run(frame) and doubt.sum() > safe:
                fits[int(frames[index])] = Fit.of(*own, beliefs.residual, beliefs.variance)
            if recorder:
                for step in np.flatnonzero(np.isfinite(levels)).tolist():
                    recorder.record_likeliest(step, [frames[index]], levels[step], past[None, step])
        result.symbols[frames] = symbols[:, :sections]
        result.certainty[frames] = certainty[:, :sections]
        return fits

    def _beliefs(self, tiles_kept: int) -> Beliefs:
        size, tile = self.dictionary.samples, self.dictionary.layout.chips * TILE
        return Beliefs(*aligned_floats(size, size, tiles_kept * tile, tile, tile))

    def _coupled(self) -> Schedule:
        dictionary, window = self.dictionary, self.dictionary.window
        span = dictionary.tiles * window // (dictionary.samples - window) + 4
        beliefs = self._beliefs(min(dictionary.tiles, wave.ring_tiles(span)))

        def run(frame: Frame) -> bool:
            wave.follow_wave(dictionary.layout, beliefs, frame, window, span)
            return False

        return beliefs, run

    def _block(self) -> Schedule:
        layout, shape = self.dictionary.layout, self.outer.shape
        beliefs, reed_solomon = self._beliefs(self.dictionary.tiles), self.outer.reed_solomon
        outer = layered.OuterCheck(
            reed_solomon.tables,
            reed_solomon.workspace(shape.word_data + shape.parity),
            shape.section_bits,
            shape.field_bits,
            shape.parity_sections,
            reach=shape.parity / 2 - 1 if self.stop_early and shape.words == 1 else -1.0,
        )
        if not (parity_checks := self.outer.checks):
            return beliefs, lambda frame: layered.sweep_frame(layout, beliefs, frame, outer, 0.0)[1]
        messages = _messages(self.dictionary.tiles, shape.checks)
        checking = parity_checks.graph, messages, parity_checks.negated_sums

        def satisfy(frame: Frame) -> int:
            # A check says next to nothing while many of its sections are in doubt.
            sweeps = layered.sweep_frame(layout, beliefs, frame, outer, 1.5 * shape.checks)[0]
            return checks.satisfy_checks(layout, beliefs, frame, *checking, sweeps)

        def run(frame: Frame) -> bool:
            if (outcome := satisfy(frame)) == checks.NEGATED:
                frame.past_level.fill(np.nan)
                outcome = satisfy(frame._replace(samples=-frame.samples))
                np.negative(beliefs.residual, out=beliefs.residual)
            return outcome == checks.HOLD

        return beliefs, run


def _messages(tiles: int, count: int) -> checks.Messages:
    row = checks.ROW
    sent, later, earlier, told, heard, work, doubled = aligned_floats(
        2 * tiles * row, 2 * tiles * row, count * checks.FIELD, 2 * row, row, row, 2 * row
    )
    by_edge = sent.reshape(tiles, 2, row), later.reshape(tiles, 2, row)
    by_row = earlier.reshape(-1, row), told.reshape(2, row)
    return checks.Messages(*by_edge, *by_row, heard, work, doubled, np.empty(count, np.uint16))
