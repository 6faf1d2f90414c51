"""Diversity combining, for a burst that is on several channels of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..codec import codec_for
from ..codes.sparc.code import Code
from ..support.arrays import Floats
from .measurement import MOST_SURPLUS, Measurement
from .receiver import Burst

_MOST_COPY_DISTANCE = 0.01  # nearer branches are one microphone, and add nothing
_DISTANCE_SLACK = 0.15  # around 1, for the error in the variances themselves
_SPARE_NOISE = 1.25  # a link that would carry its mode with 1 dB more noise will decode


@dataclass(frozen=True)
class Branch:
    values: Floats  # (frames, frame_samples)
    variance: Floats
    measurement: Measurement

    def distance(self, other: "Branch") -> float:
        """Their squared difference over their variances together: 0 for copies, 1 if each has
        noise of its own, and more if one of them understates its noise."""
        squares = np.square(self.values - other.values, dtype=np.float64)
        return float(np.mean(squares / (self.variance + other.variance + 1e-30)))

    def capacity(self, code: Code) -> float:
        return float(np.log1p(1 / self.variance.clip(code.design_noise / MOST_SURPLUS)).mean())


def best_branch(bursts: Sequence[Burst]) -> Branch:
    """Frames that decode if any channel's do, with the best channel's view of the link.

    Decoding is most of a receiver's work, so it is tried only where nothing cheaper is sure.
    """
    shape = bursts[0].header.shape
    branches = [Branch(*burst.frames(), Measurement.of(burst)) for burst in bursts]
    if len(branches) > 1:
        branches.sort(key=lambda branch: -branch.capacity(shape.code))
    distinct: list[Branch] = []
    for branch in branches:
        if all(branch.distance(kept) > _MOST_COPY_DISTANCE for kept in distinct):
            distinct.append(branch)
    best, distances = branches[0], [a.distance(b) for a, b in combinations(distinct, 2)]
    if not distances:
        return best
    if max(distances) < 1 + _DISTANCE_SLACK:
        if min(distances) > 1 - _DISTANCE_SLACK:
            return _combined(distinct)
        noisier = replace(best.measurement, noise=_SPARE_NOISE * best.measurement.noise)
        if noisier.carries(shape.mode):
            return best
    return _first_to_decode(distinct, shape.code)


def _combined(branches: Sequence[Branch]) -> Branch:
    """Maximal-ratio combining, which leaves less noise than any one of them has."""
    weights = 1 / (np.array([branch.variance for branch in branches]) + np.float32(1e-30))
    variance = 1 / weights.sum(axis=0)
    values = (weights * variance * [branch.values for branch in branches]).sum(axis=0)
    return Branch(values, variance, branches[0].measurement)


def _first_to_decode(branches: Sequence[Branch], code: Code) -> Branch:
    values, variance = branches[0].values.copy(), branches[0].variance.copy()
    failing, gave = np.arange(len(values)), []
    for branch in branches:
        tried = branch.values[failing], branch.variance[failing]
        ok = codec_for(code).decode(*tried, threads=1).ok
        values[failing[ok]], variance[failing[ok]] = tried[0][ok], tried[1][ok]
        gave.append(ok.sum())
        if not len(failing := failing[~ok]):
            break
    return Branch(values, variance, branches[gave.index(max(gave))].measurement)
