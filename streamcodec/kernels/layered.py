"""The schedule for frames whose tiles all overlap: which comes next, and when to stop."""

from typing import NamedTuple

import numpy as np

from ..support.arrays import Words
from .bits import regroup_row
from .frame import ERASED, Frame, clear_tile, initialise, measure_noise, record, step
from .galois import Tables, Workspace, locate, start_locator
from .jit import helper, kernel
from .lanes import TILE, load, store
from .spreading import Layout, amplitudes
from .tile import Beliefs

_MOST_SWEEPS = 400  # high rates pass through their levels of power one by one
_SURE = 1e-4  # sections expected to be wrong
_PATIENCE = 8  # sweeps without progress before a frame is given up
_GAIN_SHARE, _LEAST_GAIN, _AMPLE_GAIN = 0.01, 0.001, 8  # in expected errors: what is progress
_ASK_SHARE, _ASK_STEP = 0.8, 0.2  # after a no, the errors must fall by both to pay for asking again
_RECOUNT_DROP = 1024  # a variance that has fallen by this factor has lost ten of its bits
_FAINT = 0.1  # mean certainty, above that of chance


class OuterCheck(NamedTuple):
    """Enough of the outer code to ask whether it can finish the job."""

    tables: Tables
    space: Workspace
    section_bits: int
    field_bits: int
    parity_sections: int
    reach: float  # ask once fewer sections than this are expected to be wrong


@helper
def _recount_variance(layout: Layout, beliefs: Beliefs, frame: Frame) -> None:
    """Sum the variance afresh: float32 updates leave errors as large as a fast code's noise."""
    noise, least_noise = frame.noise, frame.least_noise
    for at in range(len(noise)):
        if beliefs.variance[at] < ERASED / 2:
            beliefs.variance[at] = max(noise[at], np.float32(least_noise))
    for row in range(len(layout.offset)):
        amplitude = amplitudes(layout, row, load(layout.gain, row // layout.chips * TILE))
        at, own = layout.offset[row], load(beliefs.estimate, row * TILE)
        unknown = (amplitude - own) * (amplitude + own)
        store(beliefs.variance, at, load(beliefs.variance, at) + unknown)


@helper
def _correctable(outer: OuterCheck, symbols: Words) -> bool:
    """Whether the outer code finds the errors with two parity symbols to spare, which a word
    beyond its reach does about once in (field size)² times."""
    parity, dividend = outer.tables.parity, outer.space.dividend
    data = len(symbols) - outer.parity_sections
    for at in range(data):
        dividend[at] = symbols[np.uint64(outer.parity_sections + at)]
    regroup_row(symbols, outer.section_bits, dividend[data : data + parity], outer.field_bits)
    start_locator(outer.tables, outer.space)
    return 2 * locate(outer.tables, outer.space, data + parity, 0) + 2 <= parity


@kernel
def sweep_frame(
    layout: Layout, beliefs: Beliefs, frame: Frame, outer: OuterCheck, enough: float
) -> tuple[int, bool]:
    """Decode until the outer code can take over or progress ends. Once fewer than `enough` sections
    are expected to be wrong, go on only while that halves.

    Returns the number of sweeps, and whether the frame is all but sure to pass.
    """
    tiles = len(frame.errors)
    initialise(layout, beliefs, frame)
    expected = least = float(layout.sections)
    ask_below, faint, counted_at = outer.reach, _FAINT + 2 / layout.chips, 1.0
    stalled = sweep = entered = 0
    while sweep < _MOST_SWEEPS and stalled < _PATIENCE and expected > _SURE:
        before = expected
        damping, level = measure_noise(beliefs, frame, 0, len(frame.samples))
        if sweep and level < counted_at / _RECOUNT_DROP:
            _recount_variance(layout, beliefs, frame)
            counted_at = level
        recent = 1.0
        for tile in range(tiles):
            if frame.due[tile] > sweep and (stalled == 0 or (sweep + tile) % 4):
                continue
            if tile == entered:
                clear_tile(layout, beliefs, tile)
                entered += 1
            expected += step(layout, beliefs, frame, tile, sweep, damping)
            if expected < ask_below:
                if _correctable(outer, frame.symbols[: layout.sections]):
                    expected = 0.0
                    break
                ask_below = _ASK_SHARE * expected - _ASK_STEP
            # The tiles after faint ones are weaker still, and would learn nothing yet.
            recent += (1 - frame.errors[tile] / TILE - recent) / 2
            if recent < faint and stalled < 2:
                break
        for tile in range(entered, tiles):
            clear_tile(layout, beliefs, tile)
        entered = tiles
        record(frame, sweep, level / damping)
        sweep, stalled = sweep + 1, stalled + 1
        if before / 2 < expected < enough:
            break
        if expected < least - min(_GAIN_SHARE * least + _LEAST_GAIN, _AMPLE_GAIN):
            least, stalled = expected, 0
    return sweep, expected <= _SURE
