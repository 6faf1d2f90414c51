"""Where the spread dictionary's rows lie. This is wire format, so offsets use whole numbers."""

import numpy as np

from ...kernels.lanes import TILE
from ...support import splitmix
from ...support.arrays import Doubles, Floats, Ints
from .dictionaries import Coupled

_LAYER_DEPTH = 8
_STEPS = 4096  # places in a window
_EVEN_REACH = 1024
_TILES_AT_ONCE = 512


def block_offsets(rows: int, samples: int, seed: int) -> Ints:
    """Share the rows among layers that each cover the frame evenly, in a shuffled order."""
    layers = max(1, rows * TILE // (_LAYER_DEPTH * samples))
    layer = np.arange(rows) * layers // rows
    size = np.bincount(layer)
    shuffle = np.lexsort((splitmix.stream(splitmix.key("order", seed), rows), layer))
    place = shuffle - (np.cumsum(size) - size)[layer]
    shift = (splitmix.stream(splitmix.key("shift", seed), layers) >> np.uint64(56)).astype(np.int64)
    return np.asarray((place * 256 + shift[layer]) * (samples - TILE + 1) // (size[layer] * 256))


def _window_profile(growth: float) -> tuple[Ints, Floats]:
    """For each 2**-16 of a tile's chips: their place in the window, of 2**20, and their amplitude.

    The chips' density and their power each grow by e**(growth / 2) along the window.
    """
    weights = [2**24]
    for _ in range(_STEPS - 1):
        weights.append(weights[-1] + weights[-1] * round(1000 * growth) // (2000 * _STEPS))
    weight = np.array(weights)
    before = np.cumsum(weight) - weight
    target = np.arange(2**16) * (weight.sum() >> 16)
    step = before.searchsorted(target, "right") - 1
    place = 256 * step + 256 * (target - before[step]) // weight[step]
    return place, np.sqrt(weight[step] / weight[0]).astype(np.float32)


def _window_starts(tiles: int, room: int, coupling: Coupled) -> tuple[Ints, Doubles]:
    """Where each tile's window starts, and how dense the tiles are there.

    Windows that all lay inside the frame would leave a ramp at each end half empty. So some hang
    over the ends, with all their chips in the part that is inside. They come more sparsely, which
    gives each more power, and lets the wave begin.
    """
    window = coupling.window
    edge = round(1000 * coupling.overhang) * np.arange(window)
    edge[: window // 4] = 0
    density = np.concatenate([edge, np.full(room - window + 1, 1000 * window), edge[::-1]])
    marks = (2 * np.arange(tiles) + 1) * (density.sum() // (2 * tiles))
    found = np.cumsum(density).searchsorted(marks, "right")
    return found - window, density[found] / (1000 * window)


def coupled_offsets(
    tiles: int, chips: int, samples: int, coupling: Coupled
) -> tuple[np.ndarray, Floats]:
    """Each tile's rows lie in a window that slides along the frame. Also gives their amplitudes."""
    rows, (place, loudness) = tiles * chips, _window_profile(coupling.growth)
    place = coupling.window * place >> 20
    start, density = _window_starts(tiles, samples - TILE, coupling)
    low = place.searchsorted(-start)
    inside = place.searchsorted(samples - TILE - start, "right") - low
    boost = np.sqrt(inside / 2**16 / density).astype(np.float32)
    wishes, amplitude = np.empty(rows, np.int64), np.empty(rows, np.float32)
    for first in range(0, tiles, _TILES_AT_ONCE):
        tile = np.arange(first, min(tiles, first + _TILES_AT_ONCE))[:, None]
        part = slice(first * chips, (first + len(tile)) * chips)
        words = splitmix.stream(splitmix.key("order", coupling.seed), len(tile) * chips, part.start)
        draws = (words >> np.uint64(16)).astype(np.int64).reshape(len(tile), chips)
        stratum = np.sort(draws >> 16 << 16 | np.arange(chips)) & 0xFFFF
        share = low[tile] + ((stratum << 16 | draws & 0xFFFF) // chips * inside[tile] >> 16)
        wish = (start[tile] + place[share]).ravel()
        wishes[part] = wish << 32 | np.arange(part.start, part.stop)
        amplitude[part] = (loudness[share] * boost[tile]).ravel()
    # Keep the rows' order along the frame, but space them evenly, by a running mean.
    wishes.sort()
    order, sums = wishes.astype(np.uint32), np.right_shift(wishes, 32, out=wishes)
    np.cumsum(sums, out=sums)
    offset = np.empty(rows, np.uint32)
    for first in range(0, rows, 2**18):
        rank = np.arange(first, min(rows, first + 2**18))
        reach = np.minimum(np.minimum(rank, rows - 1 - rank), _EVEN_REACH)
        total = sums[rank + reach] - np.where(rank > reach, sums[rank - reach - 1], 0)
        offset[order[rank]] = total // (2 * reach + 1)
    return offset, amplitude
