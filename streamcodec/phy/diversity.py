"""Making the most of a burst that several channels of a recording heard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ..codec import codec_for
from ..codes.sparc.code import Code
from ..support.arrays import Floats
from .measurement import Measurement
from .receiver import Burst

_MOST_COPY_DISTANCE = 0.01
_DISTANCE_SLACK = 0.15  # around 1, for the error in the variances themselves
_SPARE_NOISE = 1.25  # a link that would carry its mode with 1 dB more noise is beyond doubt


@dataclass(frozen=True)
class Hearing:
    values: Floats  # (frames, frame_samples)
    variance: Floats
    measurement: Measurement

    def distance(self, other: "Hearing") -> float:
        """Their squared difference over their variances together: 0 for copies, 1 if each has
        noise of its own, and more if one of them understates its noise."""
        squares = np.square(self.values - other.values, dtype=np.float64)
        return float(np.mean(squares / (self.variance + other.variance + 1e-30)))

    def capacity(self, code: Code) -> float:
        """Clean carriers make up for poor ones only so far."""
        return float(np.log1p(1 / np.maximum(self.variance, 0.1 / code.design_snr)).mean())


def best_hearing(bursts: Sequence[Burst]) -> Hearing:
    """Frames that decode if any channel's do, with the best channel's view of the link.

    Decoding is most of a receiver's work, so it is tried only where nothing cheaper is sure.
    """
    shape = bursts[0].header.shape
    heard = [Hearing(*burst.frames(), Measurement.of(burst)) for burst in bursts]
    if len(heard) > 1:
        heard.sort(key=lambda hearing: -hearing.capacity(shape.code))
    distinct: list[Hearing] = []
    for hearing in heard:
        if all(hearing.distance(kept) > _MOST_COPY_DISTANCE for kept in distinct):
            distinct.append(hearing)
    best, distances = heard[0], [a.distance(b) for a, b in combinations(distinct, 2)]
    if not distances:
        return best
    if max(distances) < 1 + _DISTANCE_SLACK:
        if min(distances) > 1 - _DISTANCE_SLACK:
            return _combined(distinct)
        noisier = replace(best.measurement, noise=_SPARE_NOISE * best.measurement.noise)
        if noisier.carries(shape.mode):
            return best
    return _first_to_decode(distinct, shape.code)


def _combined(hearings: Sequence[Hearing]) -> Hearing:
    """Maximal-ratio combining, which leaves less noise than any one of them has."""
    weights = 1 / (np.array([hearing.variance for hearing in hearings]) + np.float32(1e-30))
    variance = 1 / weights.sum(axis=0)
    values = (weights * variance * [hearing.values for hearing in hearings]).sum(axis=0)
    return Hearing(values, variance, hearings[0].measurement)


def _first_to_decode(hearings: Sequence[Hearing], code: Code) -> Hearing:
    values, variance = hearings[0].values.copy(), hearings[0].variance.copy()
    failing, gave = np.arange(len(values)), []
    for hearing in hearings:
        tried = hearing.values[failing], hearing.variance[failing]
        ok = codec_for(code).decode(*tried, threads=1).ok
        values[failing[ok]], variance[failing[ok]] = tried[0][ok], tried[1][ok]
        gave.append(ok.sum())
        if not len(failing := failing[~ok]):
            break
    return Hearing(values, variance, hearings[gave.index(max(gave))].measurement)
