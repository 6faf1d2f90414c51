"""The adaptive successive decoders' one loop, for any dictionary."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from ...kernels.frame import ERASED
from ...support.arrays import Bools, Doubles, Floats, Ints, Words
from ...theory import UpdateFunction
from . import statistics
from .calibration import Fit
from .dense import DenseDictionary
from .interfaces import Decisions, Dictionary
from .levels import Reading
from .trace import TRACE_STEPS, Recorder

_WEIGHTS_AT_ONCE = 2**21  # frames × L × M: enough for BLAS, and each step's are kept
_MOST_STEPS = 200
_AT_REST = 1e-3  # of the noise and interference: an estimate that changes less has converged
# Steps in which the estimate's energy reaches no new height. A frame can wander for long at the
# update function's narrowest place and still get through, but the plain residual only gets worse.
_PATIENCE, _RESIDUAL_PATIENCE = 50, 3
_SIGNIFICANT = 3.0  # standard deviations, of a frame's power or of the evidence for its sign
_LEAST_LOG_WEIGHT = -30.0  # smaller weights would end as denormals, which are slow


def screen(samples: Floats, noise: Floats, design_noise: float) -> tuple[Doubles, Doubles]:
    """The samples and their variances, with zero and infinity for each erasure."""
    variance = np.broadcast_to(np.where(noise == 0, design_noise, noise), samples.shape)
    usable = (variance < ERASED) & (np.abs(samples) < 100 * np.sqrt(1 + variance))
    return np.where(usable, samples, 0).astype(np.float64), np.where(usable, variance, np.inf)


def _softmax(scores: Floats) -> Floats:
    weights = scores - scores.max(axis=2, keepdims=True)
    np.exp(np.maximum(weights, _LEAST_LOG_WEIGHT, out=weights), out=weights)
    weights /= weights.sum(axis=2, keepdims=True)
    return np.asarray(weights)


@lru_cache(maxsize=64)
def _success_rates(power: bytes, size: int, samples: int, signed: bool, noise: float) -> Doubles:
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

    frames: Ints  # their rows in the result
    received: statistics.Received
    heard: Bools
    result: Decisions
    recorder: Recorder | None

    def __post_init__(self) -> None:
        # Where AMP ends: its residual z, and the power that it leaves unexplained.
        self.residual, self.unknown = self.received.samples.copy(), np.ones(len(self.frames))


@dataclass
class _Progress:
    """The frames of a batch that are still being decoded."""

    rows: Ints
    weights: Floats  # of each column
    height: Doubles  # the most energy that the estimate has had
    waited: Ints  # steps since then
    direction: Doubles  # u and c for the next step
    level: Doubles

    def __getitem__(self, some: Bools) -> "_Progress":
        return _Progress(*(part[some] for part in vars(self).values()))


@dataclass(frozen=True)
class SuccessiveDecoder:
    """Correlate, weigh every section, subtract the fit, and repeat."""

    dictionary: Dictionary
    method: str
    design_noise: float  # stands in for a variance that is unknown
    threshold: float  # a, for the threshold decoder
    sent: Words | None = None  # for the oracle

    def attempt(
        self, frames: Ints, reading: Reading, result: Decisions, recorder: Recorder | None
    ) -> dict[int, Fit]:
        values, variance = screen(*reading, self.design_noise)
        heard = np.isfinite(variance)
        count = np.maximum(heard.sum(axis=1), 1).astype(np.float64)
        noise = np.maximum(variance.sum(axis=1, where=heard) / count, 1e-9)
        power = np.einsum("fn,fn->f", values, values) / count
        suspect = np.abs(power - 1 - noise) > _SIGNIFICANT * power * np.sqrt(2 / count)
        if self.method == "deterministic":  # it needs the variance more exactly than that shows it
            suspect |= (reading.noise == 0).any(axis=1)
        most = max(
            1, _WEIGHTS_AT_ONCE // self.dictionary.power.size // self.dictionary.section_size
        )

        def parts(rows: Ints) -> list[Ints]:
            return [part for part in np.array_split(rows, len(rows) // most + 1) if len(part)]

        def run(decoder: SuccessiveDecoder, rows: Ints, recorder: Recorder | None) -> _Batch:
            received = statistics.Received(values[rows], count[rows], noise[rows])
            decoder._decode(batch := _Batch(frames[rows], received, heard[rows], result, recorder))
            return batch

        # AMP needs no variance, and its residual shows both that and the scale. So it goes ahead
        # of the other methods wherever a frame's power contradicts what they would assume.
        is_amp = self.method == "amp"
        fits: dict[int, Fit] = {}
        for rows in parts(np.flatnonzero(suspect | is_amp)):
            batch = run(replace(self, method="amp"), rows, recorder if is_amp else None)
            fits |= self._fits(batch, suspect[rows])
            measured = np.square(batch.residual).sum(axis=1) / count[rows] - batch.unknown
            # In steps of 4%, so that frames can share their success rates.
            noise[rows] = np.exp2(np.round(16 * np.log2(np.maximum(measured, 1e-9))) / 16)
        if not is_amp:
            for rows in parts(np.arange(len(frames))):
                run(self, rows, recorder)
        return fits

    def _fits(self, batch: _Batch, suspect: Bools) -> dict[int, Fit]:
        """AMP's. Where the power is as expected, only the gain is put to the test."""
        variance = np.where(batch.heard, batch.unknown[:, None] + self.design_noise, ERASED)
        arrays = (a.astype(np.float32) for a in (batch.received.samples, batch.residual, variance))
        unstated = np.zeros(self.dictionary.samples, np.float32)
        return {
            int(frame): Fit.of(samples, unstated, float(floor), *ends)
            for frame, floor, samples, *ends in zip(
                batch.frames, self.design_noise * suspect, *arrays, strict=True
            )
        }

    def _decode(self, batch: _Batch) -> None:
        dictionary, samples, count = self.dictionary, batch.received.samples, len(batch.frames)
        direction = statistics.Statistic(batch.received).start()[0]
        products = dictionary.correlate(direction.astype(np.float32))
        if not dictionary.signed:
            # The sent columns stand out on the side of the frame's sign.
            lean = (products.max(axis=2) + products.min(axis=2)) * dictionary.power
            negated = lean.sum(axis=1) < -_SIGNIFICANT * np.linalg.norm(lean, axis=1)
            samples[negated] *= -1
            products[negated] *= -1
        statistic = self._statistic(batch.received, batch.frames)
        nothing = np.zeros(products.shape, np.float32), np.zeros(count), np.zeros(count, np.int64)
        progress = _Progress(np.arange(count), *nothing, *statistic.start())
        self._iterate(batch, statistic, progress, 0, products)

    def _iterate(
        self,
        batch: _Batch,
        statistic: statistics.Statistic,
        now: _Progress,
        first_step: int,
        products: Floats | None = None,
    ) -> None:
        amplitude = np.sqrt(self.dictionary.power, dtype=np.float32)[:, None]
        patience = _RESIDUAL_PATIENCE if self.method == "residual" else _PATIENCE
        for step in range(first_step, _MOST_STEPS):
            if step or products is None:
                products = self.dictionary.correlate(now.direction.astype(np.float32))
            weights = self._weigh(batch, now, step, products)
            change = np.subtract(weights, now.weights, out=now.weights)
            moved = np.einsum("flm,flm->fl", change, change) @ self.dictionary.power
            estimate = (weights * amplitude).reshape(len(weights), -1)
            energy = np.einsum("fn,fn->f", estimate, estimate)
            little = 0 if self.method == "threshold" else _AT_REST * now.level
            now.waited = np.where(energy > now.height + little, 0, now.waited + 1)
            now.weights, now.height = weights, np.maximum(now.height, energy)
            going = (moved > little) & (now.waited < patience)

            fit = self.dictionary.combine(weights) * batch.heard[now.rows]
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
                self._iterate(batch, amp, rest, step + 1)
            if not going.any():
                return
            if not going.all():
                statistic.keep(going)
                now = now[going]

    def _weigh(self, batch: _Batch, now: _Progress, step: int, products: Floats) -> Floats:
        """Write down a step's decisions, and return each column's new weight."""
        frames, result = batch.frames[now.rows], batch.result
        power = self.dictionary.power.astype(np.float32)[:, None]
        # α stat = √(n/c) √P_ℓ (Xᵀu + √(n/c) β̂)
        precision = batch.received.count[now.rows] / np.maximum(now.level, 1e-9)
        gain = precision.astype(np.float32)[:, None, None]
        scores = self._both_signs(np.sqrt(gain) * products + gain * power * now.weights)
        posterior = _softmax(scores)
        symbols, result.certainty[frames] = posterior.argmax(2), posterior.max(2)
        if self.method == "threshold":
            accepted = np.maximum(self._both_signs(now.weights), 0)
            posterior = self._accept(accepted, self._both_signs(products))
            symbols = np.where(posterior.any(axis=2), posterior.argmax(2), symbols)
        result.symbols[frames] = symbols
        if batch.recorder:
            batch.recorder.record(min(step, TRACE_STEPS - 1), frames, now.level, posterior)
        return self._net(posterior)

    def _statistic(self, received: statistics.Received, frames: Ints) -> statistics.Statistic:
        dictionary = self.dictionary
        if self.method == "deterministic":
            code = dictionary.power.tobytes(), dictionary.section_size, dictionary.samples
            rates = partial(_success_rates, *code, dictionary.signed)
            return statistics.Deterministic(received, rates)
        if self.method == "oracle":
            assert self.sent is not None
            picked = (self.sent[frames, :, None] == np.arange(dictionary.section_size)).astype("f4")
            sent = self._net(picked) * np.sqrt(dictionary.power, dtype=np.float32)[:, None]
            return statistics.Oracle(received, sent.reshape(len(frames), -1))
        if self.method == "cholesky":
            independent = isinstance(dictionary, DenseDictionary)
            return (statistics.Cholesky if independent else statistics.Calibrated)(received)
        return (statistics.Amp if self.method == "amp" else statistics.Statistic)(received)

    def _accept(self, accepted: Floats, products: Floats) -> Floats:
        """In each open section, take the largest statistic if it passes √(2 ln M) + a."""
        threshold = math.sqrt(2 * math.log(self.dictionary.section_size)) + self.threshold
        passes = products.max(axis=2) > threshold * np.sqrt(self.dictionary.power)
        frames, sections = np.nonzero(passes & ~accepted.any(axis=2))
        accepted[frames, sections, products[frames, sections].argmax(axis=1)] = 1
        return accepted

    def _both_signs(self, by_column: Floats) -> Floats:
        return np.concatenate([by_column, -by_column], 2) if self.dictionary.signed else by_column

    def _net(self, by_symbol: Floats) -> Floats:
        return np.subtract(*np.split(by_symbol, 2, axis=2)) if self.dictionary.signed else by_symbol
