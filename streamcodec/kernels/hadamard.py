"""The Walsh-Hadamard transform of sixteen columns at once."""

from ..support.arrays import Floats
from .jit import inline
from .lanes import TILE, Lanes, butterfly, load, store

Four = tuple[Lanes, Lanes, Lanes, Lanes]


@inline
def transform4(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> Four:
    (a, b), (c, d) = butterfly(a, b), butterfly(c, d)
    (a, c), (b, d) = butterfly(a, c), butterfly(b, d)
    return a, b, c, d


@inline
def load4(x: Floats, at: int, step: int) -> Four:
    """The transform of four rows, `step` apart."""
    a, b = load(x, at), load(x, at + step)
    return transform4(a, b, load(x, at + 2 * step), load(x, at + 3 * step))


@inline
def store4(x: Floats, at: int, step: int, rows: Four) -> None:
    store(x, at, rows[0])
    store(x, at + step, rows[1])
    store(x, at + 2 * step, rows[2])
    store(x, at + 3 * step, rows[3])


@inline
def _store2(x: Floats, at: int, step: int, a: Lanes, b: Lanes) -> None:
    """Store the transform of two rows."""
    a, b = butterfly(a, b)
    store(x, at, a)
    store(x, at + step, b)


@inline
def _radix8(x: Floats, end: int, step: int) -> None:
    for block in range(0, end, 8 * step):
        for at in range(block, block + step, TILE):
            a, b, c, d = load4(x, at, step)
            e, f, g, h = load4(x, at + 4 * step, step)
            _store2(x, at, 4 * step, a, e)
            _store2(x, at + step, 4 * step, b, f)
            _store2(x, at + 2 * step, 4 * step, c, g)
            _store2(x, at + 3 * step, 4 * step, d, h)


@inline
def hadamard_between(x: Floats, rows: int, small: int, large: int) -> None:
    """The stages that lead from transforms of `small` rows to transforms of `large` ones."""
    end, step, last = rows * TILE, small * TILE, large * TILE
    while 8 * step <= last and 16 * step != last:
        _radix8(x, end, step)
        step *= 8
    while 4 * step <= last:
        for block in range(0, end, 4 * step):
            for at in range(block, block + step, TILE):
                store4(x, at, step, load4(x, at, step))
        step *= 4
    if step < last:
        for block in range(0, end, 2 * step):
            for at in range(block, block + step, TILE):
                _store2(x, at, step, load(x, at), load(x, at + step))


@inline
def hadamard(x: Floats, rows: int) -> None:
    """Transform x, `rows` rows of TILE, in place."""
    hadamard_between(x, rows, 1, rows)
