"""Band-limited interpolation at arbitrary instants."""

from ..support.arrays import Doubles, Floats
from .jit import kernel
from .lanes import TILE, lane_sum, load, splat

TAPS = 64
PHASES = 256


@kernel
def interpolate(table: Floats, signal: Floats, instants: Doubles, out: Floats) -> None:
    """`table` has PHASES + 1 filters. An instant whose taps would leave the signal gives zero."""
    for index, instant in enumerate(instants):
        out[index] = 0
        if TAPS // 2 - 1 <= instant < len(signal) - TAPS // 2:
            step = int(instant * PHASES)
            first, row = step // PHASES - (TAPS // 2 - 1), step % PHASES * TAPS
            between, total = splat(instant * PHASES - step), splat(0.0)
            for tap in range(0, TAPS, TILE):
                below, above = load(table, row + tap), load(table, row + TAPS + tap)
                total = total + (below + between * (above - below)) * load(signal, first + tap)
            out[index] = lane_sum(total)
