"""The layered decoder's loop over one frame: which tile comes next, and when to stop."""

from typing import NamedTuple

import numpy as np

from ..arrays import Doubles, Floats, Ints, Words
from .bits import regroup
from .galois import Tables, Workspace, locate, start_locator
from .hadamard import TILE
from .jit import helper, kernel
from .lanes import WIDTH, lane_sum, load, maximum, splat, store, where_at_least
from .spreading import Layout
from .tile import Beliefs, cancel, decide, listen, weigh

ERASED = 1e6  # the variance of a sample that says nothing

_MOST_SWEEPS = 400
_PATIENCE = 8  # sweeps without progress before a frame is given up
_SETTLED = 0.05  # a tile with less doubt is visited ever more rarely


class Schedule(NamedTuple):
    doubt: Doubles  # each tile's expected number of wrong sections
    due: Ints  # the sweep in which each tile is next visited
    rest: Ints  # how long each settled tile last waited


class History(NamedTuple):
    """One frame's state after each sweep, if there are rows for it. Later sweeps share the last."""

    certainty: Floats  # (steps, sections)
    level: Floats  # the noise and interference at the sweep's start; NaN if there was none


class OuterCheck(NamedTuple):
    """Enough of the outer code to ask whether it can finish the job."""

    tables: Tables
    space: Workspace
    section_bits: int
    field_bits: int
    parity_sections: int
    reach: float  # ask once fewer sections than this are expected to be wrong


@helper
def _noise_floor(noise: Floats, design_noise: float) -> float:
    """The least variance to assume for any sample.

    Told of a better channel than the code was designed for, the decoder turns confidently wrong.
    Where some samples are worse than designed, the best may make up for them.
    """
    stride = len(noise) // 400 | 1
    worst = 0.0
    for at in range(0, len(noise), stride):
        worst = max(worst, noise[at])
    floor = design_noise
    while worst > design_noise and floor > design_noise / 16:
        surplus = 0.0
        for at in range(0, len(noise), stride):
            variance = max(noise[at], floor / 1.5) if noise[at] < ERASED else ERASED
            surplus += np.log1p(1 / variance) - np.log1p(1 / design_noise)
        if surplus > 0:
            break
        floor /= 1.5
    return floor


@helper
def _start(
    layout: Layout, beliefs: Beliefs, samples: Floats, noise: Floats, least_noise: float
) -> None:
    """Take the samples in. One that is not finite, or absurdly large, is an erasure."""
    floor = np.float32(least_noise)
    for at in range(len(samples)):
        variance = layout.power[at] + (floor if noise[at] < floor else noise[at])
        usable = (variance < ERASED) & (samples[at] * samples[at] < np.float32(100) * variance)
        beliefs.residual[at] = samples[at] if usable else 0
        beliefs.variance[at] = variance if usable else ERASED


