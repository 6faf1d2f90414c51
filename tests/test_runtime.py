"""The runtime's seven promises, and its wiring rules."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from helpers import SMALL

from streamcodec import (
    Block,
    Chain,
    Flowgraph,
    InputError,
    LiveSource,
    Payloads,
    Signal,
    StreamcodecError,
    blocks,
)
from streamcodec.runtime import BlockError, Interrupted


def bits(frames=None, **settings):
    return blocks.BitSource(profile=SMALL, frames=frames, **settings)


class Record(Block):
    def __enter__(self):
        self.numbers = []
        return self

    def process(self, payloads: Payloads) -> None:
        self.numbers += payloads.numbers.tolist()


class Hoard(Block):
    """Keeps everything back until the end."""

    def __enter__(self):
        self.held = []
        return self

    def process(self, payloads: Payloads) -> Payloads | None:
        self.held.append(payloads)

    def flush(self):
        return self.held


class Keep(Block):
    every: int

    def process(self, payloads: Payloads) -> Payloads:
        return payloads[payloads.numbers % self.every == 1]


def compared(source, middle):
    ber = blocks.BerSink(name="ber")
    return Flowgraph(source >> middle >> ber, source >> ber.reference)


def test_the_tail_reaches_every_sink(tmp_path):
    source, first, second = bits(11, batch=4), Record(), Record()
    encode = blocks.RsEncoder() >> blocks.SparcEncoder() >> blocks.RawSink(path="out")
    hoard = Hoard()
    Flowgraph(source >> hoard >> first, source >> second, hoard >> encode).run()
    assert first.numbers == second.numbers == list(range(11))
    assert (tmp_path / "out").stat().st_size == 11 * 4 * SMALL.frame_samples


@pytest.mark.parametrize("hook", ["__enter__", "process", "flush", "__exit__"])
@pytest.mark.parametrize("kind", ["parallel", "waits", "plain"])
def test_an_exception_stops_the_graph_and_names_the_block(hook, kind):
    def fail(self, payloads: Payloads = None, *more) -> Payloads:
        raise KeyError("broken")

    def fail_to_process(self, payloads: Payloads) -> Payloads:
        fail(self)

    faulty = type(
        "Faulty", (Hoard,), {hook: fail_to_process if hook == "process" else fail, kind: True}
    )
    source = bits(None if hook == "process" else 5)
    with pytest.raises(BlockError, match="block 'mine': KeyError: 'broken'") as caught:
        Flowgraph(source >> faulty(name="mine") >> Record()).run(2)
    assert caught.value.exit_status == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_an_endless_graph_and_flushes(number, tmp_path):
    class Trip(Block):
        def process(self, payloads: Payloads) -> Payloads:
            if 20 in payloads.numbers:
                os.kill(os.getpid(), number)
            return payloads

    source, ber = bits(batch=5), blocks.BerSink()
    save = blocks.RsEncoder() >> blocks.SparcEncoder() >> blocks.RawSink(path="out")
    with pytest.raises(Interrupted) as caught:
        Flowgraph(source >> Trip() >> ber, source >> ber.reference, source >> save).run()
    results = caught.value.results
    assert results["ber_sink"].frames > 20
    assert results["ber_sink"].frame_errors == 0
    assert (tmp_path / "out").stat().st_size == results["raw_sink"].bytes > 0


def test_a_signal_does_not_wait_for_a_stuck_block():
    release, returned = threading.Event(), threading.Event()

    class Stuck(Block):
        def process(self, payloads: Payloads) -> None:
            os.kill(os.getpid(), signal.SIGINT)
            release.wait(30)
            returned.set()

    with pytest.raises(Interrupted):
        Flowgraph(bits() >> Stuck()).run()
    assert not returned.is_set()
    release.set()


def test_a_source_cannot_run_far_ahead_of_a_slow_sink():
    made, leads = [], []

    class Counting(Block):
        def process(self) -> Iterator[Signal]:
            for index in range(100):
                made.append(index)
                yield Signal(values=np.full(1, index, np.float32))

    class Slow(Block):
        waits: ClassVar[bool] = True

        def process(self, signal: Signal) -> None:
            time.sleep(0.001)
            leads.append(len(made) - signal.values[0])

    Flowgraph(Counting() >> blocks.Gain() >> Slow()).run()
    assert len(leads) == 100
    assert max(leads) <= 6


@pytest.mark.parametrize("batch", [1, 3, 50])
def test_a_join_counts_missing_frames_as_lost(batch):
    result = compared(bits(30, batch=batch), Keep(every=3)).run()["ber"]
    assert (result.frames, result.frame_errors) == (30, 20)
    assert result.bit_errors == 20 * 8 * SMALL.payload_bytes


def test_a_join_waits_for_a_block_that_holds_frames_back():
    result = compared(bits(300, batch=1), Hoard()).run()["ber"]
    assert (result.frames, result.frame_errors) == (300, 0)


def test_frames_cut_off_by_head_are_not_lost():
    result = compared(bits(batch=7), blocks.Head(count=10)).run()["ber"]
    assert (result.frames, result.frame_errors) == (10, 0)


def test_a_join_that_cannot_go_on_names_the_edge():
    with pytest.raises(StreamcodecError, match=r"nothing arrives on keep >> ber\.received"):
        compared(bits(), Keep(every=1)).run()
    ber = blocks.BerSink()
    with pytest.raises(StreamcodecError, match=r"ber_sink\.received has ended"):
        Flowgraph(bits(3) >> ber, bits() >> ber.reference).run()


def test_a_join_refuses_frames_out_of_order():
    class Reverse(Block):
        def process(self, payloads: Payloads) -> Payloads:
            return payloads[::-1]

    with pytest.raises(StreamcodecError, match=r"reverse >> ber\.received do not rise"):
        compared(bits(5), Reverse()).run()


class Link(Chain):
    gap_db: float

    def expand(self):
        encode = blocks.RsEncoder() >> blocks.SparcEncoder()
        return (
            encode
            >> blocks.Awgn(gap_db=self.gap_db)
            >> (blocks.SoftDecoder() >> blocks.RsDecoder())
        )


def test_results_do_not_depend_on_batches_or_threads():
    def errors(batch, threads, seed=0):
        result = compared(bits(60, batch=batch, seed=seed), Link(gap_db=3)).run(threads)["ber"]
        return result.frame_errors, result.bit_errors

    assert 0 < errors(60, 1)[0] < 60
    assert errors(60, 1) == errors(1, 1) == errors(7, 4) != errors(60, 1, seed=1)


def test_a_live_source_counts_and_reports_overruns(caplog):
    class Burst(LiveSource):
        def process(self) -> Iterator[Signal]:
            for _ in range(10):
                self.offer(Signal(values=np.zeros(1, np.float32)))
            self.end_stream()
            return self.offered()

    results = Flowgraph(Burst(backlog=3) >> blocks.NullSink()).run()
    assert (results["null_sink"].items, results["burst"].overruns) == (3, 7)
    assert "burst: overrun" in caplog.text


def test_a_heavy_block_runs_on_several_threads_and_keeps_order():
    together = threading.Barrier(3, timeout=20)

    class Heavy(Block):
        parallel: ClassVar[bool] = True

        def process(self, payloads: Payloads) -> Payloads:
            time.sleep(0.003 * together.wait())
            return payloads

    record = Record()
    Flowgraph(bits(12, batch=1) >> Heavy() >> record).run(threads=3)
    assert record.numbers == list(range(12))


def test_an_optional_input_may_stay_open():
    class Xor(Block):
        def process(self, first: Payloads, second: Payloads | None = None) -> Payloads:
            return first if second is None else replace(first, values=first.values ^ second.values)

    assert compared(bits(4), Xor()).run()["ber"].frame_errors == 0
    source, xor, ber = bits(4), Xor(), blocks.BerSink()
    graph = Flowgraph(source >> xor >> ber, source >> xor.second, source >> ber.reference)
    assert graph.run()["ber_sink"].undetected_errors == 4


def test_wrong_wiring_is_refused_before_anything_runs():
    class Bare(Block):
        def process(self, anything):
            return anything

    sink, gain = blocks.NullSink(), blocks.Gain()
    for make, message in [
        (
            lambda: bits() >> blocks.SparcEncoder() >> sink,
            "gives Payloads, but the input takes Symbols",
        ),
        (lambda: blocks.NullSource() >> gain >> blocks.SoftDecoder() >> sink, "gives Signal"),
        (lambda: bits() >> blocks.BerSink(), "'reference' of 'ber_sink' is open"),
        (lambda: bits() >> blocks.RsEncoder(), "leads nowhere"),
        (lambda: bits() >> sink >> gain, "is a sink"),
        (lambda: bits() >> bits(), "is a source"),
        (lambda: gain >> blocks.Gain() >> gain, "cycle"),
        (lambda: bits() >> blocks.NullSink, "leads to a block"),
        (lambda: bits() >> Bare() >> sink, "annotation of 'anything'"),
        (lambda: bits(name="a") >> blocks.NullSink(name="a"), "two blocks are named"),
    ]:
        with pytest.raises(InputError, match=message):
            Flowgraph(make())


def test_a_block_must_return_what_it_declares():
    class Liar(Block):
        def process(self, payloads: Payloads) -> Payloads:
            return payloads.values

    with pytest.raises(BlockError, match="returned ndarray, not Payloads"):
        Flowgraph(bits(1) >> Liar() >> Record()).run()


def test_a_source_may_yield_nothing_for_once_and_may_say_that_it_is_finished():
    class Hesitant(Block):
        def process(self) -> Iterator[Signal | None]:
            while True:
                yield from (Signal(values=np.zeros(1, np.float32)), None)

        def finished(self):
            return self.place.values == 3

    assert Flowgraph(Hesitant() >> blocks.NullSink()).run()["null_sink"].items == 3
