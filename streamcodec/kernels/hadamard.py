"""The Walsh-Hadamard transform of sixteen columns at once."""

from ..arrays import Floats
from .jit import inline
from .lanes import WIDTH, Lanes, load, store

TILE = 16  # columns side by side; part of the wire format, whatever the register's width

Four = tuple[Lanes, Lanes, Lanes, Lanes]


@inline
def transform4(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> Four:
    a, b, c, d = a + b, a - b, c + d, c - d
    return a + c, b + d, a - c, b - d


@inline
def load4(x: Floats, at: int, step: int) -> Four:
    """The transform of four rows, `step` apart."""
    return transform4(
        load(x, at), load(x, at + step), load(x, at + 2 * step), load(x, at + 3 * step)
    )


@inline
def store4(x: Floats, at: int, step: int, rows: Four) -> None:
    store(x, at, rows[0])
    store(x, at + step, rows[1])
    store(x, at + 2 * step, rows[2])
    store(x, at + 3 * step, rows[3])


@inline
def _radix8(x: Floats, end: int, step: int) -> None:
    for block in range(0, end, 8 * step):
        for at in range(block, block + step, WIDTH):
            a, b, c, d = load4(x, at, step)
            e, f, g, h = load4(x, at + 4 * step, step)
            store4(x, at, step, (a + e, b + f, c + g, d + h))
            store4(x, at + 4 * step, step, (a - e, b - f, c - g, d - h))


@inline
def hadamard(x: Floats, rows: int, done: int) -> None:
    """Transform x, `rows` rows of TILE, in place. Groups of `done` rows are already transformed."""
    end, step = rows * TILE, done * TILE
    while 8 * step <= end and 16 * step != end:
        _radix8(x, end, step)
        step *= 8
    while 4 * step <= end:
        for block in range(0, end, 4 * step):
            for at in range(block, block + step, WIDTH):
                store4(x, at, step, load4(x, at, step))
        step *= 4
    if step < end:
        for at in range(0, step, WIDTH):
            a, b = load(x, at), load(x, at + step)
            store(x, at, a + b)
            store(x, at + step, a - b)