@helper
def _recount_variance(layout: Layout, beliefs: Beliefs, noise: Floats, least_noise: float) -> None:
    """Sum the variance afresh: float32 updates leave errors as large as a fast code's noise."""
    for at in range(len(noise)):
        if beliefs.variance[at] < ERASED / 2:
            beliefs.variance[at] = max(noise[at], np.float32(least_noise))
    for row in range(len(layout.offset)):
        for lane in range(0, TILE, WIDTH):
            at, gain = (
                layout.offset[row] + lane,
                load(layout.gain, row // layout.chips * TILE + lane),
            )
            amplitude, own = (
                splat(layout.amplitude[row]) * gain,
                load(beliefs.estimate, row * TILE + lane),
            )
            unknown = (amplitude - own) * (amplitude + own)
            store(beliefs.variance, at, load(beliefs.variance, at) + unknown)


@helper
def _survey(beliefs: Beliefs, least_noise: float) -> tuple[float, float]:
    """The residual's power over its predicted variance, and that variance's harmonic mean."""
    surprise = precision = count = splat(0.0)
    for at in range(0, len(beliefs.residual) - WIDTH + 1, WIDTH):
        variance = maximum(load(beliefs.variance, at), splat(least_noise))
        residual, inverse = load(beliefs.residual, at), splat(1.0) / variance
        surprise = surprise + residual * residual * inverse
        precision = precision + inverse
        count = count + where_at_least(variance, splat(ERASED / 2), splat(0.0), splat(1.0))
    heard = max(lane_sum(count), 1.0)
    return lane_sum(surprise) / heard, heard / lane_sum(precision)


@helper
def _correctable(outer: OuterCheck, symbols: Words) -> bool:
    """Whether the outer code finds the errors with two parity symbols to spare, which a word
    beyond its reach does about once in (field size)² times."""
    parity, dividend = outer.tables.parity, outer.space.dividend
    data = len(symbols) - outer.parity_sections
    for at in range(data):
        dividend[at] = symbols[np.uint64(outer.parity_sections + at)]
    regroup(symbols, outer.section_bits, dividend[data : data + parity], outer.field_bits)
    start_locator(outer.tables, outer.space)
    return 2 * locate(outer.tables, outer.space, data + parity, 0) + 2 <= parity


@helper
def _decode_frame(
    layout: Layout,
    beliefs: Beliefs,
    schedule: Schedule,
    outer: OuterCheck,
    history: History,
    samples: Floats,
    noise: Floats,
    least_noise: float,
    symbols: Words,
    certainty: Floats,
) -> None:
    tiles, doubt = len(schedule.doubt), schedule.doubt
    _start(layout, beliefs, samples, noise, least_noise)
    for tile in range(tiles):
        doubt[tile] = min(TILE, layout.sections - tile * TILE)
        schedule.due[tile] = schedule.rest[tile] = 0
    for at in range(0, len(beliefs.estimate), WIDTH):
        store(beliefs.estimate, at, splat(0.0))
    expected = least_expected = float(layout.sections)
    ask_below = outer.reach
    faint = 0.1 + 2 / layout.chips
    counted_at = 1.0
    stalled = 0
    for sweep in range(_MOST_SWEEPS):
        surprise, level = _survey(beliefs, least_noise)
        if level < counted_at / 1024:
            _recount_variance(layout, beliefs, noise, least_noise)
            counted_at = level
        # A residual above its predicted variance means more noise than we were told.
        trust = min(1 / surprise, 1.0)
        recent = 1.0
        for tile in range(tiles):
            if schedule.due[tile] > sweep and (stalled == 0 or (sweep + tile) % 4):
                continue
            listen(layout, beliefs, tile, least_noise)
            weigh(layout, beliefs, trust)
            now = decide(layout, beliefs, tile, symbols, certainty)
            cancel(layout, beliefs, tile, trust)
            expected += now - doubt[tile]
            doubt[tile] = now
            schedule.rest[tile] = 2 * schedule.rest[tile] + 3 if now < _SETTLED else 0
            schedule.due[tile] = sweep + 1 + schedule.rest[tile]
            if expected < ask_below:
                if _correctable(outer, symbols):
                    expected = 0.0
                    break
                ask_below = 0.8 * expected - 0.2
            # The tiles after these are weaker still, and would learn nothing yet.
            recent += (1 - now / TILE - recent) / 2
            if recent < faint and stalled < 2:
                break
        if len(history.level):
            step = min(sweep, len(history.level) - 1)
            history.level[step] = level / trust
            for section in range(layout.sections):
                history.certainty[step, section] = certainty[section]
        if expected < 1e-4:
            break
        if expected < 0.99 * least_expected - 0.001 or expected < least_expected - 8:
            least_expected, stalled = expected, 0
        else:
            stalled += 1
            if stalled == _PATIENCE:
                break


@kernel
def decode_frames(
    layout: Layout,
    beliefs: Beliefs,
    schedule: Schedule,
    outer: OuterCheck,
    history: History,
    samples: Floats,
    noise: Floats,
    design_noise: float,
    symbols: Words,
    certainty: Floats,
) -> None:
    """Decode each frame. `noise` has one row for all frames, or one for each."""
    for index in range(len(samples)):
        if index < len(noise):
            least_noise = _noise_floor(noise[index], design_noise)
        _decode_frame(
            layout, beliefs, schedule, outer, history, samples[index], noise[index % len(noise)],
            least_noise, symbols[index], certainty[index],
        )  # fmt: skip
