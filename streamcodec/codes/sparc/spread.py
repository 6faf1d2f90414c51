"""The spread dictionary: signed Hadamard rows whose chips are scattered over the frame."""

import numpy as np

from ...kernels import spreading
from ...kernels.lanes import TILE
from ...support import splitmix
from ...support.arrays import Doubles, Floats, Words, aligned_floats, real_rows
from .dictionaries import Coupled, Dictionary, Spread
from .layouts import block_offsets, coupled_offsets


class SpreadDictionary(Dictionary):
    """A section's column is one signed Hadamard row, so a step costs O(L M log M), not O(n L M)."""

    signed = True

    def __init__(self, power: Doubles, section_size: int, samples: int, kind: Spread) -> None:
        seed, coupling = kind.seed, kind if isinstance(kind, Coupled) else None
        self.power, self.section_size, self.samples = power, section_size, samples
        self.tiles, self.window = -(-len(power) // TILE), coupling.window if coupling else 0
        chips = max(section_size // 2, spreading.LEAST_CHIPS)
        amplitude = splitmix.signs(splitmix.key("signs", seed), self.tiles * chips)
        if coupling:
            offset, loudness = coupled_offsets(self.tiles, chips, samples, coupling)
            amplitude *= loudness
            amplitude /= np.sqrt(np.mean(np.square(loudness, out=loudness), dtype=np.float64))
        else:
            offset = block_offsets(len(amplitude), samples, seed).astype(np.uint32)
        gain = np.zeros(self.tiles * TILE, np.float32)
        gain[: len(power)] = np.sqrt(power * samples / chips)
        tables = offset, amplitude, gain, np.zeros(samples, np.float32)
        self.layout = spreading.Layout(chips, section_size // 2, len(power), *tables)
        spreading.add_power(self.layout)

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
        spreading.combine(layout, tiles.copy().reshape(count, self.tiles, -1), frames)
        return frames

    def correlate(self, frames: Floats) -> Floats:
        frames = real_rows(frames, "frames", self.samples)
        layout, count = self.layout, len(frames)
        tiles = np.empty((count, self.tiles, layout.chips * TILE), np.float32)
        spreading.correlate(layout, frames, tiles)
        padded = tiles.reshape(count, -1, layout.chips, TILE).swapaxes(2, 3)
        return padded.reshape(count, -1, layout.chips)[:, : layout.sections, : layout.choices]
