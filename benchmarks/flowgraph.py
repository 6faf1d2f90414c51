"""What the runtime costs: against a plain loop, and against GNU Radio's C++ blocks."""

from functools import partial, reduce

from streamcodec import blocks, load_flowgraph

from .common import best_seconds, gnu_radio_seconds, header, row
from .jobs import eight_gains

SAMPLES = 10**9
GNU_RADIO = f"""
gains = [blocks.multiply_const_ff(1.01) for _ in range(8)]
graph.connect(blocks.null_source(4), blocks.head(4, {SAMPLES}), *gains, blocks.null_sink(4))
"""


def plain_loop(profile, ebn0, frames):
    stages = [
        blocks.RsEncoder(),
        blocks.SparcEncoder(),
        blocks.Awgn(ebn0_db=ebn0),
        blocks.SoftDecoder(),
        blocks.RsDecoder(),
    ]
    with blocks.BerSink() as ber:
        for sent in blocks.BitSource(profile=profile, frames=frames).process():
            ber.process(reduce(lambda item, stage: stage.process(item), stages, sent), sent)


def main(options):
    header("seven blocks", "frames", "loop, s", "one thread, s", "extra", "two threads, s")
    for profile, ebn0, frames in (
        ("block-0.25", 3, 2000),
        ("block-1", 4.2, 2000),
        ("block-4", 21, 200),
    ):
        graph = load_flowgraph("awgn", profile=profile, ebn0=ebn0, frames=frames)
        loop, one, two = best_seconds(
            partial(plain_loop, profile, ebn0, frames), partial(graph.run, 1), partial(graph.run, 2)
        )
        row(profile, frames, loop, one, f"{one / loop - 1:+.1%}", two)
    print()
    (ours,) = best_seconds(eight_gains(SAMPLES))
    peer = gnu_radio_seconds(GNU_RADIO)
    header("eight gain blocks, MS/s", "GNU Radio", "ratio")
    row(SAMPLES / ours / 1e6, SAMPLES / peer / 1e6, peer / ours)
