"""The jobs that `baseline` times. This file runs as a script, under today's code and the release.

It uses only what the release documents. Each line of input names a job and its arguments as JSON,
and is answered with the seconds that one run took. Every run checks its own result.
"""

import json
import operator
import sys
import time
from functools import cache, reduce
from pathlib import Path

import numpy as np

from streamcodec import Codec, Flowgraph, blocks, load_flowgraph
from streamcodec.lab import Sweep


def noisy_frames(codec, gap, frames, seed):
    """Payloads, their samples after noise at this gap, and the noise's variance."""
    rng = np.random.default_rng(seed)
    payloads = rng.integers(0, 256, (frames, codec.payload_bytes), np.uint8)
    rate = 8 * codec.payload_bytes / codec.frame_samples
    variance = 10 ** (-gap / 10) / (4**rate - 1)
    samples = codec.encode(payloads)
    samples += np.float32(variance**0.5) * rng.standard_normal(samples.shape, np.float32)
    return payloads, samples, variance


def decode(profile, gap, frames, seed, told=True):
    codec = Codec(profile)
    payloads, samples, variance = noisy_frames(codec, gap, frames, seed)

    def run():
        result = codec.decode(samples, noise_variance=variance if told else None, threads=1)
        assert (result.payloads == payloads).all(axis=1).mean() > 0.9

    return run


def encode(profile, frames, seed):
    codec = Codec(profile)
    payloads = np.random.default_rng(seed).integers(0, 256, (frames, codec.payload_bytes), np.uint8)

    def run():
        assert len(codec.encode(payloads)) == frames

    return run


def seven_blocks(frames, threads, seed):
    def run():
        counts = load_flowgraph("awgn", frames=frames, seed=seed).run(threads)["ber"]
        assert (counts.frames, counts.frame_errors) == (frames, 0)

    return run


def eight_gains(samples):
    gains = [blocks.Gain(factor=1.01) for _ in range(8)]
    parts = blocks.NullSource(), blocks.Head(count=samples), *gains, blocks.NullSink()
    return Flowgraph(reduce(operator.rshift, parts)).run


def sweep(frames, **options):
    def run():
        with Sweep(max_frames=frames, **options) as lab:
            (point,) = lab.curve("block-1", "ebn0_db", [4.2])
        assert point.total.tally.frames == frames

    return run


def send(file, mode):
    speaker = {"type": "sound_file_sink", "path": "sent.wav"}
    return lambda: load_flowgraph("send", input=file, mode=mode, speaker=speaker).run(1)


def receive(recording, file):
    microphone = {"type": "sound_file_source", "path": recording}

    def run():
        load_flowgraph("receive", output="received", microphone=microphone).run(1)
        assert Path("received").read_bytes() == Path(file).read_bytes()

    return run


@cache
def _prepared(request):
    name, arguments = json.loads(request)
    run = globals()[name](**arguments)
    run()  # loads the kernels
    return run


if __name__ == "__main__":
    for request in sys.stdin:
        run = _prepared(request)
        began = time.perf_counter()
        run()
        print(time.perf_counter() - began, flush=True)
