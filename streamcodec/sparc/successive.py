"""The adaptive successive decoders' one loop, for any dictionary."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ..arrays import Doubles, Floats, Words
from ..kernels.frame import ERASED
from ..theory import UpdateFunction
from . import statistics
from .dense import DenseDictionary
from .interfaces import Decisions, Dictionary
from .trace import TRACE_STEPS, Recorder

_WEIGHTS_AT_ONCE = 2**21  # frames × L × M: enough for BLAS, and each step's are kept
_PATIENCE = 3  # steps in which the estimate's energy reaches no new height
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


@dataclass(frozen=True)
class SuccessiveDecoder:
    """Correlate, weigh every section, subtract the fit, and repeat."""

    dictionary: Dictionary
    method: str
    design_noise: float  # stands in for a variance that is unknown
    threshold: float  # a, for the threshold decoder
    sent: Words | None = None  # for the oracle

    def decode(self, samples: Floats, noise: Floats, recorder: Recorder | None = None) -> Decisions:
        shape = len(samples), len(self.dictionary.power)
        result = Decisions(np.zeros(shape, np.uint16), np.zeros(shape, np.float32))
        values, variance = screen(samples, noise, self.design_noise)
        most = max(1, _WEIGHTS_AT_ONCE // (shape[1] * self.dictionary.section_size))
        for frames in np.array_split(np.arange(len(samples)), len(samples) // most + 1):
            if len(frames):
                self._decode(frames, values[frames], variance[frames], result, recorder)
        return result

    def _decode(
        self,
        frames: Any,
        values: Doubles,
        variance: Doubles,
        result: Decisions,
        recorder: Recorder | None,
    ) -> None:
        dictionary, heard = self.dictionary, np.isfinite(variance)
        power = dictionary.power.astype(np.float32)[:, None]
        count = np.maximum(heard.sum(axis=1), 1).astype(np.float64)
        noise = np.maximum(variance.sum(axis=1, where=heard) / count, 1e-9)
        statistic = self._statistic(statistics.Received(values, count, noise), frames)
        direction, level = statistic.start()
        weights = np.zeros((len(frames), 1, 1), np.float32)
        accepted = np.zeros((len(frames), len(power), dictionary.section_size), np.float32)
        height, waited = np.zeros(len(frames)), np.zeros(len(frames), int)
        for step in range(TRACE_STEPS):
            # α stat = √(n/c) √P_ℓ (Xᵀu + √(n/c) β̂)
            gain = (statistic.count / np.maximum(level, 1e-9)).astype(np.float32)[:, None, None]
            products = dictionary.correlate(direction.astype(np.float32))
            scores = self._both_signs(np.sqrt(gain) * products + gain * power * weights)
            posterior = _softmax(scores)
            result.symbols[frames], result.certainty[frames] = posterior.argmax(2), posterior.max(2)
            if self.method == "threshold":
                posterior = accepted = self._accept(accepted, self._both_signs(products))
                decided = accepted.any(axis=2)
                result.symbols[frames] = np.where(
                    decided, accepted.argmax(2), result.symbols[frames]
                )
            if recorder:
                recorder.record(step, frames, level, posterior)

            weights = self._net(posterior)
            estimate = (weights * np.sqrt(power)).reshape(len(frames), -1)
            energy = np.einsum("fn,fn->f", estimate, estimate)
            waited = np.where(energy > height + 1e-3 * level, 0, waited + 1)
            height = np.maximum(height, energy)
            direction, level = statistic.update(estimate, dictionary.combine(weights) * heard)
            going = ~statistic.stalled() & (waited < _PATIENCE)
            if not going.any():
                return
            if not going.all():
                statistic.keep(going)
                state: tuple[Any, ...] = (
                    frames,
                    heard,
                    direction,
                    level,
                    weights,
                    accepted,
                    height,
                    waited,
                )
                frames, heard, direction, level, weights, accepted, height, waited = (
                    array[going] for array in state
                )

    def _statistic(self, received: statistics.Received, frames: Any) -> statistics.Statistic:
        dictionary = self.dictionary
        if self.method == "deterministic":

            @cache
            def sequence(noise: float) -> Doubles:
                size, samples = dictionary.section_size, dictionary.samples
                update = UpdateFunction(
                    dictionary.power, size, samples, 1 / noise, dictionary.signed
                )
                return update.sequence(TRACE_STEPS)

            return statistics.Deterministic(received, sequence)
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
