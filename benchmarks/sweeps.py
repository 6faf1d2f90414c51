"""Seconds for a sweep of one `block-1` point, against the flowgraph alone."""

from functools import partial

from streamcodec import load_flowgraph
from streamcodec.lab import Sweep
from tests.cluster import dask_cluster

from .common import best_seconds, header, row


def sweep(frames, **where):
    with Sweep(max_frames=frames, **where) as lab:
        lab.curve("block-1", "ebn0_db", [4.2])


def main(only):
    frames = 10_000
    graph = load_flowgraph("awgn", ebn0=4.2, frames=frames)
    alone, one, two = best_seconds(
        partial(graph.run, 1),
        partial(sweep, frames, workers=1),
        partial(sweep, frames, workers=2),
        repeats=2,
    )
    header("frames", "flowgraph", "one worker", "extra", "two workers", "speed-up")
    row(frames, alone, one, f"{one / alone - 1:+.1%}", two, one / two)
    print()
    frames = int(60 / two * frames)
    (local,) = best_seconds(partial(sweep, frames, workers=2), repeats=1)
    with dask_cluster(2) as (address, _):
        (remote,) = best_seconds(partial(sweep, frames, scheduler=address), repeats=1)
    header("frames", "two local workers", "two Dask workers", "extra")
    row(frames, local, remote, f"{remote / local - 1:+.1%}")
