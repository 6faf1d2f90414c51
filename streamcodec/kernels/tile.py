"""The soft successive decoder's step on one tile of sixteen sections: listen, weigh, cancel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, Words
from .hadamard import TILE, hadamard, load4, store4, transform4
from .jit import inline
from .lanes import WIDTH, Lanes, clip, integer_as_bits, load, maximum, splat, store, tagged
from .spreading import Layout

# Read as a float's bits, the integer x * _EXP_SCALE + _EXP_BIAS is e**x within 4%.
_EXP_SCALE = 12102203.0
_EXP_BIAS = 1064866805.0
_EXP_FLOOR = 3.0e8  # about e**-63, well clear of denormals, which are slow

# No chip counts for more. That bounds every exponent, and blunts impulsive noise.
_MOST_EVIDENCE = 4.0
# A mean this near ±1 is taken as ±1, so that a decided section leaves no trace in the residual.
_SNAP = 1 - 2e-6


class Beliefs(NamedTuple):
    """What the decoder believes about one frame, and its scratch space for one tile."""

    residual: Floats  # r: the samples less every chip's estimate
    variance: Floats  # v: the noise plus what is still unknown, for each sample
    estimate: Floats  # e: each chip's mean, without that chip's own evidence
    heard: Floats  # q: each of the tile's chips' evidence
    scores: Floats  # the tile's transform
    totals: Floats  # the tile's softmax normalisers
    leaders: NDArray[np.int32]  # the tile's largest scores, with the row in the lowest bits


@inline
def first_estimate(layout: Layout, beliefs: Beliefs, tile: int) -> int:
    """Where a tile's estimates lie. A coupled frame's tiles take turns in a ring."""
    size = layout.chips * TILE
    return tile % (len(beliefs.estimate) // size) * size


@inline
def _hear(
    layout: Layout,
    beliefs: Beliefs,
    row: int,
    lane: int,
    slot: int,
    shared: tuple[Floats, Lanes, Lanes],
) -> Lanes:
    estimate, gain, floor = shared
    at = layout.offset[np.uint64(row)] + lane
    amplitude = splat(layout.amplitude[np.uint64(row)]) * gain
    own = load(estimate, slot)
    others = maximum(load(beliefs.variance, at) - amplitude * amplitude + own * own, floor)
    evidence = clip(amplitude * (load(beliefs.residual, at) + own) / others, _MOST_EVIDENCE)
    store(beliefs.heard, slot, evidence)
    return evidence


@inline
def listen(layout: Layout, beliefs: Beliefs, tile: int, least_noise: float) -> None:
    """Score every positive symbol: the Hadamard transform of q = a (r + e) / (v − a² + e²)."""
    floor, estimate = splat(least_noise), beliefs.estimate[first_estimate(layout, beliefs, tile) :]
    for chip in range(0, layout.chips, 4):
        row = tile * layout.chips + chip
        for lane in range(0, TILE, WIDTH):
            shared = estimate, load(layout.gain, tile * TILE + lane), floor
            slot = chip * TILE + lane
            rows = transform4(
                _hear(layout, beliefs, row, lane, slot, shared),
                _hear(layout, beliefs, row + 1, lane, slot + TILE, shared),
                _hear(layout, beliefs, row + 2, lane, slot + 2 * TILE, shared),
                _hear(layout, beliefs, row + 3, lane, slot + 3 * TILE, shared),
            )
            store4(beliefs.scores, slot, TILE, rows)
    hadamard(beliefs.scores, layout.chips, 4)


@inline
def find_leaders(layout: Layout, beliefs: Beliefs, lane: int) -> Lanes:
    """Note the row of each lane's largest score by magnitude, and return that magnitude."""
    # A row number in the mantissa's lowest bits makes one maximum find both.
    magnitude_bits = 2**31 - layout.chips
    even = odd = splat(0.0)
    for row in range(0, layout.choices, 2):
        at = row * TILE + lane
        even = maximum(even, tagged(load(beliefs.scores, at), magnitude_bits, row))
        odd = maximum(odd, tagged(load(beliefs.scores, at + TILE), magnitude_bits, row + 1))
    top = maximum(even, odd)
    store(beliefs.leaders, lane, top)
    return top


