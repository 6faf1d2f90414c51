"""The schedule for spatially coupled frames, in which decoding travels as a wave."""

from .frame import SETTLED, Frame, clear_tile, initialise, measure_noise, record, step
from .jit import helper, kernel
from .lanes import TILE
from .spreading import Layout
from .tile import Beliefs

_PATIENCE = 100  # sweeps in which the front does not move
_DECODED = 0.06  # the expected section error rate at which the front moves on
_FAINT = 0.3  # mean certainty
_MEMORY = 8  # tiles in that mean, so that one unlucky tile does not end a sweep
FRONT_TILES = 4  # that judge the front together, for the same reason


def ring_tiles(span: int) -> int:
    return 2 * span + span // 4 + 1


@helper
def _error_rate_near(frame: Frame, tile: int) -> float:
    """The expected section error rate in the next few tiles."""
    end, total = min(tile + FRONT_TILES, len(frame.errors)), 0.0
    for other in range(tile, end):
        total += frame.errors[other]
    return total / (TILE * (end - tile))


@kernel
def follow_wave(layout: Layout, beliefs: Beliefs, frame: Frame, window: int, span: int) -> None:
    """Update the tiles around the decoded front. `span` tiles start within one window, and the
    ring of estimates must hold `ring_tiles(span)`, or all tiles."""
    tiles, samples = len(frame.errors), len(frame.samples)
    initialise(layout, beliefs, frame)
    back = front = entered = sweep = stalled = 0
    while back < tiles:
        start = (samples - window) * front // tiles
        damping, level = measure_noise(beliefs, frame, start, start + window)
        recent = 1.0
        for tile in range(back, min(tiles, front + span + span // 4)):
            if tile == entered:
                clear_tile(layout, beliefs, tile)
                entered += 1
            if frame.due[tile] > sweep:
                continue
            step(layout, beliefs, frame, tile, sweep, damping)
            # The tiles after faint ones lie deeper in interference, and would learn nothing yet.
            recent += (1 - frame.errors[tile] / TILE - recent) / _MEMORY
            if recent < _FAINT and stalled < 3:
                break
        record(frame, len(frame.past_level) * front // tiles, level / damping)
        sweep, stalled = sweep + 1, stalled + 1
        while front < entered and _error_rate_near(frame, front) < _DECODED:
            front, stalled = front + 1, 0
        if stalled == _PATIENCE:
            break
        # A window behind the front, a tile's samples are as clean as they will get.
        last = front - span if front < tiles else back + span // 4 + 1
        while back < min(last, tiles):
            if frame.errors[back] > SETTLED / 2:
                step(layout, beliefs, frame, back, sweep, damping)
            back += 1
