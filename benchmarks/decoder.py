"""Mbit/s of `Codec`: at the design gap, then at the prototype's, beside its inner decoder."""

import time
from functools import partial

from streamcodec import Codec

from .common import REQUIRED, best_seconds, header, noisy_frames, row, shared_module


def measure(name, ladder):
    began = time.perf_counter()
    codec = Codec(name)
    ready = time.perf_counter() - began
    point = ladder and ladder.POINTS.get(name)
    gap = point.gap if point and not name.startswith("block") else REQUIRED[name][0]
    frames = 2 * max(1, (60_000 if codec.code.checks else 300_000) // codec.payload_bytes)
    payloads, hardest, least_clean = noisy_frames(codec, codec.code.gap_db, frames)
    _, samples, variance = noisy_frames(codec, gap, frames)
    codec.decode(samples[:1] * float("nan"))  # loads the kernels
    repeats = 2 if frames > 2 else 1
    times = best_seconds(
        partial(codec.decode, hardest, least_clean, threads=1),
        partial(codec.decode, samples, variance, threads=1),
        partial(codec.decode, samples, variance, threads=2),
        partial(codec.encode, payloads),
        repeats=repeats,
    )
    design, one, two, encode = (payloads.size * 8e-6 / seconds for seconds in times)
    runs = (ladder.measure(point._replace(gap=gap), max(1, frames // 4)) for _ in range(repeats))
    peer = max(run["mbit_s"] for run in runs) if point else float("nan")
    row(
        name,
        codec.code.gap_db,
        design,
        gap,
        one,
        peer,
        one / peer,
        two / one,
        encode,
        f"{ready:.2f}",
    )


def main(only):
    ladder = shared_module("prototype", "ladder")
    header(
        "profile", "design gap", "decode", "compared at", "decode", "prototype", "ratio",
        "two threads, ×", "encode", "ready in s",
    )  # fmt: skip
    for name in REQUIRED:
        if name.startswith(only):
            measure(name, ladder)
