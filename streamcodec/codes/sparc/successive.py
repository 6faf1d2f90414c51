"""The adaptive successive decoders' one loop, for any dictionary."""

from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from ...kernels.frame import ERASED
from ...support.arrays import Bools, Doubles, Floats, Ints, Words
from ...support.errors import InputError
from ...theory import UpdateFunction
from . import statistics
from .calibration import Calibrating, Fit, Fits
from .decoder import Context, Decisions
from .dictionaries import Dictionary
from .levels import Observed
from .statistics import Received, Statistic
from .trace import TRACE_STEPS, Recorder

_WEIGHTS_AT_ONCE = 2**21  # frames × L × M: enough for BLAS, and each step's are kept
_MOST_STEPS = 200  # room for a frame to wander at several narrow places
_AT_REST = 1e-3  # of the noise and interference: an estimate that changes less has converged
_SIGNIFICANT = 3.0  # standard deviations, of a frame's power or of the evidence for its sign
_OUTLIER = 100  # standard deviations; such a sample is damage, not signal
_LEAST_LOG_WEIGHT = -30.0  # smaller weights would end as denormals, which are slow


def screen(samples: Floats, noise: Floats, design_noise: float) -> tuple[Doubles, Doubles]:
    """The samples and their variances, with zero and infinity for each erasure."""
    variance = np.broadcast_to(np.where(noise == 0, design_noise, noise), samples.shape)
    usable = (variance < ERASED) & (np.abs(samples) < _OUTLIER * np.sqrt(1 + variance))
    return np.where(usable, samples, 0).astype(np.float64), np.where(usable, variance, np.inf)


def _softmax(scores: Floats) -> Floats:
    weights = scores - scores.max(axis=2, keepdims=True)
    np.exp(np.maximum(weights, _LEAST_LOG_WEIGHT, out=weights), out=weights)
    weights /= weights.sum(axis=2, keepdims=True)
    return np.asarray(weights)


@lru_cache(maxsize=64)
def success_rates(power: bytes, size: int, samples: int, signed: bool, noise: float) -> Doubles:
    """x_0, x_1, ..., which stay level once they have come to rest."""
    update = UpdateFunction(np.frombuffer(power), size, samples, 1 / noise, signed)
    rates = np.zeros(_MOST_STEPS + 1)
    for step in range(_MOST_STEPS):
        rates[step + 1 :] = update(rates[step])
        if rates[step + 1] - rates[step] < _AT_REST * (noise + 1 - rates[step]):
            break
    return rates


@dataclass
class _Batch:
    """Frames that are decoded together, and what becomes of them."""

    dictionary: Dictionary
    frames: Ints  # their rows in the result
    received: Received
    usable: Bools
    result: Decisions
    recorder: Recorder | None

    def __post_init__(self) -> None:
        # Where AMP ends: its residual z, and the power that it leaves unexplained.
        self.residual, self.unknown = self.received.samples.copy(), np.ones(len(self.frames))

    def fits(self, design_noise: float, suspect: Bools) -> Fits:
        """AMP's. Where the power is as expected, only the gain is put to the test."""
        variance = np.where(self.usable, self.unknown[:, None] + design_noise, ERASED)
        arrays = (a.astype(np.float32) for a in (self.received.samples, self.residual, variance))
        unstated = np.zeros(self.dictionary.samples, np.float32)
        rows = zip(self.frames.tolist(), (design_noise * suspect).tolist(), *arrays, strict=True)
        return {frame: Fit.of(y, unstated, floor, r, v) for frame, floor, y, r, v in rows}


@dataclass
class _Progress:
    """The frames of a batch that are still being decoded."""

    rows: Ints
    weights: Floats  # of each column
    peak: Doubles  # the most energy that the estimate has had
    waited: Ints  # steps since then
    direction: Doubles  # u and c for the next step
    level: Doubles

    def __getitem__(self, some: Bools) -> "_Progress":
        return _Progress(*(part[some] for part in vars(self).values()))


