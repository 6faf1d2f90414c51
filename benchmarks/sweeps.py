"""Seconds for a sweep of one `block-1` point, against the flowgraph alone."""

from functools import partial

from streamcodec import load_flowgraph
from tests.cluster import dask_cluster

from .common import best_seconds, header, row
from .jobs import sweep


def main(options):
    frames = 10_000
    graph = load_flowgraph("awgn", ebn0=4.2, frames=frames)
    alone, one, two = best_seconds(
        partial(graph.run, 1),
        sweep(frames, workers=1),
        sweep(frames, workers=2),
        repeats=2,
    )
    header("frames", "flowgraph", "one worker", "extra", "two workers", "speed-up")
    row(frames, alone, one, f"{one / alone - 1:+.1%}", two, one / two)
    print()
    frames = int(60 / two * frames)
    (local,) = best_seconds(sweep(frames, workers=2), repeats=1)
    with dask_cluster(2) as (address, _):
        (remote,) = best_seconds(sweep(frames, scheduler=address), repeats=1)
    header("frames", "two local workers", "two Dask workers", "extra")
    row(frames, local, remote, f"{remote / local - 1:+.1%}")
