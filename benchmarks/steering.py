"""How soon a running graph answers, in milliseconds, and what retransmission delivers."""

import time
from contextlib import suppress

import numpy as np

from streamcodec import Codec, Flowgraph, blocks, load_flowgraph

from .common import SEED, header, row

CHANGES = 30
ROUND_TRIPS = 2000


def transmitter():
    return blocks.RsEncoder() >> blocks.SparcEncoder()


def change_delays(before):
    """From `set` until a sink behind a throttle at 48 kHz hands over the changed signal."""
    gain, sink = blocks.Gain(), blocks.QueueSink()
    rng, delays = np.random.default_rng(SEED), []
    with Flowgraph(before(gain) >> blocks.Throttle() >> sink).start() as run:
        sink.get()  # the first batch loads the kernels
        for change in range(CHANGES):
            # At any moment of a batch, with nothing left waiting in the sink.
            moment = time.perf_counter() + rng.uniform(0.2, 0.4)
            while (left := moment - time.perf_counter()) > 0:
                with suppress(TimeoutError):
                    sink.get(left)
            began, silent = time.perf_counter(), change % 2 == 0
            run.set(gain, factor=0 if silent else 1)
            while (abs(sink.get().values).max() < 1e-3) != silent:
                pass
            delays.append(time.perf_counter() - began)
    return delays


def round_trips():
    source, sink = blocks.QueueSource(profile="block-1"), blocks.QueueSink()
    link = transmitter() >> blocks.Awgn(ebn0_db=4.5) >> blocks.SoftDecoder() >> blocks.RsDecoder()
    rng, size, seconds = np.random.default_rng(SEED), Codec().payload_bytes, []
    with Flowgraph(source >> link >> sink).start():
        for _ in range(1 + ROUND_TRIPS):
            payload, began = rng.bytes(size), time.perf_counter()
            source.put(payload)
            assert sink.get().values.tobytes() == payload
            seconds.append(time.perf_counter() - began)
    return seconds[1:]  # the first loads the kernels


def main(options):
    tone, frames = blocks.ToneSource(item="complex"), blocks.BitSource()
    jobs = {
        "a change, to a mixed and filtered tone": lambda: change_delays(
            lambda gain: tone >> gain >> blocks.Mixer(frequency=99) >> blocks.FirFilter(high=4000)
        ),
        "a change, to block-1 frames of 174 ms": lambda: change_delays(
            lambda gain: frames >> transmitter() >> gain
        ),
        "a block-1 payload, from queue to queue": round_trips,
    }
    header("what", "runs", "median", "99 in 100", "worst")
    for name, job in jobs.items():
        seconds = job()
        row(name, len(seconds), *(1000 * np.percentile(seconds, [50, 99, 100])))
    print()
    header("Eb/N0", "transmissions", "throughput", "1 − FER of 10,000 other frames")
    for ebn0 in 2.9, 3.1, 3.3:
        sender = load_flowgraph("retransmit", ebn0=ebn0, frames=2000, seed=SEED).run()["sender"]
        plain = load_flowgraph("awgn", ebn0=ebn0, frames=10_000, seed=SEED + 1).run()["ber"]
        row(ebn0, sender.transmissions, sender.throughput, 1 - plain.frame_error_rate)
