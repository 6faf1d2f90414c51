"""Mbit/s of `Codec` at each profile's required gap, beside the prototype's inner decoder."""

from functools import partial

from streamcodec import Codec

from .common import REQUIRED, best_seconds, header, noisy_frames, row, shared_module


def main(only):
    ladder = shared_module("prototype", "ladder")
    header("profile", "gap", "encode", "decode", "prototype", "ratio", "two threads", "ratio")
    for name, (gap, _) in REQUIRED.items():
        if not name.startswith(only):
            continue
        codec, peer = Codec(name), float("nan")
        point = ladder and ladder.POINTS.get(name)
        if point and not name.startswith("block"):
            gap = point.gap
        frames = max(4, (300_000 if name.startswith("packet") else 10**6) // codec.payload_bytes)
        payloads, samples, variance = noisy_frames(codec, gap, frames + frames % 2)
        codec.decode(samples[:1], variance)
        times = best_seconds(
            partial(codec.encode, payloads),
            partial(codec.decode, samples, variance, threads=1),
            partial(codec.decode, samples, variance, threads=2),
        )
        encode, one, two = (payloads.size * 8e-6 / seconds for seconds in times)
        if point:
            runs = (ladder.measure(point._replace(gap=gap), max(2, frames // 6)) for _ in range(2))
            peer = max(run["mbit_s"] for run in runs)
        row(name, gap, encode, one, peer, one / peer, two, two / one)
