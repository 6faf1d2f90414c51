"""The soft successive decoder's step on one tile of sixteen sections: score, weigh, cancel.

Each phase also does the two stages of the Hadamard transform that lie next to it, while its rows
are in registers. docs/codec.md defines chip, row, tile and wave.
"""

from typing import NamedTuple

import numpy as np

from ..support.arrays import Floats
from .hadamard import hadamard_between, load4, store4, transform4
from .jit import inline
from .lanes import (
    TILE,
    Lanes,
    butterfly,
    clip,
    integer_as_bits,
    load,
    maximum,
    most_negative,
    multiply_add,
    negated,
    splat,
    store,
    tagged,
)
from .spreading import Layout, amplitudes

# Read as a float's bits, the integer x * _EXP_SCALE + _EXP_BIAS is e**x within 4%.
_EXP_SCALE = 12102203.0
_EXP_BIAS = 1064866805.0
_EXP_FLOOR = 3.0e8  # about e**-63, well clear of denormals, which are slow

# No chip counts for more. That bounds every exponent, and blunts impulsive noise.
_MOST_LLR = 4.0
# A mean this near ±1 is taken as ±1, so that a decided section leaves no trace in the residual.
_SNAP = 1 - 2e-6
_Shared = tuple[Floats, Lanes, Lanes, Lanes]


class Beliefs(NamedTuple):
    """What the decoder believes about one frame, and its scratch space for one tile."""

    residual: Floats  # r: the samples less every chip's estimate
    variance: Floats  # v: the noise plus what is still unknown, for each sample
    estimate: Floats  # e: each chip's extrinsic mean, which leaves out its own sample
    llr: Floats  # q: half the log-likelihood ratio of each of the tile's chips
    scores: Floats  # the tile's transform


