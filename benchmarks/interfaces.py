"""Seconds to decode the same samples through each interface, on every core.

"Clean" has no noise, "design" is the profile's gap, and "hopeless" is 1 dB below the Shannon limit.
"""

import logging
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from streamcodec import Codec, load_flowgraph, theory
from streamcodec.runtime import BlockError

from .command_line import measure
from .common import SEED, best_seconds, header, row

USUAL_FRAMES = {"block-1": 2000, "packet-1": 200, "stream-1.5": 4}  # one for each schedule


def compare(profile, frames, gap, folder):
    codec, rng = Codec(profile), np.random.default_rng(SEED)
    file, recording, output = (Path(folder, name) for name in ("in", "samples.f32", "out"))
    file.write_bytes(rng.bytes(frames * (codec.payload_bytes - 13) - 1))
    load_flowgraph("encode", input=file, output=recording, profile=profile).run()
    samples = np.fromfile(recording, np.float32).reshape(frames, -1)
    deviation = theory.snr_from_gap(gap, codec.code.true_rate) ** -0.5
    samples += np.float32(deviation) * rng.standard_normal(samples.shape, np.float32)
    samples.tofile(recording)

    def flowgraph():
        with suppress(BlockError):  # lost frames
            load_flowgraph("decode", input=recording, output=output, profile=profile).run()

    codec.decode(samples[:1] * np.nan)  # loads the kernels
    times = best_seconds(lambda: codec.decode(samples), flowgraph, repeats=3 if frames == 1 else 1)
    return *times, *measure(f"decode samples.f32 out --profile {profile}", folder, statuses=(0, 1))


def main(options):
    logging.getLogger("streamcodec").setLevel(logging.ERROR)
    header("profile", "noise", "frames", "Python", "flowgraph", "command", "its peak MB")
    for profile, usual in USUAL_FRAMES.items():
        gaps = {"clean": 200, "design": Codec(profile).code.gap_db, "hopeless": -1}
        for noise, gap in gaps.items() if profile.startswith(options.only) else ():
            for frames in 1, usual, 10 * usual:
                with tempfile.TemporaryDirectory() as folder:
                    row(profile, noise, frames, *compare(profile, frames, gap, folder))
