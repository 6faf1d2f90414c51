"""The spread dictionary: signed Hadamard rows whose chips are scattered over the frame."""

import numpy as np

from .. import splitmix
from ..arrays import Doubles, Floats, Ints, Words, aligned_floats
from ..kernels import spreading
from ..kernels.hadamard import TILE

_LAYER_DEPTH = 8


def _offsets(rows: int, samples: int, seed: int) -> Ints:
    """Share the rows among layers that each cover the frame evenly, in a shuffled order."""
    layers = max(1, rows * TILE // (_LAYER_DEPTH * samples))
    layer = np.arange(rows) * layers // rows
    size = np.bincount(layer)
    shuffle = np.lexsort((splitmix.stream(splitmix.key("order", seed), rows), layer))
    place = shuffle - (np.cumsum(size) - size)[layer]
    shift = (splitmix.stream(splitmix.key("shift", seed), layers) >> np.uint64(56)).astype(np.int64)
    return np.asarray((place * 256 + shift[layer]) * (samples - TILE + 1) // (size[layer] * 256))


class SpreadDictionary:
    """A section's column is one signed Hadamard row, so a step costs O(L M log M), not O(n L M)."""

    signed = True

    def __init__(self, power: Doubles, section_size: int, samples: int, seed: int) -> None:
        self.power, self.section_size, self.samples = power, section_size, samples
        chips = max(section_size // 2, spreading.LEAST_CHIPS)
        tiles = -(-len(power) // TILE)
        offset = _offsets(tiles * chips, samples, seed)
        gain = np.zeros((tiles, TILE))
        gain.flat[: len(power)] = np.sqrt(power * samples / chips)
        sample_power = np.zeros(samples)
        for lane in range(TILE):
            sample_power += np.bincount(
                offset + lane, np.repeat(gain[:, lane] ** 2, chips), samples
            )
        self.layout = spreading.Layout(
            chips=chips,
            choices=section_size // 2,
            sections=len(power),
            offset=offset.astype(np.uint32),
            amplitude=splitmix.signs(splitmix.key("signs", seed), len(offset)),
            gain=gain.astype(np.float32).ravel(),
            power=sample_power.astype(np.float32),
        )

    def superpose(self, symbols: Words) -> Floats:
        frames = np.zeros((len(symbols), self.samples), np.float32)
        spreading.superpose(self.layout, symbols, frames, *aligned_floats(self.layout.chips * TILE))
        return frames

    def combine(self, weights: Floats) -> Floats:
        layout, count = self.layout, len(weights)
        padded = np.zeros((count, len(layout.gain), layout.chips), np.float32)
        padded[:, : layout.sections, : layout.choices] = weights
        tiles = padded.reshape(count, -1, TILE, layout.chips).swapaxes(2, 3)
        frames = np.zeros((count, self.samples), np.float32)
        spreading.combine(
            layout, np.ascontiguousarray(tiles).reshape(count, -1, TILE * layout.chips), frames
        )
        return frames

    def correlate(self, frames: Floats) -> Floats:
        layout, count = self.layout, len(frames)
        tiles = np.empty((count, len(layout.gain) // TILE, layout.chips * TILE), np.float32)
        spreading.correlate(layout, frames, tiles)
        padded = tiles.reshape(count, -1, layout.chips, TILE).swapaxes(2, 3)
        return padded.reshape(count, -1, layout.chips)[:, : layout.sections, : layout.choices]
