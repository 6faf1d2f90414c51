import os

import numpy as np
import pytest

from streamcodec import Code, Payloads, Samples, Symbols, theory
from streamcodec.codec import codec_for

SMALL = Code(sections=96, section_size=64, parity=8, rate=0.5, gap_db=6)


def random_payloads(codec, frames, seed=1):
    return np.random.default_rng(seed).integers(0, 256, (frames, codec.payload_bytes), np.uint8)


def add_noise(codec, samples, gap, seed=2):
    variance = 1 / theory.snr_from_gap(gap, codec.code.true_rate)
    noise = np.random.default_rng(seed).standard_normal(samples.shape, np.float32)
    return samples + np.float32(variance**0.5) * noise, variance


def batches(code=SMALL, frames=7):
    """The same frames as payloads, symbols and samples."""
    codec, common = codec_for(code), {"code": code, "numbers": np.arange(frames)}
    payloads = random_payloads(codec, frames)
    return (
        Payloads(values=payloads, ok=np.ones(frames, bool), **common),
        Symbols(values=codec.outer.encode(payloads), **common),
        Samples(values=codec.encode(payloads), noise_variance=0.0, **common),
    )


def need(present, what):
    """Skip without it, except in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
