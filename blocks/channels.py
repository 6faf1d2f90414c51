"""Simulated channels."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from streamcodec import theory
from streamcodec.codes.measurable import NoiseChannel
from streamcodec.codes.streams import Samples, Symbols
from streamcodec.kernels.noise import add_noise
from streamcodec.runtime.seeded import Seeded
from streamcodec.support.arrays import real_rows
from streamcodec.support.settings import setting


class Awgn(NoiseChannel):
    """Add white Gaussian noise.

    One of four settings gives its level, against the power that the samples declare. A sweep
    measures that power, if a block before this one may have changed it.
    """

    declares_power: ClassVar[bool] = True

    def process(self, samples: Samples) -> Samples:
        samples = self.calibrated(samples)
        clean = real_rows(samples.values, "samples")
        variance, noisy = self.noise_variance(samples), np.empty_like(clean)
        if isinstance(variance, np.ndarray):
            each = variance[:, None].astype(np.float32)
            add_noise(self.key, samples.numbers, np.float32(1), np.zeros_like(clean), noisy)
            noisy[:], variance = clean + np.sqrt(each) * noisy, each.repeat(clean.shape[1], axis=1)
        else:
            add_noise(self.key, samples.numbers, np.float32(variance**0.5), clean, noisy)
        known = samples.noise_variance
        return replace(
            samples, values=noisy, noise_variance=None if known is None else known + variance
        )


class RayleighFading(Seeded):
    """Scale samples by Rayleigh gains of mean power 1, which the decoder is told.

    Put awgn after it.
    """

    block: int = setting(1, about="samples that share a gain; 1 is fast fading", ge=1)

    declares_power: ClassVar[bool] = True

    def process(self, samples: Samples) -> Samples:
        width = samples.values.shape[1]
        stretch = np.arange(width) // min(self.block, width)
        draws = [
            self.rng(n).standard_exponential(stretch[-1] + 1, np.float32) for n in samples.numbers
        ]
        gain, known = np.sqrt(np.array(draws))[:, stretch], samples.noise_variance
        return replace(
            samples,
            values=gain * samples.values,
            gain=gain if samples.gain is None else gain * samples.gain,
            noise_variance=None if known is None else known * (gain**2 + 1e-30),
        )


class BurstErasures(Seeded):
    """Erase runs of samples, which the decoder is told."""

    share: float = setting(about="of the samples, on average", ge=0, lt=1)
    length: int = setting(1, about="samples in a run", ge=1, le=2**24)

    declares_power: ClassVar[bool] = True

    def process(self, samples: Samples) -> Samples:
        width, length = samples.values.shape[1], self.length
        # Runs overlap, so a few more must start than the share alone would say.
        starts_per_sample = -np.log1p(-self.share) / length
        edges = np.zeros((len(samples), width + 1), np.int32)
        for row, number in zip(edges, samples.numbers, strict=True):
            rng = self.rng(number)
            starts = rng.integers(
                1 - length, width, rng.poisson(starts_per_sample * (width + length - 1))
            )
            np.add.at(row, starts.clip(0), 1)
            np.add.at(row, (starts + length).clip(0, width), -1)
        erased = edges.cumsum(axis=1)[:, :-1] > 0
        known = 0.0 if samples.noise_variance is None else samples.noise_variance
        variance = np.where(erased, np.inf, known).astype(np.float32)
        return replace(samples, values=np.where(erased, 0, samples.values), noise_variance=variance)


class ImpulsiveNoise(Seeded):
    """Add strong Gaussian noise to a few samples, without telling the decoder."""

    probability: float = setting(about="that a sample is hit", ge=0, le=1)
    power_db: float = setting(10.0, about="of a hit, above the signal", ge=-100, le=200)

    declares_power: ClassVar[bool] = True

    def process(self, samples: Samples) -> Samples:
        values = samples.values.astype(np.float32)
        amplitudes = np.broadcast_to(np.sqrt(samples.power), len(samples))
        deviations = theory.from_db(self.power_db / 2) * amplitudes
        for row, number, deviation in zip(values, samples.numbers, deviations, strict=True):
            rng = self.rng(number)
            hit = rng.random(len(row)) < self.probability
            row[hit] += rng.normal(0, deviation, hit.sum())
        return replace(samples, values=values)


class SymbolErrors(Seeded):
    """Replace section symbols by other ones, each independently, to test the outer code alone."""

    probability: float = setting(about="that a symbol is replaced", ge=0, le=1)

    declares_power: ClassVar[bool] = True

    def process(self, symbols: Symbols) -> Symbols:
        values = symbols.values.copy()
        for row, number in zip(values, symbols.numbers, strict=True):
            rng = self.rng(number)
            hit = rng.random(len(row)) < self.probability
            row[hit] ^= rng.integers(1, symbols.code.section_size, hit.sum(), np.uint16)
        return replace(symbols, values=values)