@inline
def likelihoods(score: Lanes, top: Lanes, trust: float) -> tuple[Lanes, Lanes]:
    """e**(trust (±score − top))."""
    scale, floor = splat(_EXP_SCALE * trust), splat(_EXP_FLOOR)
    bias = splat(_EXP_BIAS) - top * scale
    return (
        integer_as_bits(maximum(bias + score * scale, floor)),
        integer_as_bits(maximum(bias - score * scale, floor)),
    )


@inline
def weigh(layout: Layout, beliefs: Beliefs, trust: float) -> None:
    """Turn the scores into softmax weights, P(+row) − P(−row), short of their normaliser."""
    scores = beliefs.scores
    for at in range(layout.choices * TILE, layout.chips * TILE, WIDTH):
        store(scores, at, splat(0.0))
    for lane in range(0, TILE, WIDTH):
        top, total = find_leaders(layout, beliefs, lane), splat(0.0)
        for at in range(lane, layout.choices * TILE, TILE):
            plus, minus = likelihoods(load(scores, at), top, trust)
            total = total + (plus + minus)
            store(scores, at, plus - minus)
        store(beliefs.totals, lane, total)


@inline
def decide(layout: Layout, beliefs: Beliefs, tile: int, symbols: Words, certainty: Floats) -> float:
    """Write down each section's heaviest symbol and its weight. Returns how many are expected
    to be wrong."""
    count, sure = min(TILE, layout.sections - tile * TILE), np.float32(0)
    for lane in range(count):
        # Unsigned indices spare the test for a negative one.
        here, section = np.uint64(lane), np.uint64(tile * TILE + lane)
        row = beliefs.leaders[here] & (layout.choices - 1)
        weight = beliefs.scores[np.uint64(row * TILE + lane)] / beliefs.totals[here]
        symbols[section] = row | (layout.choices & -np.int64(weight < 0))
        certainty[section] = abs(weight)
        sure += abs(weight)
    return count - float(sure)


@inline
def _tell(
    layout: Layout,
    beliefs: Beliefs,
    row: int,
    lane: int,
    slot: int,
    shared: tuple[Floats, Lanes, Lanes, Lanes],
    mean: Lanes,
) -> None:
    estimate, gain, total, scale = shared
    at = layout.offset[np.uint64(row)] + lane
    own_odds = integer_as_bits(load(beliefs.heard, slot) * scale + splat(_EXP_BIAS))
    plus = maximum(total + mean, splat(0.0))
    minus = maximum(total - mean, splat(0.0)) * own_odds
    new = splat(layout.amplitude[np.uint64(row)]) * gain * ((plus - minus) / (plus + minus))
    old = load(estimate, slot)
    change = new - old
    store(estimate, slot, new)
    store(beliefs.residual, at, load(beliefs.residual, at) - change)
    store(beliefs.variance, at, load(beliefs.variance, at) - change * (new + old))


@inline
def cancel(layout: Layout, beliefs: Beliefs, tile: int, trust: float) -> None:
    """Put each chip's new estimate, e = a (t − tanh q) / (1 − t tanh q), into r and v.

    t is the chip's posterior mean: the Hadamard transform of the weights.
    """
    hadamard(beliefs.scores, layout.chips, 4)
    scale = splat(2 * _EXP_SCALE * trust)
    estimate = beliefs.estimate[first_estimate(layout, beliefs, tile) :]
    for chip in range(0, layout.chips, 4):
        row = tile * layout.chips + chip
        for lane in range(0, TILE, WIDTH):
            slot, total = chip * TILE + lane, load(beliefs.totals, lane) * splat(_SNAP)
            shared = estimate, load(layout.gain, tile * TILE + lane), total, scale
            a, b, c, d = load4(beliefs.scores, slot, TILE)
            _tell(layout, beliefs, row, lane, slot, shared, a)
            _tell(layout, beliefs, row + 1, lane, slot + TILE, shared, b)
            _tell(layout, beliefs, row + 2, lane, slot + 2 * TILE, shared, c)
            _tell(layout, beliefs, row + 3, lane, slot + 3 * TILE, shared, d)
