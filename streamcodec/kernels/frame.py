"""What all the layered decoder's schedules do to a frame: start, measure the noise, step a tile."""

from typing import NamedTuple

import numpy as np

from ..support.arrays import Doubles, Floats, Ints, Words
from .jit import helper, inline, kernel
from .lanes import (
    TILE,
    Lanes,
    lane_sum,
    load,
    maximum,
    splat,
    store,
    store_words,
    tagged,
    where_at_least,
)
from .spreading import Layout
from .tile import Beliefs, cancel, first_estimate, likelihoods, score_tile, untagged, weigh

ERASED = 1e6  # the variance of a sample that says nothing
_OUTLIER = 100  # times the variance; a square as large is damage, not signal
_SPARE_SNR = 1.5  # 1.8 dB, as uneven noise costs more than its capacity says
_FLOOR_STEP, _LEAST_FLOOR = 1.5, 1 / 16  # of the design's noise: a coarse search is quick
_SUBSAMPLE = 400  # variances, which is enough to judge their capacity
SETTLED = 0.05  # a tile with fewer expected errors is visited ever more rarely


class Frame(NamedTuple):
    """One frame's input, its output, and its tiles' bookkeeping."""

    samples: Floats
    noise: Floats
    least_noise: float
    symbols: Words  # in whole tiles, as the certainties are
    certainty: Floats
    errors: Doubles  # each tile's expected number of wrong sections
    due: Ints  # the sweep in which each tile is next visited
    rest: Ints  # how long each settled tile last waited
    # The state after each sweep, if there are rows for it. Later sweeps share the last.
    past_certainty: Floats
    past_level: Floats


@kernel
def noise_floor(noise: Floats, design_noise: float) -> float:
    """The least variance to assume for any sample.

    Told of a better channel than the code was designed for, the decoder turns confidently wrong.
    Where some samples are worse than designed, the best may make up for them, with some to spare.
    """
    stride = len(noise) // _SUBSAMPLE | 1
    worst = 0.0
    for at in range(0, len(noise), stride):
        worst = max(worst, noise[at])
    floor = design_noise
    while worst > design_noise and floor > design_noise * _LEAST_FLOOR:
        surplus = 0.0
        for at in range(0, len(noise), stride):
            variance = max(noise[at], floor / _FLOOR_STEP) if noise[at] < ERASED else ERASED
            surplus += np.log1p(1 / variance) - np.log1p(_SPARE_SNR / design_noise)
        if surplus > 0:
            break
        floor /= _FLOOR_STEP
    return floor


@helper
def initialise(layout: Layout, beliefs: Beliefs, frame: Frame) -> None:
    """A sample that is not finite, or absurdly large, is an erasure."""
    samples, noise, floor = frame.samples, frame.noise, np.float32(frame.least_noise)
    for at in range(len(samples)):
        variance = layout.power[at] + (floor if noise[at] < floor else noise[at])
        usable = (variance < ERASED) & (samples[at] * samples[at] < np.float32(_OUTLIER) * variance)
        beliefs.residual[at] = samples[at] if usable else 0
        beliefs.variance[at] = variance if usable else ERASED
    for tile in range(len(frame.errors)):
        frame.errors[tile] = min(TILE, layout.sections - tile * TILE)
        frame.due[tile] = frame.rest[tile] = 0


@helper
def clear_tile(layout: Layout, beliefs: Beliefs, tile: int) -> None:
    """Clear the place where a tile's estimates will be kept."""
    first = first_estimate(layout, beliefs, tile)
    for at in range(first, first + layout.chips * TILE, TILE):
        store(beliefs.estimate, at, splat(0.0))


@helper
def measure_noise(beliefs: Beliefs, frame: Frame, start: int, end: int) -> tuple[float, float]:
    """The factor for these samples' log-likelihood ratios, and their variances' harmonic mean.

    A residual above its predicted variance means more noise than the decoder was told of.
    """
    chi_square = precision = count = splat(0.0)
    for at in range(start, min(end, len(beliefs.residual)) - TILE + 1, TILE):
        variance = maximum(load(beliefs.variance, at), splat(frame.least_noise))
        residual, inverse = load(beliefs.residual, at), splat(1.0) / variance
        chi_square = chi_square + residual * residual * inverse
        precision = precision + inverse
        count = count + where_at_least(variance, splat(ERASED / 2), splat(0.0), splat(1.0))
    usable = max(lane_sum(count), 1.0)
    return usable / max(lane_sum(chi_square), usable), usable / max(lane_sum(precision), 1e-9)


@inline
def decide(
    layout: Layout, frame: Frame, tile: int, sweep: int, best: Lanes, certainty: Lanes
) -> float:
    """Write down a tile's decisions, and when it is next due. Returns its added errors."""
    first = tile * TILE
    store_words(frame.symbols, first, tagged(best, 2 * layout.choices - 1, 0))
    store(frame.certainty, first, certainty)
    in_use = load(layout.gain, first)
    before = frame.errors[tile]
    errors = lane_sum(where_at_least(splat(0.0), in_use, splat(0.0), splat(1.0) - certainty))
    frame.errors[tile] = errors
    frame.rest[tile] = 2 * frame.rest[tile] + 3 if errors < SETTLED else 0
    frame.due[tile] = sweep + 1 + frame.rest[tile]
    return float(errors - before)


@inline
def step(
    layout: Layout, beliefs: Beliefs, frame: Frame, tile: int, sweep: int, damping: float
) -> float:
    best = score_tile(layout, beliefs, tile, frame.least_noise)
    top = untagged(layout, best)
    total = weigh(layout, beliefs.scores, top, damping)
    plus, minus = likelihoods(top, top, damping)
    change = decide(layout, frame, tile, sweep, best, (plus - minus) / total)
    cancel(layout, beliefs, tile, total, damping)
    return change


@helper
def record(frame: Frame, row: int, level: float) -> None:
    if len(frame.past_level):
        row = min(row, len(frame.past_level) - 1)
        frame.past_level[row] = level
        for section in range(frame.past_certainty.shape[1]):
            frame.past_certainty[row, section] = frame.certainty[section]
