"""The schedule for spatially coupled frames, in which decoding travels as a wave."""

from .frame import SETTLED, Frame, forget, remember, step, survey, take_in
from .jit import helper, kernel
from .lanes import TILE
from .spreading import Layout
from .tile import Beliefs

_PATIENCE = 100  # sweeps in which the front does not move
_DECODED = 0.06  # the share of sections in doubt at which the front moves on
_FAINT = 0.3  # mean certainty


def ring_tiles(span: int) -> int:
    return 2 * span + span // 4 + 1


@helper
def _doubt_near(frame: Frame, tile: int) -> float:
    """The share of the sections that are in doubt in the next few tiles."""
    end, total = min(tile + 4, len(frame.doubt)), 0.0
    for other in range(tile, end):
        total += frame.doubt[other]
    return total / (TILE * (end - tile))


@kernel
def follow_wave(layout: Layout, beliefs: Beliefs, frame: Frame, window: int, span: int) -> None:
    """Update the tiles around the decoded front. `span` tiles start within one window, and the
    ring of estimates must hold `ring_tiles(span)`, or all tiles."""
    tiles, samples = len(frame.doubt), len(frame.samples)
    take_in(layout, beliefs, frame)
    back = front = entered = sweep = stalled = 0
    while back < tiles:
        start = (samples - window) * front // tiles
        trust, level = survey(beliefs, frame, start, start + window)
        recent = 1.0
        for tile in range(back, min(tiles, front + span + span // 4)):
            if tile == entered:
                forget(layout, beliefs, tile)
                entered += 1
            if frame.due[tile] > sweep:
                continue
            step(layout, beliefs, frame, tile, sweep, trust)
            # The tiles after faint ones lie deeper in interference, and would learn nothing yet.
            recent += (1 - frame.doubt[tile] / TILE - recent) / 8
            if recent < _FAINT and stalled < 3:
                break
        remember(frame, len(frame.past_level) * front // tiles, level / trust)
        sweep, stalled = sweep + 1, stalled + 1
        while front < entered and _doubt_near(frame, front) < _DECODED:
            front, stalled = front + 1, 0
        if stalled == _PATIENCE:
            break
        # A window behind the front, a tile's samples are as clean as they will get.
        last = front - span if front < tiles else back + span // 4 + 1
        while back < min(last, tiles):
            if frame.doubt[back] > SETTLED / 2:
                step(layout, beliefs, frame, back, sweep, trust)
            back += 1
