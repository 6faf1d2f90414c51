"""Decoding frames whose scale, or whose stated noise variance, is wrong.

A frame is decoded as it was given, unless it is so far off that nothing could be decoded. Only if
that fails, and the residual shows a signal that does not fit what was assumed, is it decoded again.
So good frames, and frames that are merely too noisy, pay next to nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from ...kernels import mismatch
from ...support.arrays import Floats, Ints
from ...theory.limits import snr_from_gap
from .code import Code
from .decoder import Context, Decisions, Decoder
from .levels import Observed, normalised

_SIGNIFICANT = 4.0  # standard deviations
_PRESENT = 6.0  # noise alone scores -2 ± 3
_STALL_SPREAD = 6.0  # a stalled decoder amplifies chance, by this times its section error rate
_LEAST_HARM = 0.002  # the share that a wrong gain adds to the residual: 0.01 dB
_LEAST_OVERSTATED = 0.04  # share of the noise; the decoder's own approximations reach 0.01
_LEAST_UNDERSTATED = 0.3  # the decoder makes up for less by itself
_LEAST_STATED = 1 / 16  # of the floor; a smaller variance explains no failure
_UNEVEN = 1.1  # the variances' mean square over their squared mean
_EARLY_STALL = 0.2  # the expected section error rate
_MOST_STEP = 1.25  # of the gain, which a stalled decoder exaggerates
_LEAST_NOISE_STEP = 1 / 4  # likewise
_MOST_RETRIES = 4  # each costs a whole decoding


class Fit(NamedTuple):
    """How a decoder's last estimate e, residual r and predicted variance V fit the samples.

    An estimate leaves out its own sample's evidence, so r is uncorrelated with e if the scale is
    right, and r² averages V if the variance is. v is the stated noise, and f that with its floor.
    """

    fitted: float  # samples that have an estimate
    signal: float  # Σ e² / V
    overlap: float  # Σ e r / V
    scatter: float  # Σ (e (e + r) / V)²
    chi_square: float  # Σ r² / V, where there is an estimate
    information: float  # Σ f² / V²
    excess: float  # Σ f (r² − V) / V²
    stated: float  # Σ f v / V²
    stated_square: float  # Σ v² / V²

    @classmethod
    def of(
        cls, samples: Floats, noise: Floats, floor: float, residual: Floats, variance: Floats
    ) -> "Fit":
        sums = np.empty(mismatch.FIT_SUMS)
        mismatch.sum_fit(samples, noise, floor, residual, variance, sums)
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

    def wrong_gain(self, error_rate: float) -> bool:
        chance = (_SIGNIFICANT + _STALL_SPREAD * error_rate) ** 2 / self.fitted
        return self.overlap**2 / self.signal > max(chance, _LEAST_HARM) * self.chi_square

    def wrong_noise(self, error_rate: float) -> bool:
        chance = _SIGNIFICANT * math.sqrt(2 * self.information)
        above_stated = self.information + self.excess - self.stated
        if abs(above_stated) < chance and self.stated > _LEAST_STATED * self.information:
            return False
        if above_stated > 0 and self.uneven:
            return above_stated > _LEAST_UNDERSTATED * self.stated
        # Less noise than the floor is the rule, but not in a frame that stalls early.
        below_floor = -self.excess > max(chance, _LEAST_OVERSTATED * self.information)
        return below_floor and (above_stated < 0 or error_rate > _EARLY_STALL)

    def too_noisy(self, code: Code) -> bool:
        """Whether a normalised frame holds too little signal, even with luck in its power."""
        margin = 1 + _SIGNIFICANT * math.sqrt(2 / self.fitted)
        return self.gain**2 * margin * (1 + _most_noise(code)) < 1 + code.design_noise


Fits = dict[int, Fit]  # of the frames that may have failed


class Calibrating(Decoder):
    """A decoder that makes another `attempt` where scale or variance prove wrong."""

    def attempt(self, context: Context, frames: Ints, given: Observed, result: Decisions) -> Fits:
        """Decode the rows, at the scale and variance given, into these `frames` of the result."""
        raise NotImplementedError

    def decide(self, context: Context, samples: Floats, noise: Floats) -> Decisions:
        code, shape = context.code, (len(samples), context.code.sections)
        result = Decisions(np.empty(shape, np.uint16), np.empty(shape, np.float32))
        given, misscaled = Observed(samples, noise), np.empty(len(samples), bool)
        mismatch.mark_misscaled(samples, noise, 1 + _most_noise(code), misscaled)
        if misscaled.any():
            given = Observed(samples.copy(), np.broadcast_to(noise, samples.shape).copy())
            for frame in np.flatnonzero(misscaled).tolist():
                own = normalised(given.row(frame), code.design_noise)
                given.samples[frame], given.noise[frame] = own
        for frame, fit in self.attempt(context, np.arange(len(samples)), given, result).items():
            # First at the scale that the frame's power suggests, then at the one that the fit does.
            row, is_normalised = given.row(frame), misscaled[frame]
            decided = Decisions(result.symbols[None, frame], result.certainty[None, frame])
            for _ in range(_MOST_RETRIES):
                if not fit.has_signal:
                    break
                error_rate = 1 - float(decided.certainty.sum()) / code.sections
                wrong_noise = fit.wrong_noise(error_rate) and (fit.uneven or not is_normalised)
                if not (wrong_noise or fit.wrong_gain(error_rate)) or _passes(context, decided):
                    break
                if not is_normalised:
                    row, is_normalised = normalised(row, code.design_noise), True
                elif fit.too_noisy(code):
                    break
                else:
                    gain = min(max(fit.gain, 1 / _MOST_STEP), _MOST_STEP)
                    factor = max(fit.noise_factor, _LEAST_NOISE_STEP) if wrong_noise else 1.0
                    row = row.rescaled(gain, factor)
                if not (fits := self.attempt(context, np.array([frame]), row, result)):
                    break
                fit = fits[frame]
        return result


def _most_noise(code: Code) -> float:
    """That any frame can bear."""
    return max(code.design_noise, 1 / snr_from_gap(0, code.true_rate))


def _passes(context: Context, decisions: Decisions) -> bool:
    return bool(context.code.payload_bytes and context.outer.decode(*decisions)[1][0])
