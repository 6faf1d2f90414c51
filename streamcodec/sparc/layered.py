"""The layered soft successive decoder of the spread dictionary."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, aligned_floats
from ..kernels import checks, layered, wave
from ..kernels.frame import Frame, noise_floor
from ..kernels.lanes import TILE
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
        sections, tiles = len(self.dictionary.power), self.dictionary.tiles
        shape = len(samples), tiles * TILE
        symbols, certainty = np.zeros(shape, np.uint16), np.zeros(shape, np.float32)
        doubt, (due, rest) = np.empty(tiles), np.empty((2, tiles), np.int64)
        steps = TRACE_STEPS if recorder else 0
        past, levels = np.empty((steps, sections), np.float32), np.empty(steps, np.float32)
        floors = [noise_floor(row, self.design_noise) for row in noise]
        run = self._coupled() if self.dictionary.window else self._block()
        for index, frame in enumerate(samples):
            levels.fill(np.nan)
            own = noise[index % len(noise)], floors[index % len(noise)]
            run(
                Frame(frame, *own, symbols[index], certainty[index], doubt, due, rest, past, levels)
            )
            if recorder:
                for step in np.flatnonzero(np.isfinite(levels)).tolist():
                    recorder.record_likeliest(step, [index], levels[step], past[None, step])
        return Decisions(symbols[:, :sections], certainty[:, :sections])

    def _beliefs(self, tiles_kept: int) -> Beliefs:
        size, tile = self.dictionary.samples, self.dictionary.layout.chips * TILE
        return Beliefs(*aligned_floats(size, size, tiles_kept * tile, tile, tile))

    def _coupled(self) -> Callable[[Frame], object]:
        dictionary, window = self.dictionary, self.dictionary.window
        span = dictionary.tiles * window // (dictionary.samples - window) + 4
        beliefs = self._beliefs(min(dictionary.tiles, wave.ring_tiles(span)))
        return lambda frame: wave.follow_wave(dictionary.layout, beliefs, frame, window, span)

    def _block(self) -> Callable[[Frame], object]:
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
        if not self.outer.checks:
            return lambda frame: layered.sweep_frame(layout, beliefs, frame, outer, 0.0)
        graph, messages = self.outer.checks.graph, _messages(self.dictionary.tiles, shape.checks)

        def run(frame: Frame) -> None:
            # A check says next to nothing while many of its sections are in doubt.
            sweeps = layered.sweep_frame(layout, beliefs, frame, outer, 1.5 * shape.checks)
            checks.satisfy_checks(layout, beliefs, frame, graph, messages, sweeps)

        return run


def _messages(tiles: int, count: int) -> checks.Messages:
    row = checks.ROW
    sent, later, earlier, told, heard, work, doubled = aligned_floats(
        2 * tiles * row, 2 * tiles * row, count * checks.FIELD, 2 * row, row, row, 2 * row
    )
    by_edge = sent.reshape(tiles, 2, row), later.reshape(tiles, 2, row)
    by_row = earlier.reshape(-1, row), told.reshape(2, row)
    return checks.Messages(*by_edge, *by_row, heard, work, doubled, np.empty(count, np.uint16))
