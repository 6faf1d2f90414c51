"""The fast-transform dictionary of the recent literature."""

import numpy as np

from ...kernels import subsampled
from ...kernels.lanes import TILE
from ...support import splitmix
from ...support.arrays import Doubles, Floats, real_rows
from .dictionaries import Dictionary

_ORDER16 = np.array([(-1) ** (i & j).bit_count() for i in range(TILE) for j in range(TILE)], "f4")


class HadamardDictionary(Dictionary):
    """n random rows of a Hadamard matrix, with a random sign on each column."""

    def __init__(self, power: Doubles, section_size: int, samples: int, seed: int) -> None:
        self.power, self.section_size, self.samples = power, section_size, samples
        self._count = len(power) * section_size
        self._order = 1 << (max(self._count, samples) - 1).bit_length()
        draws = splitmix.stream(splitmix.key("rows", seed), self._order)
        self._picks = np.sort(np.argpartition(draws, samples - 1)[:samples]).astype(np.int64)
        signs = splitmix.signs(splitmix.key("signs", seed), self._count)
        self._factors = signs * np.repeat(np.sqrt(power), section_size).astype(np.float32)

    def combine(self, weights: Floats) -> Floats:
        spectra = np.zeros((len(weights), self._order), np.float32)
        np.multiply(weights.reshape(len(weights), -1), self._factors, out=spectra[:, : self._count])
        frames = np.empty((len(weights), self.samples), np.float32)
        subsampled.forward(self._picks, _ORDER16, spectra, frames)
        return frames

    def correlate(self, frames: Floats) -> Floats:
        frames = real_rows(frames, "frames", self.samples)
        spectra = np.zeros((len(frames), self._order), np.float32)
        subsampled.backward(self._picks, _ORDER16, frames, spectra)
        products = spectra[:, : self._count] * self._factors
        return products.reshape(len(frames), -1, self.section_size)
