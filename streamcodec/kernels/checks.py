"""Parity checks over GF(256) between sections, taken into the decoder's loop.

A check's symbols sum to zero, so its message is a product in the Hadamard domain. Checks come in
tiles of sixteen, as sections do, and each tile of sections has an edge to two of them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..support.arrays import Floats, Ints, Words
from .frame import Frame, decide, measure_noise, record
from .hadamard import hadamard, hadamard_between
from .jit import helper, inline, kernel
from .lanes import TILE, Lanes, load, maximum, minimum, splat, store, tagged, where_at_least
from .spreading import Layout
from .tile import Beliefs, cancel, likelihoods, score_tile

FIELD = 256
ROW = FIELD * TILE
_HALF = ROW // 2
_MOST_SWEEPS, _PATIENCE = 100, 15  # in all, and without progress: bounds on a lost frame
_PROGRESS = 0.99  # of the fewest errors that were expected so far
_LEAST_MESSAGE = 1e-4  # of the mean; rounding in the transform hides anything smaller
# Log-odds that the frame is negated: enough for a second try, and enough to end the first.
_LIKELY_NEGATED, _SURELY_NEGATED = 2.0, 30.0

HOLD, BROKEN, NEGATED = range(3)  # how `satisfy_checks` ends


class Graph(NamedTuple):
    check: Ints  # (tiles, 2): the tile of checks at each edge's end
    turn: Ints  # (tiles, 2): lane i meets the check in lane (i + turn) % 16
    product: NDArray[np.uint8]  # (tiles, 2, FIELD): each symbol times the edge's coefficient
    negated_sums: Words  # what the checks add up to if the frame is negated


class Messages(NamedTuple):
    """Spectra are (FIELD, TILE), flat."""

    to_check: Floats  # (tiles, 2, ROW): from the sections to each check
    later: Floats  # (tiles, 2, ROW): the product of what later tiles gave in the last sweep
    earlier: Floats  # (check tiles, ROW): the product of what earlier tiles gave in this one
    from_check: Floats  # (2, ROW): from the checks to the current tile
    likelihood: Floats  # (ROW,): the current tile's likelihoods
    work: Floats  # (ROW,)
    doubled: Floats  # (2 * ROW,): each row twice over, so that any turn is a plain load
    sums: Words  # (check tiles * TILE,)


@kernel
def syndrome(graph: Graph, symbols: Words, sums: Words) -> int:
    """Each check's sum. Returns how many are not zero."""
    for index in range(len(sums)):
        sums[index] = 0
    for section in range(len(symbols)):
        tile = section // TILE
        for edge in range(2):
            check = graph.check[tile, edge] * TILE + (section + graph.turn[tile, edge]) % TILE
            sums[check] ^= graph.product[tile, edge, symbols[section]]
    broken = 0
    for index in range(len(sums)):
        broken += sums[index] != 0
    return broken


@inline
def _flushed(value: Lanes) -> Lanes:
    """Zero in place of what would decay into denormals, which are slow."""
    return where_at_least(tagged(value, 2**31 - 1, 0), splat(1e-12), value, splat(0.0))


@helper
def _fill(spectrum: Floats, first_row: float, other_rows: float) -> None:
    for at in range(0, ROW, TILE):
        store(spectrum, at, splat(first_row if at < TILE else other_rows))


@helper
def _start_sweep(graph: Graph, messages: Messages, first: bool) -> None:
    for check in range(len(messages.earlier)):
        _fill(messages.earlier[check], 1.0, 1.0)
    for tile in range(len(graph.check) - 1, -1, -1):
        for edge in range(2):
            running = messages.earlier[graph.check[tile, edge]]
            later, to_check = messages.later[tile, edge], messages.to_check[tile, edge]
            if first:
                _fill(to_check, 1.0, 0.0)
            for at in range(0, ROW, TILE):
                store(later, at, load(running, at))
                store(running, at, _flushed(load(running, at) * load(to_check, at)))
    for check in range(len(messages.earlier)):
        _fill(messages.earlier[check], 1.0, 1.0)


@helper
def _check_to_section(graph: Graph, messages: Messages, tile: int, edge: int) -> None:
    """A check's extrinsic message about each symbol, from its other sections."""
    work, doubled, from_check = messages.work, messages.doubled, messages.from_check[edge]
    earlier, later = messages.earlier[graph.check[tile, edge]], messages.later[tile, edge]
    for at in range(0, ROW, TILE):
        store(work, at, load(earlier, at) * load(later, at))
    hadamard(work, FIELD)
    for row in range(FIELD):
        value = maximum(load(work, row * TILE), splat(_LEAST_MESSAGE))
        store(doubled, 2 * row * TILE, value)
        store(doubled, (2 * row + 1) * TILE, value)
    product, turn = graph.product[tile, edge], graph.turn[tile, edge]
    for symbol in range(FIELD):
        store(from_check, symbol * TILE, load(doubled, 2 * TILE * product[symbol] + turn))


