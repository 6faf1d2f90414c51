"""What a dictionary does, and each kind's settings and limits. Only `build` needs numba."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...support.arrays import Doubles, Floats, Words
from ...support.settings import SettingError

MOST_DENSE_BYTES = 2**31
MOST_SPREAD_SECTION = 4096
LEAST_WINDOW = 64


class Dictionary:
    """L sections of columns X_j, each of squared length n, with the section's √P_ℓ applied."""

    power: Doubles  # P_ℓ
    samples: int
    section_size: int
    signed = False  # if so, a section keeps M / 2 columns: its other symbols pick their opposites

    def superpose(self, symbols: Words) -> Floats:
        """(frames, sections) to (frames, samples): the sum of the columns that the symbols pick."""
        frames = np.empty((len(symbols), self.samples), np.float32)
        for frame, picked in zip(frames, symbols, strict=True):
            frame[:] = self.combine(self.weights_of(picked[None]))
        return frames

    def combine(self, weights: Floats) -> Floats:
        """(frames, sections, columns) to (frames, samples): the columns' weighted sum."""
        raise NotImplementedError

    def correlate(self, frames: Floats) -> Floats:
        """The transpose of `combine`: each frame's inner product with each column."""
        raise NotImplementedError

    def weights_of(self, symbols: Words) -> Floats:
        return self.by_column((symbols[..., None] == np.arange(self.section_size)).astype("f4"))

    def by_symbol(self, columns: Floats) -> Floats:
        return np.concatenate([columns, -columns], 2) if self.signed else columns

    def by_column(self, symbols: Floats) -> Floats:
        return np.subtract(*np.split(symbols, 2, axis=2)) if self.signed else symbols


@dataclass(frozen=True)
class DictionaryKind:
    """Its fields are parameters of `Code`."""

    seed: int

    most_columns: ClassVar[int] = 2**24

    def check(self, sections: int, section_size: int, samples: int) -> None:
        if (columns := sections * section_size) > self.most_columns:
            problem = f"{columns} columns are more than {self.most_columns}."
            raise SettingError(f"{problem} Use fewer or smaller sections.", ("dictionary",))

    def build(self, power: Doubles, section_size: int, samples: int) -> Dictionary:
        raise NotImplementedError


class Spread(DictionaryKind):
    def check(self, sections: int, section_size: int, samples: int) -> None:
        if section_size > MOST_SPREAD_SECTION:
            problem = f"spread takes a section_size up to {MOST_SPREAD_SECTION}. Use hadamard."
            raise SettingError(problem, ("dictionary",))
        super().check(sections, section_size, samples)

    def build(self, power: Doubles, section_size: int, samples: int) -> Dictionary:
        from .spread import SpreadDictionary

        return SpreadDictionary(power, section_size, samples, self)


@dataclass(frozen=True)
class Coupled(Spread):
    window: int
    growth: float
    overhang: float

    most_columns = 2**28  # its decoder keeps only the tiles near the wave

    def check(self, sections: int, section_size: int, samples: int) -> None:
        super().check(sections, section_size, samples)
        if not LEAST_WINDOW <= self.window <= samples // 2:
            problem = f"a window has {LEAST_WINDOW} samples to half the frame"
            raise SettingError(problem, ("window",))


class Hadamard(DictionaryKind):
    def build(self, power: Doubles, section_size: int, samples: int) -> Dictionary:
        from .subsampled import HadamardDictionary

        return HadamardDictionary(power, section_size, samples, self.seed)


class Gaussian(DictionaryKind):
    binary = False

    def check(self, sections: int, section_size: int, samples: int) -> None:
        if (size := 4 * sections * section_size * samples) > MOST_DENSE_BYTES:
            raise SettingError(
                f"a dense dictionary of {samples} × {sections * section_size} takes "
                f"{size / 2**30:.1f} GiB, and the limit is {MOST_DENSE_BYTES >> 30}. "
                "Use hadamard or spread, which are never held in memory.",
                ("dictionary",),
            )
        super().check(sections, section_size, samples)

    def build(self, power: Doubles, section_size: int, samples: int) -> Dictionary:
        from .dense import DenseDictionary

        return DenseDictionary(power, section_size, samples, self.seed, self.binary)


class Bernoulli(Gaussian):
    binary = True


KINDS = {"spread": Spread, "hadamard": Hadamard, "gaussian": Gaussian, "bernoulli": Bernoulli}
