"""A million frames of `block-1`, from 1.5 dB below its required gap to 1 dB above."""

from streamcodec.lab import Sweep

from .common import SEED, header, row

FRAMES = {0.9: 2000, 1.4: 5000, 1.7: 13_000, 2.0: 80_000, 2.4: 200_000, 2.9: 200_000, 3.4: 500_000}


def main(options):
    header("gap", "frames", "lost", "undetected")
    for gap, frames in FRAMES.items():
        with Sweep(max_frames=frames, max_errors=frames, seed=SEED) as lab:
            tally = lab.curve("block-1", "gap_db", [gap])[0].total.tally
        row(gap, tally.frames, tally.frame_errors, tally.undetected_errors)