@helper
def _section_to_check(graph: Graph, messages: Messages, tile: int, edge: int) -> None:
    """The extrinsic message to a check, from the samples and the other check."""
    work, doubled, other = messages.work, messages.doubled, messages.from_check[1 - edge]
    product, turn = graph.product[tile, edge], graph.turn[tile, edge]
    for symbol in range(FIELD):
        at, to = symbol * TILE, 2 * TILE * product[symbol]
        value = load(messages.likelihood, at) * load(other, at)
        store(doubled, to, value)
        store(doubled, to + TILE, value)
    for row in range(FIELD):
        store(work, row * TILE, load(doubled, (2 * row + 1) * TILE - turn))
    hadamard(work, FIELD)
    earlier, to_check = messages.earlier[graph.check[tile, edge]], messages.to_check[tile, edge]
    scale = splat(1.0) / load(work, 0)
    for at in range(0, ROW, TILE):
        value = load(work, at) * scale
        store(to_check, at, value)
        store(earlier, at, _flushed(load(earlier, at) * value))


@helper
def _symbol_likelihoods(messages: Messages, scores: Floats, best: Lanes, damping: float) -> None:
    for at in range(0, _HALF, TILE):
        plus, minus = likelihoods(load(scores, at), best, damping)
        store(messages.likelihood, at, plus)
        store(messages.likelihood, at + _HALF, minus)


@inline
def _weigh(messages: Messages, scores: Floats) -> tuple[Lanes, Lanes]:
    """As `weigh`, but with what the checks say. Returns the heaviest weight and the total."""
    likelihood, first, second = messages.likelihood, messages.from_check[0], messages.from_check[1]
    best = total = splat(0.0)
    for row in range(FIELD // 2):
        at, opposite = row * TILE, row * TILE + _HALF
        plus = load(likelihood, at) * load(first, at) * load(second, at)
        minus = load(likelihood, opposite) * load(first, opposite) * load(second, opposite)
        best = maximum(best, tagged(plus, -FIELD, row))
        best = maximum(best, tagged(minus, -FIELD, row + FIELD // 2))
        total = total + (plus + minus)
        store(scores, at, plus - minus)
    hadamard_between(scores, FIELD // 2, FIELD // 8, FIELD // 2)
    return best, total


@inline
def sweep_with_checks(
    layout: Layout,
    beliefs: Beliefs,
    frame: Frame,
    graph: Graph,
    messages: Messages,
    sweep: int,
    first: bool,
    damping: float,
) -> float:
    """Step every tile. Returns the number of sections that are expected to be wrong."""
    _start_sweep(graph, messages, first)
    expected = 0.0
    for tile in range(len(frame.errors)):
        best = score_tile(layout, beliefs, tile, frame.least_noise)
        _symbol_likelihoods(messages, beliefs.scores, best, damping)
        for edge in range(2):
            _check_to_section(graph, messages, tile, edge)
        for edge in range(2):
            _section_to_check(graph, messages, tile, edge)
        best, total = _weigh(messages, beliefs.scores)
        decide(layout, frame, tile, sweep, best, minimum(best / total, splat(1.0)))
        cancel(layout, beliefs, tile, total, damping)
        expected += frame.errors[tile]
    return expected


@helper
def _negation_odds(messages: Messages, negated_sums: Words) -> float:
    """The log-odds that the checks add up to a negated codeword's sums, rather than to zero."""
    work, log_odds = messages.work, 0.0
    for check in range(len(messages.earlier)):
        for at in range(0, ROW, TILE):
            store(work, at, load(messages.earlier[check], at))
        hadamard(work, FIELD)
        odds = 1.0
        for lane in range(TILE):
            negated = work[negated_sums[check * TILE + lane] * TILE + lane]
            odds *= max(negated, _LEAST_MESSAGE) / max(work[lane], _LEAST_MESSAGE)
        log_odds += np.log(odds)
    return log_odds


@kernel
def satisfy_checks(
    layout: Layout, beliefs: Beliefs, frame: Frame, graph: Graph, messages: Messages, done: int
) -> int:
    """Go on from the `done` plain sweeps with the checks, until they all hold or progress ends.

    The plain sweeps are blind to the frame's sign, but the checks are not: see `_negation_odds`.
    """
    least_expected, stalled, negated = float(layout.sections), 0, 0.0
    for sweep in range(done, done + _MOST_SWEEPS):
        if not syndrome(graph, frame.symbols, messages.sums):
            return HOLD
        if stalled == _PATIENCE or negated > _SURELY_NEGATED:
            break
        damping, level = measure_noise(beliefs, frame, 0, len(frame.samples))
        first = sweep == done
        expected = sweep_with_checks(layout, beliefs, frame, graph, messages, sweep, first, damping)
        record(frame, sweep, level / damping)
        stalled += 1
        if expected < _PROGRESS * least_expected:
            least_expected, stalled = expected, 0
        if first or stalled % 2:
            negated = max(negated, _negation_odds(messages, graph.negated_sums))
    mostly_broken = 2 * syndrome(graph, frame.symbols, messages.sums) > len(messages.sums)
    return NEGATED if mostly_broken and negated > _LIKELY_NEGATED else BROKEN
