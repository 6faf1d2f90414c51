"""Parity checks over GF(256) between sections: their graph, and a systematic encoder."""

import numpy as np

from ....kernels import checks
from ....kernels.lanes import TILE
from ....support import splitmix
from ....support.arrays import Bytes, Ints, Words
from .reed_solomon import field_tables


def _times(left: Ints | Bytes | Words, right: Ints | Bytes | Words) -> Bytes:
    exp, log = field_tables(8)
    return np.asarray(exp[log[left] + log[right]], np.uint8)


def _graph(tiles: int, check_tiles: int) -> checks.Graph:
    """The first tiles form a ring through the checks, which lets them hold the parity, as its
    ratios cancel for no allowed size."""
    tile = np.arange(tiles)
    other = tile + 1 + tile // check_tiles % (check_tiles - 1)
    ends = np.column_stack([tile, other]) % check_tiles
    # Tiles between the same checks take different turns while they can, and different ratios of
    # coefficients. Two that agreed in both would give words of only two sections.
    pair = ends.min(axis=1) * check_tiles + ends.max(axis=1)
    rank = np.array([np.count_nonzero(pair[:index] == pair[index]) for index in tile])
    shifts = splitmix.stream(splitmix.key("turns", 0), check_tiles**2) % np.uint64(TILE)
    ratios = splitmix.stream(splitmix.key("ratios", 0), 255).argsort()
    direction = np.where(ends[:, 0] < ends[:, 1], 1, -1)
    turn = direction * (7 * rank + shifts[pair].astype(int)) % TILE
    first = (splitmix.stream(splitmix.key("coefficients", 0), tiles) % np.uint64(255)).astype(int)
    ratio = direction * ratios[tile % 255]
    coefficients = field_tables(8)[0][np.column_stack([first, first + ratio]) % 255]
    product = _times(coefficients[..., None], np.arange(checks.FIELD))
    return checks.Graph(ends, np.column_stack([0 * turn, turn]), product, np.empty(0, np.uint16))


def _inverse(matrix: Bytes) -> Bytes:
    """Gauss-Jordan elimination."""
    exp, log = field_tables(8)
    size = len(matrix)
    rows = np.hstack([matrix, np.eye(size, dtype=np.uint8)])
    for index in range(size):
        pivot = index + np.flatnonzero(rows[index:, index])[0]
        rows[[index, pivot]] = rows[[pivot, index]]
        unit = _times(rows[index], exp[255 - log[rows[index, index]]])
        others = np.flatnonzero(rows[:, index])
        rows[others] ^= _times(rows[others, index, None], unit)
        rows[index] = unit
    return rows[:, size:]


class ParityChecks:
    """Each section takes part in two of `count` checks. The first `count` sections are parity."""

    def __init__(self, sections: int, count: int) -> None:
        self.count, self.graph = count, _graph(sections // TILE, count // TILE)
        self._solver = _inverse(self.sums(np.eye(count, dtype=np.uint16)).T.astype(np.uint8))
        # Negating a frame flips the top bit of every symbol.
        negated = self.sums(np.full((1, sections), checks.FIELD // 2, np.uint16))[0]
        self.graph = self.graph._replace(negated_sums=negated)

    def sums(self, symbols: Words) -> Words:
        """Each frame's checks; all zero for a codeword."""
        sums = np.empty((len(symbols), self.count), np.uint16)
        for frame, out in zip(symbols, sums, strict=True):
            checks.syndrome(self.graph, frame, out)
        return sums

    def encode(self, data: Words) -> Words:
        symbols = np.pad(data, ((0, 0), (self.count, 0)))
        for frame, sums in zip(symbols, self.sums(symbols), strict=True):
            frame[: self.count] = np.bitwise_xor.reduce(_times(self._solver, sums), axis=1)
        return symbols
