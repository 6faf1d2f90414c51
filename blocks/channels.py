"""Simulated channels."""

from dataclasses import replace

import numpy as np

from streamcodec import theory
from streamcodec.arrays import real_rows
from streamcodec.kernels.noise import add_noise
from streamcodec.settings import exactly_one, setting
from streamcodec.streams import Samples

from .seeded import Seeded


class Awgn(Seeded):
    """Add white Gaussian noise.

    One of four settings gives its level, against a signal of power 1.
    """

    ebn0_db: float | None = setting(None, about="Eb/N0 for each payload bit", ge=-100, le=300)
    snr_db: float | None = setting(None, about="signal over noise power", ge=-100, le=300)
    snr: float | None = setting(None, about="the same as a plain ratio", ge=1e-10, le=1e30)
    gap_db: float | None = setting(None, about="above the Shannon limit", ge=-100, le=200)

    def __post_init__(self) -> None:
        exactly_one(self, "ebn0_db", "snr_db", "snr", "gap_db")

    def snr_at(self, rate: float) -> float:
        if self.ebn0_db is not None:
            return theory.snr_from_ebn0(self.ebn0_db, rate)
        if self.gap_db is not None:
            return theory.snr_from_gap(self.gap_db, rate)
        return self.snr or theory.from_db(self.snr_db or 0)

    def process(self, samples: Samples) -> Samples:
        variance = 1 / self.snr_at(samples.code.true_rate)
        clean = real_rows(samples.values, "samples")
        noisy = np.empty_like(clean)
        add_noise(self.key, samples.numbers, np.float32(variance**0.5), clean, noisy)
        known = samples.noise_variance
        return replace(
            samples, values=noisy, noise_variance=None if known is None else known + variance
        )
