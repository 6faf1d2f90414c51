"""Uncoded pulse-amplitude modulation, the usual yardstick."""

from typing import ClassVar

import numpy as np

from streamcodec.codes.streams import Payloads, Samples
from streamcodec.kernels.bits import regroup
from streamcodec.runtime import Block
from streamcodec.support.arrays import Floats
from streamcodec.support.settings import setting


class Pam(Block):
    bits: int = setting(1, about="a sample; 1 is BPSK", ge=1, le=8)

    @property
    def _levels(self) -> Floats:
        """From the lowest up, with mean power 1."""
        count = 2**self.bits
        return np.asarray(np.arange(1 - count, count, 2) / np.sqrt((count**2 - 1) / 3), np.float32)

    @property
    def _gray(self) -> np.ndarray:
        order = np.arange(2**self.bits, dtype=np.uint16)
        return np.asarray(order ^ order >> 1)


class PamModulator(Pam):
    """Send the payload's bits as Gray-coded levels, with no code and no CRC."""

    declares_power: ClassVar[bool] = True

    def process(self, payloads: Payloads) -> Samples:
        count = -(-8 * payloads.values.shape[1] // self.bits)
        values = self._levels[self._gray.argsort()][regroup(payloads.values, 8, count, self.bits)]
        return payloads.into(Samples, values=values, noise_variance=0.0)


class PamDemodulator(Pam):
    """Take each sample's nearest level. With no CRC, every error counts as undetected."""

    def process(self, samples: Samples) -> Payloads:
        levels, values = self._levels, np.nan_to_num(samples.equalised().values)
        steps = (values.clip(levels[0], levels[-1]) - levels[0]) / (levels[1] - levels[0])
        labels = self._gray[np.rint(steps).astype(int)]
        decided = regroup(labels, self.bits, samples.code.payload_bytes, 8).astype(np.uint8)
        return samples.into(Payloads, values=decided, ok=np.ones(len(samples), bool))