class Successive(Calibrating):
    """A decoder on the thesis's loop. Its subclasses choose the statistic and the denoiser."""

    # Steps in which the estimate's energy may reach no new peak. A frame can wander for long at
    # the update function's narrowest place, and still get through.
    patience: ClassVar[int] = 50
    at_rest: ClassVar[float] = _AT_REST
    needs_variance: ClassVar[bool] = False  # more exactly than a frame's power shows it

    def statistic(self, dictionary: Dictionary, received: Received, frames: Ints) -> Statistic:
        return Statistic(received)

    def denoise(
        self, dictionary: Dictionary, posterior: Floats, weights: Floats, products: Floats
    ) -> tuple[Floats, Words]:
        """Each symbol's new weight and each section's decision, given the columns' old weights."""
        return posterior, posterior.argmax(2)

    def attempt(self, context: Context, frames: Ints, given: Observed, result: Decisions) -> Fits:
        code, dictionary, _, recorder = context
        if code.window:
            raise InputError("this decoder cannot follow a coupled code. Use 'layered'.")
        values, variance = screen(*given, code.design_noise)
        usable = np.isfinite(variance)
        count = np.maximum(usable.sum(axis=1), 1).astype(np.float64)
        noise = np.maximum(variance.sum(axis=1, where=usable) / count, 1e-9)
        power = np.einsum("fn,fn->f", values, values) / count
        suspect = np.abs(power - 1 - noise) > _SIGNIFICANT * power * np.sqrt(2 / count)
        if self.needs_variance:
            suspect |= (given.noise == 0).any(axis=1)
        most = max(1, _WEIGHTS_AT_ONCE // code.sections // code.section_size)

        def parts(rows: Ints) -> list[Ints]:
            return [part for part in np.array_split(rows, len(rows) // most + 1) if len(part)]

        def run(decoder: Successive, rows: Ints, recorder: Recorder | None) -> _Batch:
            received = Received(values[rows], count[rows], noise[rows])
            batch = _Batch(dictionary, frames[rows], received, usable[rows], result, recorder)
            decoder._decode(batch)
            return batch

        # AMP needs no variance, and its residual shows both that and the scale. So it goes ahead
        # of the other methods wherever a frame's power contradicts what they would assume.
        is_amp, fits = type(self) is Amp, Fits()
        for rows in parts(np.flatnonzero(suspect | is_amp)):
            batch = run(Amp(), rows, recorder if is_amp else None)
            fits |= batch.fits(code.design_noise, suspect[rows])
            measured = np.square(batch.residual).sum(axis=1) / count[rows] - batch.unknown
            # In steps of 4%, so that frames can share their success rates.
            noise[rows] = np.exp2(np.round(16 * np.log2(np.maximum(measured, 1e-9))) / 16)
        for rows in [] if is_amp else parts(np.arange(len(frames))):
            run(self, rows, recorder)
        return fits

    def _decode(self, batch: _Batch) -> None:
        dictionary, samples, count = batch.dictionary, batch.received.samples, len(batch.frames)
        direction = Statistic(batch.received).start()[0]
        products = dictionary.correlate(direction.astype(np.float32))
        if not dictionary.signed:
            # The sent columns stand out on the side of the frame's sign.
            skew = (products.max(axis=2) + products.min(axis=2)) * dictionary.power
            negated = skew.sum(axis=1) < -_SIGNIFICANT * np.linalg.norm(skew, axis=1)
            samples[negated] *= -1
            products[negated] *= -1
        statistic = self.statistic(dictionary, batch.received, batch.frames)
        nothing = np.zeros(products.shape, np.float32), np.zeros(count), np.zeros(count, np.int64)
        progress = _Progress(np.arange(count), *nothing, *statistic.start())
        self._iterate(batch, statistic, progress, 0, products)

    def _iterate(
        self, batch: _Batch, statistic: Statistic, now: _Progress, first: int, products: Floats
    ) -> None:
        amplitude = np.sqrt(batch.dictionary.power, dtype=np.float32)[:, None]
        for step in range(first, _MOST_STEPS):
            if step:
                products = batch.dictionary.correlate(now.direction.astype(np.float32))
            weights = self._weigh(batch, now, step, products)
            change = np.subtract(weights, now.weights, out=now.weights)
            moved = np.einsum("flm,flm->fl", change, change) @ batch.dictionary.power
            estimate = (weights * amplitude).reshape(len(weights), -1)
            energy = np.einsum("fn,fn->f", estimate, estimate)
            little = self.at_rest * now.level
            now.waited = np.where(energy > now.peak + little, 0, now.waited + 1)
            now.weights, now.peak = weights, np.maximum(now.peak, energy)
            going = (moved > little) & (now.waited < self.patience)

            fit = batch.dictionary.combine(weights) * batch.usable[now.rows]
            used = now.direction, now.level
            now.direction, now.level = statistic.update(estimate, fit)
            if isinstance(statistic, statistics.Amp):
                batch.residual[now.rows], batch.unknown[now.rows] = statistic.corrected, 1 - energy
            broken = going & statistic.stalled()
            going &= ~broken
            # Chance errors can break Cholesky's factor while a frame is still gaining, and build
            # up in its stand-in, which then rests too early. AMP finishes those frames.
            relay = ~going if type(statistic) is statistics.Calibrated else broken
            if relay.any() and isinstance(statistic, statistics.Cholesky):
                rest = now[relay]
                amp = statistics.Amp(batch.received[rest.rows], (used[0][relay], used[1][relay]))
                rest.direction, rest.level = amp.update(estimate[relay], fit[relay])
                self._iterate(batch, amp, rest, step + 1, products)
            if not going.any():
                return
            if not going.all():
                statistic.keep(going)
                now = now[going]

    def _weigh(self, batch: _Batch, now: _Progress, step: int, products: Floats) -> Floats:
        """Write down a step's decisions, and return each column's new weight."""
        frames, result = batch.frames[now.rows], batch.result
        power = batch.dictionary.power.astype(np.float32)[:, None]
        # α stat = √(n/c) √P_ℓ (Xᵀu + √(n/c) β̂)
        precision = batch.received.count[now.rows] / np.maximum(now.level, 1e-9)
        gain = precision.astype(np.float32)[:, None, None]
        scores = batch.dictionary.by_symbol(np.sqrt(gain) * products + gain * power * now.weights)
        posterior = _softmax(scores)
        result.certainty[frames] = posterior.max(2)
        denoised = self.denoise(batch.dictionary, posterior, now.weights, products)
        posterior, result.symbols[frames] = denoised
        if batch.recorder:
            batch.recorder.record(min(step, TRACE_STEPS - 1), frames, now.level, posterior)
        return batch.dictionary.by_column(posterior)


class Amp(Successive):
    def statistic(self, dictionary: Dictionary, received: Received, frames: Ints) -> Statistic:
        return statistics.Amp(received)