@inline
def first_estimate(layout: Layout, beliefs: Beliefs, tile: int) -> int:
    """Where a tile's estimates lie. A coupled frame's tiles take turns in a ring."""
    size = layout.chips * TILE
    return tile % (len(beliefs.estimate) // size) * size


@inline
def _chip_llr(
    layout: Layout, beliefs: Beliefs, row: int, slot: int, shared: tuple[Floats, Lanes, Lanes]
) -> Lanes:
    estimate, gain, floor = shared
    at, amplitude = layout.offset[np.uint64(row)], amplitudes(layout, row, gain)
    own = load(estimate, slot)
    others = maximum(load(beliefs.variance, at) + own * own - amplitude * amplitude, floor)
    llr = clip(amplitude * (load(beliefs.residual, at) + own) / others, _MOST_LLR)
    store(beliefs.llr, slot, llr)
    return llr


@inline
def score_tile(layout: Layout, beliefs: Beliefs, tile: int, least_noise: float) -> Lanes:
    """Score every positive symbol: the Hadamard transform of q = a (r + e) / (v − a² + e²).

    Returns each section's largest score, with that symbol in the lowest bits.
    """
    estimate = beliefs.estimate[first_estimate(layout, beliefs, tile) :]
    shared = estimate, load(layout.gain, tile * TILE), splat(least_noise)
    for chip in range(0, layout.chips, 4):
        row, slot = tile * layout.chips + chip, chip * TILE
        rows = transform4(
            _chip_llr(layout, beliefs, row, slot, shared),
            _chip_llr(layout, beliefs, row + 1, slot + TILE, shared),
            _chip_llr(layout, beliefs, row + 2, slot + 2 * TILE, shared),
            _chip_llr(layout, beliefs, row + 3, slot + 3 * TILE, shared),
        )
        store4(beliefs.scores, slot, TILE, rows)
    hadamard_between(beliefs.scores, layout.chips, 4, layout.chips // 4)
    return _find_best(layout, beliefs.scores)


@inline
def untagged(layout: Layout, score: Lanes) -> Lanes:
    return tagged(score, -2 * layout.chips, 0)


@inline
def _find_best(layout: Layout, scores: Floats) -> Lanes:
    # A row's number in the mantissa's lowest bits makes one maximum find both. It is not stored,
    # as it would turn a score of zero into a denormal.
    quarter, keep = layout.chips // 4, -2 * layout.chips
    high, low = splat(0.0), splat(-0.0)
    for row in range(quarter):
        a, b, c, d = load4(scores, row * TILE, quarter * TILE)
        bare = untagged(layout, a), untagged(layout, b), untagged(layout, c), untagged(layout, d)
        store4(scores, row * TILE, quarter * TILE, bare)
        a, b = tagged(a, keep, row), tagged(b, keep, row + quarter)
        c, d = tagged(c, keep, row + 2 * quarter), tagged(d, keep, row + 3 * quarter)
        high = maximum(high, maximum(maximum(a, b), maximum(c, d)))
        low = most_negative(low, most_negative(most_negative(a, b), most_negative(c, d)))
    if layout.choices < layout.chips:
        high, low = splat(0.0), splat(-0.0)
        for row in range(layout.choices):
            score = tagged(load(scores, row * TILE), keep, row)
            high, low = maximum(high, score), most_negative(low, score)
    return maximum(high, tagged(low, 2**31 - 1, layout.choices))


@inline
def likelihoods(score: Lanes, top: Lanes, damping: float) -> tuple[Lanes, Lanes]:
    """e**(damping (±score − top))."""
    scale, floor = splat(_EXP_SCALE * damping), splat(_EXP_FLOOR)
    bias = splat(_EXP_BIAS) - top * scale
    plus, minus = multiply_add(score, scale, bias), multiply_add(score, negated(scale), bias)
    return integer_as_bits(maximum(plus, floor)), integer_as_bits(maximum(minus, floor))


@inline
def _weight(
    scores: Floats, at: int, top: Lanes, damping: float, total: Lanes
) -> tuple[Lanes, Lanes]:
    both, lead = butterfly(*likelihoods(load(scores, at), top, damping))
    return lead, total + both


@inline
def weigh(layout: Layout, scores: Floats, top: Lanes, damping: float) -> Lanes:
    """Turn the scores into softmax weights, P(+row) − P(−row), and return their normaliser."""
    step, total = layout.chips // 4 * TILE, splat(0.0)
    if layout.choices < layout.chips:
        for at in range(0, 4 * step, TILE):
            weight = splat(0.0)
            if at < layout.choices * TILE:
                weight, total = _weight(scores, at, top, damping, total)
            store(scores, at, weight)
        hadamard_between(scores, layout.chips, layout.chips // 4, layout.chips)
        return total
    for at in range(0, step, TILE):
        a, total = _weight(scores, at, top, damping, total)
        b, total = _weight(scores, at + step, top, damping, total)
        c, total = _weight(scores, at + 2 * step, top, damping, total)
        d, total = _weight(scores, at + 3 * step, top, damping, total)
        store4(scores, at, step, transform4(a, b, c, d))
    return total


@inline
def _extrinsic(
    layout: Layout, beliefs: Beliefs, row: int, slot: int, shared: _Shared, mean: Lanes
) -> None:
    estimate, gain, total, scale = shared
    at = layout.offset[np.uint64(row)]
    own_odds = integer_as_bits(load(beliefs.llr, slot) * scale + splat(_EXP_BIAS))
    plus, minus = butterfly(total, mean)
    plus, minus = maximum(plus, splat(0.0)), maximum(minus, splat(0.0))
    lead = multiply_add(negated(minus), own_odds, plus)
    new = amplitudes(layout, row, gain) * (lead / multiply_add(minus, own_odds, plus))
    old = load(estimate, slot)
    change = new - old
    store(estimate, slot, new)
    store(beliefs.residual, at, load(beliefs.residual, at) - change)
    store(beliefs.variance, at, load(beliefs.variance, at) - change * (new + old))


@inline
def cancel(layout: Layout, beliefs: Beliefs, tile: int, total: Lanes, damping: float) -> None:
    """Put each chip's extrinsic estimate, e = a (t − tanh q) / (1 − t tanh q), into r and v.

    t is the chip's posterior mean: the Hadamard transform of the weights, over their `total`.
    """
    hadamard_between(beliefs.scores, layout.chips, 4, layout.chips // 4)
    estimate = beliefs.estimate[first_estimate(layout, beliefs, tile) :]
    gain, scale = load(layout.gain, tile * TILE), splat(2 * _EXP_SCALE * damping)
    shared = estimate, gain, total * splat(_SNAP), scale
    for chip in range(0, layout.chips, 4):
        row, slot = tile * layout.chips + chip, chip * TILE
        a, b, c, d = load4(beliefs.scores, slot, TILE)
        _extrinsic(layout, beliefs, row, slot, shared, a)
        _extrinsic(layout, beliefs, row + 1, slot + TILE, shared, b)
        _extrinsic(layout, beliefs, row + 2, slot + 2 * TILE, shared, c)
        _extrinsic(layout, beliefs, row + 3, slot + 3 * TILE, shared, d)
