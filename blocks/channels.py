"""Simulated channels."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from streamcodec import theory
from streamcodec.channels.erasures import Runs
from streamcodec.codes.measurable import Channel, NoiseChannel, Waveform
from streamcodec.codes.streams import Signal, Symbols
from streamcodec.dsp.noise import along, white_noise
from streamcodec.dsp.oscillator import product
from streamcodec.dsp.samples import Wave, one_channel
from streamcodec.kernels.noise import add_noise
from streamcodec.runtime.seeded import Seeded
from streamcodec.support.arrays import Doubles, Ints, real_rows
from streamcodec.support.settings import setting

_ROW = 2**14  # samples of a signal that share a generator, which is slow to set up


def _with_noise(wave: Wave, key: np.uint64, start: int, variance: Any) -> Wave:
    noise = white_noise(key, start, len(wave), 1, wave.dtype.kind == "c")
    return np.asarray(wave + np.sqrt(variance, dtype=np.float32) * noise)


class Awgn(NoiseChannel):
    """Add white Gaussian noise.

    One of four settings gives its level, against the power that the samples declare, or else
    against their mean power so far. A sweep measures that power, if a block before this one may
    have changed it. On a signal, Eb/N0 and the gap need a deframer upstream.
    """

    declares_power: ClassVar[bool] = True

    def process(self, samples: Waveform) -> Waveform:
        samples = self.calibrated(samples)
        if isinstance(samples, Signal):
            wave, key = one_channel(samples.values), self.key_along(samples)
            values = _with_noise(wave, key, samples.start, self.noise_variance(samples))
            return replace(samples, values=values)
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


class RayleighFading(Channel):
    """Scale samples by Rayleigh gains of mean power 1. Put awgn after it.

    Frames tell the decoder their gains. A signal does not, and a complex one also turns in phase.
    """

    block: int = setting(1, about="samples that share a gain; 1 is fast fading", ge=1)

    declares_power: ClassVar[bool] = True

    def process(self, samples: Waveform) -> Waveform:
        if isinstance(samples, Signal):
            wave, block = one_channel(samples.values), min(self.block, 2**62)
            first, offset = divmod(samples.start, block)
            stretch = (offset + np.arange(len(wave))) // block
            gains = white_noise(self.key_along(samples), first, int(stretch[-1]) + 1, 1, True)
            gains = gains if wave.dtype.kind == "c" else abs(gains)
            return replace(samples, values=product(gains[stretch], wave))
        width = real_rows(samples.values, "samples").shape[1]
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


class BurstErasures(Channel):
    """Set runs of samples to zero. Frames tell the decoder which, and a signal does not."""

    share: float = setting(about="of the samples, on average", ge=0, lt=1)
    length: int = setting(1, about="samples in a run", ge=1, le=2**24)

    declares_power: ClassVar[bool] = True

    def process(self, samples: Waveform) -> Waveform:
        runs = Runs(self.share, self.length)
        if isinstance(samples, Signal):
            wave, key = one_channel(samples.values), self.key_along(samples)
            # Rows are counted from a run's length before the signal, so that it may begin in one.
            row, first = max(_ROW, self.length), samples.start + self.length
            starts = [
                runs.starts(np.random.default_rng([int(key), n]), n * row, (n + 1) * row) - first
                for n in range(samples.start // row, (first + len(wave)) // row + 1)
            ]
            erased = runs.covered(np.concatenate(starts), len(wave))
            return replace(samples, values=np.where(erased, 0, wave))
        width = real_rows(samples.values, "samples").shape[1]
        starts = [runs.starts(self.rng(n), 1 - self.length, width) for n in samples.numbers]
        erased = np.array([runs.covered(each, width) for each in starts])
        known = 0.0 if samples.noise_variance is None else samples.noise_variance
        variance = np.where(erased, np.inf, known).astype(np.float32)
        return replace(samples, values=np.where(erased, 0, samples.values), noise_variance=variance)


class ImpulsiveNoise(Channel):
    """Add strong Gaussian noise to a few samples, without telling the decoder."""

    probability: float = setting(about="that a sample is hit", ge=0, le=1)
    power_db: float = setting(10.0, about="of a hit, above the signal", ge=-100, le=200)

    declares_power: ClassVar[bool] = True

    def process(self, samples: Waveform) -> Waveform:
        if isinstance(samples, Signal):
            wave, key = one_channel(samples.values), self.key_along(samples)

            def chances(rows: Ints) -> Doubles:
                return np.array([np.random.default_rng([int(key), n]).random(_ROW) for n in rows])

            hit = along(samples.start, len(wave), _ROW, chances) < self.probability
            variance = hit * self.power(samples) * theory.from_db(self.power_db)
            return replace(samples, values=_with_noise(wave, key, samples.start, variance))
        values = real_rows(samples.values, "samples").copy()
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
