"""Decoding frames whose scale, or whose stated noise variance, is wrong.

A frame is decoded as it was given, unless it is so far off that nothing could be heard. Only if
that fails, and the residual shows a signal that does not fit what was assumed, is it decoded again.
So good frames, and frames that are merely too noisy, pay next to nothing.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ...kernels import evidence
from ...support.arrays import Floats, Ints
from .interfaces import Decisions
from .levels import Reading, normalised
from .outer.frame import OuterCode
from .trace import Recorder

_SIGNIFICANT = 4.0  # standard deviations
_PRESENT = 6.0  # noise alone scores -2 ± 3
_STALL_SPREAD = 6.0  # a stalled decoder amplifies chance, by this times its share of doubt
_LEAST_HARM = 0.002  # the share that a wrong gain adds to the residual: 0.01 dB
_LEAST_OVERSTATED = 0.04  # share of the noise; the decoder's own approximations reach 0.01
_LEAST_UNDERSTATED = 0.3  # the decoder makes up for less by itself
_LEAST_STATED = 1 / 16  # of the floor; a smaller variance explains no failure
_UNEVEN = 1.1  # the variances' mean square over their squared mean
_EARLY_STALL = 0.2  # share of the sections in doubt
_MOST_STEP = 1.25  # of the gain, which a stalled decoder exaggerates
_MOST_RETRIES = 4


class Fit(NamedTuple):
    """How a decoder's last estimate e, residual r and predicted variance V fit the samples.

    An estimate leaves out its own sample's evidence, so r is uncorrelated with e if the scale is
    right, and r² averages V if the variance is. v is the stated noise, and f that with its floor.
    """

    fitted: float  # samples that have an estimate
    signal: float  # Σ e² / V
    overlap: float  # Σ e r / V
    scatter: float  # Σ (e (e + r) / V)²
    surprise: float  # Σ r² / V, where there is an estimate
    information: float  # Σ f² / V²
    excess: float  # Σ f (r² − V) / V²
    stated: float  # Σ f v / V²
    stated_square: float  # Σ v² / V²

    @classmethod
    def of(
        cls, samples: Floats, noise: Floats, floor: float, residual: Floats, variance: Floats
    ) -> "Fit":
        sums = np.empty(evidence.FIT_SUMS)
        evidence.sum_fit(samples, noise, floor, residual, variance, sums)
        return cls(*sums.tolist())

    @property
    def has_signal(self) -> bool:
        return self.signal > 0 and self.signal + self.overlap > _PRESENT * math.sqrt(self.scatter)

    @property
    def gain(self) -> float:
        """The samples' regression on the estimate."""
        return 1 + self.overlap / self.signal

    @property
    def noise_factor(self) -> float:
        """The noise that the residual shows, over the noise that was stated."""
        return (self.information + self.excess) / self.stated if self.stated else 1.0

    @property
    def uneven(self) -> bool:
        return self.stated_square * self.information > _UNEVEN * self.stated**2

    def wrong_gain(self, doubt: float) -> bool:
        chance = (_SIGNIFICANT + _STALL_SPREAD * doubt) ** 2 / self.fitted
        return self.overlap**2 / self.signal > max(chance, _LEAST_HARM) * self.surprise

    def wrong_noise(self, doubt: float) -> bool:
        chance = _SIGNIFICANT * math.sqrt(2 * self.information)
        above_stated = self.information + self.excess - self.stated
        if abs(above_stated) < chance and self.stated > _LEAST_STATED * self.information:
            return False
        if above_stated > 0 and self.uneven:
            return above_stated > _LEAST_UNDERSTATED * self.stated
        # Less noise than the floor is the rule, but not in a frame that stalls early.
        return -self.excess > max(chance, _LEAST_OVERSTATED * self.information) and (
            above_stated < 0 or doubt > _EARLY_STALL
        )


class Method(Protocol):
    """A decoder that takes scale and variance as given."""

    def attempt(
        self, frames: Ints, reading: Reading, result: Decisions, recorder: Recorder | None
    ) -> dict[int, Fit]:
        """Decode the reading's rows into these `frames` of the result. Returns the fit of each
        frame that may have failed."""


@dataclass(frozen=True)
class CalibratingDecoder:
    method: Method
    outer: OuterCode
    design_noise: float
    most_noise: float  # that any frame can bear

    def decode(self, samples: Floats, noise: Floats, recorder: Recorder | None = None) -> Decisions:
        shape = len(samples), self.outer.shape.sections
        result = Decisions(np.empty(shape, np.uint16), np.empty(shape, np.float32))
        reading, far_off = Reading(samples, noise), np.empty(len(samples), bool)
        evidence.mark_far_off(samples, noise, 1 + self.most_noise, far_off)
        if far_off.any():
            reading = Reading(samples.copy(), np.broadcast_to(noise, samples.shape).copy())
            for frame in np.flatnonzero(far_off).tolist():
                own = normalised(reading.row(frame), self.design_noise)
                reading.samples[frame], reading.noise[frame] = own
        fits = self.method.attempt(np.arange(len(samples)), reading, result, recorder)
        for frame, fit in fits.items():
            self._retry(frame, reading.row(frame), far_off[frame], fit, result, recorder)
        return result

    def _retry(
        self,
        frame: int,
        reading: Reading,
        is_normalised: bool,
        fit: Fit | None,
        result: Decisions,
        recorder: Recorder | None,
    ) -> None:
        """First at the scale that the frame's power suggests, then at the one that the fit does."""
        own = Decisions(result.symbols[None, frame], result.certainty[None, frame])
        for _ in range(_MOST_RETRIES):
            if fit is None or not fit.has_signal:
                return
            doubt = 1 - float(own.certainty.sum()) / own.certainty.size
            wrong_noise = fit.wrong_noise(doubt) and (fit.uneven or not is_normalised)
            if not (wrong_noise or fit.wrong_gain(doubt)) or self._passes(own):
                return
            if not is_normalised:
                reading, is_normalised = normalised(reading, self.design_noise), True
            elif self._too_noisy(fit):
                return
            else:
                gain = min(max(fit.gain, 1 / _MOST_STEP), _MOST_STEP)
                factor = max(fit.noise_factor, 1 / 4) if wrong_noise else 1.0
                reading = reading.rescaled(gain, factor)
            fit = self.method.attempt(np.array([frame]), reading, result, recorder).get(frame)

    def _passes(self, decisions: Decisions) -> bool:
        return bool(self.outer.shape.payload_bytes and self.outer.decode(*decisions)[1][0])

    def _too_noisy(self, fit: Fit) -> bool:
        """Whether a normalised frame holds too little signal, even with luck in its power."""
        luck = 1 + _SIGNIFICANT * math.sqrt(2 / fit.fitted)
        return fit.gain**2 * luck * (1 + self.most_noise) < 1 + self.design_noise
