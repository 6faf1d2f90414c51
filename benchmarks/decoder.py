"""Mbit/s of `Codec` on one thread, at each profile's design gap."""

import time
from functools import partial

from streamcodec import Codec

from .common import REQUIRED, SEED, best_seconds, header, row
from .jobs import noisy_frames


def measure(name):
    began = time.perf_counter()
    codec = Codec(name)
    ready = time.perf_counter() - began
    frames = 2 * max(1, (60_000 if name.startswith("packet") else 300_000) // codec.payload_bytes)
    payloads, samples, variance = noisy_frames(codec, codec.code.gap_db, frames, SEED)
    codec.decode(samples[:1])  # loads the kernels
    times = best_seconds(
        partial(codec.decode, samples, variance, threads=1),
        partial(codec.decode, samples, variance, threads=2),
        partial(codec.encode, payloads),
        repeats=2 if frames > 2 else 1,
    )
    one, two, encode = (payloads.size * 8e-6 / seconds for seconds in times)
    row(name, codec.code.gap_db, one, encode, two / one, f"{ready:.2f}")


def main(options):
    header("profile", "design gap", "decode", "encode", "two threads, ×", "ready in s")
    for name in REQUIRED:
        if name.startswith(options.only):
            measure(name)
