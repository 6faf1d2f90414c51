"""Bringing a frame of unknown scale near the encoder's, by its power alone."""

from typing import NamedTuple

import numpy as np

from ...support.arrays import Bools, Doubles, Floats

_OUTLIER = 55.0  # times the median square: five standard deviations
_ERASURE_RATIO = 1e5  # a variance of this many times the median marks an erasure
_SUBSAMPLE = 2048  # samples from which the noise is fitted, at least
_LEVELS = 2.0 ** np.arange(6, -8, -0.25)  # candidates for the median noise, over the design's


class Observed(NamedTuple):
    """Frames as a decoder is to take them."""

    samples: Floats
    noise: Floats  # each sample's variance, zero if unknown: one row, or one for each frame

    def row(self, index: int) -> "Observed":
        return Observed(self.samples[None, index], self.noise[None, index % len(self.noise)])

    def rescaled(self, gain: float, noise_factor: float = 1.0) -> "Observed":
        """With the gain divided out of the samples, and the noise multiplied by the factor."""
        with np.errstate(over="ignore", invalid="ignore"):
            samples, noise = self.samples / np.float64(gain), self.noise * np.float64(noise_factor)
            return Observed(samples.astype(np.float32), noise.astype(np.float32))


def normalised(frame: Observed, design_noise: float) -> Observed:
    """One frame, taken to be as noisy as the code is designed for, unless it shows otherwise.

    That suits a frame near the design point, and a cleaner one has room for the error. Of the
    stated variances only the proportions count.
    """
    with np.errstate(invalid="ignore"):
        squares, stated = np.square(frame.samples[0], dtype=float), frame.noise[0].astype(float)
    usable = np.isfinite(squares) & np.isfinite(stated)
    typical = float(np.median(_subsample(stated[usable]))) if usable.any() else 0.0
    if not typical:
        stated[stated == 0] = typical = design_noise
    usable &= stated < _ERASURE_RATIO * typical
    if not squares[usable].any():
        return frame
    shape = np.where(usable, stated * (design_noise / typical), np.inf)
    squares, noise = squares[usable], shape[usable]
    if usable.all() and not np.ptp(noise):
        level, shape = 1.0, np.zeros_like(shape)
    else:
        level = _noise_level(_subsample(squares), _subsample(noise), usable.mean(), design_noise)
    weights = 1 / (1 + level * noise)
    powers = squares * weights
    gain = np.sqrt(np.average(powers, weights=weights * _ordinary(powers)))
    return Observed(frame.samples, shape[None].astype(np.float32)).rescaled(gain, level)


def _subsample(values: Doubles) -> Doubles:
    return values[:: max(1, len(values) // _SUBSAMPLE - 1) | 1]


def _ordinary(powers: Doubles) -> Bools:
    return np.asarray(powers <= _OUTLIER * np.median(_subsample(powers[powers > 0])))


def _noise_level(squares: Doubles, noise: Doubles, share: float, design_noise: float) -> float:
    """The factor on uneven variances, of which a `share` is usable: the largest that leaves the
    design's capacity, and that explains the squares about as well as any."""
    candidates = _LEVELS[:, None] * np.maximum(noise, design_noise / _ERASURE_RATIO)
    enough = share * np.log1p(1 / candidates).mean(axis=1) >= np.log1p(1 / design_noise)
    enough[-1] = True
    levels, variances = _LEVELS[enough], 1 + candidates[enough]
    if not squares.any():
        return float(levels[0])
    kept = _ordinary(squares / variances[0])
    variances = variances[:, kept]
    misfit = np.log(variances).sum(axis=1)
    misfit += kept.sum() * np.log((squares[kept] / variances).mean(axis=1))
    return float(levels[np.argmax(misfit < misfit.min() + 1)])
