"""Runs of lost samples."""

from typing import NamedTuple

import numpy as np

from ..support.arrays import Bools, Ints


class Runs(NamedTuple):
    share: float  # of the samples
    length: int

    def starts(self, rng: np.random.Generator, first: int, end: int) -> Ints:
        # Runs overlap, so a few more must start than the share alone would say.
        per_sample = -np.log1p(-self.share) / self.length
        return rng.integers(first, end, int(rng.poisson(per_sample * (end - first))))

    def covered(self, starts: Ints, count: int) -> Bools:
        """Which of the samples from 0 on lie in a run."""
        edges = np.zeros(count + 1, np.int32)
        np.add.at(edges, starts.clip(0, count), 1)
        np.add.at(edges, (starts + self.length).clip(0, count), -1)
        return edges.cumsum()[:-1] > 0
