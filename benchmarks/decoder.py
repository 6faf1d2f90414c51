"""Mbit/s of `Codec` at each profile's required gap, beside the prototype's inner decoder."""

import time
from functools import partial

from streamcodec import Codec

from .common import REQUIRED, best_seconds, header, noisy_frames, row, shared_module


def main(only):
    ladder = shared_module("prototype", "ladder")
    header(
        "profile",
        "gap",
        "ready, s",
        "encode",
        "decode",
        "prototype",
        "ratio",
        "two threads",
        "ratio",
    )
    for name, (gap, _) in REQUIRED.items():
        if not name.startswith(only):
            continue
        began = time.perf_counter()
        codec, peer = Codec(name), float("nan")
        ready = time.perf_counter() - began
        point = ladder and ladder.POINTS.get(name)
        if point and not name.startswith("block"):
            gap = point.gap
        frames = max(2, (200_000 if codec.code.checks else 10**6) // codec.payload_bytes)
        payloads, samples, variance = noisy_frames(codec, gap, frames + frames % 2)
        codec.decode(samples[:1], variance)
        times = best_seconds(
            partial(codec.encode, payloads),
            partial(codec.decode, samples, variance, threads=1),
            partial(codec.decode, samples, variance, threads=2),
            repeats=3 if frames > 4 else 1,
        )
        encode, one, two = (payloads.size * 8e-6 / seconds for seconds in times)
        if point:
            tries, count = (2, max(6, frames // 6)) if frames > 4 else (1, 1)
            peer = max(
                ladder.measure(point._replace(gap=gap), count)["mbit_s"] for _ in range(tries)
            )
        row(name, gap, f"{ready:.2f}", encode, one, peer, one / peer, two, two / one)
