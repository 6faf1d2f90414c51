"""The layered soft successive decoder of the spread dictionary."""

from collections.abc import Callable

import numpy as np

from ...kernels import checks, layered, wave
from ...kernels.frame import Frame, noise_floor
from ...kernels.lanes import TILE
from ...kernels.tile import Beliefs
from ...support.arrays import Ints, aligned_floats
from ...support.errors import InputError
from ...support.settings import setting
from .calibration import Calibrating, Fit, Fits
from .decoder import Context, Decisions
from .levels import Observed
from .outer.frame import OuterCode
from .spread import SpreadDictionary
from .trace import TRACE_STEPS

_ERRORS_A_CHECK = 1.5  # with more expected, the checks say next to nothing and are not yet asked
# The beliefs, and what decodes a frame with them and says whether it knows that it succeeded.
Schedule = tuple[Beliefs, Callable[[Frame], bool | None]]


class Layered(Calibrating):
    """Updates one tile at a time, so that the next already sees a cleaner residual."""

    stop_early: bool = setting(True, about="stop once the outer code can correct what is left")

    def attempt(self, context: Context, frames: Ints, given: Observed, result: Decisions) -> Fits:
        code, dictionary, outer, recorder = context
        if not isinstance(dictionary, SpreadDictionary):
            raise InputError("the decoder 'layered' needs the spread dictionary. Use 'amp'.")
        shape = len(frames), (tiles := dictionary.tiles) * TILE
        symbols, certainty = np.zeros(shape, np.uint16), np.zeros(shape, np.float32)
        errors, (due, rest) = np.empty(tiles), np.empty((2, tiles), np.int64)
        steps = TRACE_STEPS if recorder else 0
        past, levels = np.empty((steps, code.sections), np.float32), np.empty(steps, np.float32)
        noises = [(row, noise_floor(row, code.design_noise)) for row in given.noise]
        beliefs, run = _coupled(dictionary) if code.window else self._block(dictionary, outer)
        # With half the errors that the outer code can correct, a frame is safe.
        safe, fits = outer.shape.words * outer.shape.parity / 4, {}
        for index, samples in enumerate(given.samples):
            levels.fill(np.nan)
            own = samples, *noises[index % len(noises)]
            frame = Frame(*own, symbols[index], certainty[index], errors, due, rest, past, levels)
            if not run(frame) and errors.sum() > safe:
                fits[int(frames[index])] = Fit.of(*own, beliefs.residual, beliefs.variance)
            if recorder:
                for step in np.flatnonzero(np.isfinite(levels)).tolist():
                    recorder.record_likeliest(step, [frames[index]], levels[step], past[None, step])
        result.symbols[frames] = symbols[:, : code.sections]
        result.certainty[frames] = certainty[:, : code.sections]
        return fits

    def _block(self, dictionary: SpreadDictionary, code: OuterCode) -> Schedule:
        layout, beliefs = dictionary.layout, _beliefs(dictionary, dictionary.tiles)
        shape, reed_solomon = code.shape, code.reed_solomon
        space = reed_solomon.workspace(shape.word_data + shape.parity)
        sizes = shape.section_bits, shape.field_bits, shape.parity_sections
        reach = shape.parity / 2 - 1 if self.stop_early and shape.words == 1 else -1.0
        outer = layered.OuterCheck(reed_solomon.tables, space, *sizes, reach)
        if not (checked := code.checks):
            return beliefs, lambda frame: layered.sweep_frame(layout, beliefs, frame, outer, 0.0)[1]
        messages, enough = _messages(dictionary.tiles, shape.checks), _ERRORS_A_CHECK * shape.checks

        def satisfy(frame: Frame) -> int:
            sweeps = layered.sweep_frame(layout, beliefs, frame, outer, enough)[0]
            return checks.satisfy_checks(layout, beliefs, frame, checked.graph, messages, sweeps)

        def run(frame: Frame) -> bool:
            if (outcome := satisfy(frame)) == checks.NEGATED:
                frame.past_level.fill(np.nan)
                outcome = satisfy(frame._replace(samples=-frame.samples))
                np.negative(beliefs.residual, out=beliefs.residual)
            return outcome == checks.HOLD

        return beliefs, run


def _beliefs(dictionary: SpreadDictionary, tiles_kept: int) -> Beliefs:
    size, tile = dictionary.samples, dictionary.layout.chips * TILE
    return Beliefs(*aligned_floats(size, size, tiles_kept * tile, tile, tile))


def _coupled(dictionary: SpreadDictionary) -> Schedule:
    layout, window = dictionary.layout, dictionary.window
    span = dictionary.tiles * window // (dictionary.samples - window) + wave.FRONT_TILES
    beliefs = _beliefs(dictionary, min(dictionary.tiles, wave.ring_tiles(span)))
    return beliefs, lambda frame: wave.follow_wave(layout, beliefs, frame, window, span)


def _messages(tiles: int, count: int) -> checks.Messages:
    row = checks.ROW
    edges = (part.reshape(tiles, 2, row) for part in aligned_floats(*[2 * tiles * row] * 2))
    rows = (part.reshape(-1, row) for part in aligned_floats(count * checks.FIELD, 2 * row))
    scratch = *aligned_floats(row, row, 2 * row), np.empty(count, np.uint16)
    return checks.Messages._make([*edges, *rows, *scratch])
