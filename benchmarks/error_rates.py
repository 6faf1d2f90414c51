"""Frames lost through the seven blocks. "Blind" gives the decoder no noise variance."""

from streamcodec import Flowgraph, blocks
from streamcodec.codes.profiles import resolve

from .common import REQUIRED, SEED, header, row


def measure(profile, frames, gap, use_variance=True):
    source, ber = blocks.BitSource(profile=profile, frames=frames, seed=SEED), blocks.BerSink()
    chain = source >> blocks.RsEncoder() >> blocks.SparcEncoder()
    if gap is not None:
        chain >>= blocks.Awgn(gap_db=gap, seed=SEED)
    chain >>= blocks.SoftDecoder(use_variance=use_variance) >> blocks.RsDecoder() >> ber
    return Flowgraph(chain, source >> ber.reference).run()["ber_sink"]


def main(options):
    header(
        "profile", "design gap", "lost", "blind", "required gap", "lost",
        "+3 dB", "+10 dB", "+60 dB", "no noise", "undetected",
    )  # fmt: skip
    for name, (required, frames) in REQUIRED.items():
        if name.startswith(options.only):
            code = resolve(name)
            design = code.gap_db
            # Long frames are slow, so only their hardest point gets the full count.
            fewer = frames if code.payload_bytes <= 8192 else 2**22 // code.payload_bytes
            gaps = required, required + 3, required + 10, required + 60, None
            runs = [measure(name, frames, design), measure(name, fewer, design, False)]
            runs += [runs[0] if gap == design else measure(name, fewer, gap) for gap in gaps]
            lost = [f"{run.frame_errors}/{run.frames}" for run in runs]
            undetected = sum(run.undetected_errors for run in runs)
            row(name, design, *lost[:2], required, *lost[2:], undetected)
