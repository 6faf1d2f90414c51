"""Message ports, loops, timers and the simulated clock."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pytest
from helpers import SMALL
from hypothesis import given
from hypothesis import strategies as st

from streamcodec import (
    Block,
    Flowgraph,
    InputError,
    Message,
    Payloads,
    Seeded,
    Signal,
    StreamcodecError,
    blocks,
    load_flowgraph,
    receives,
)
from streamcodec.runtime import BlockError
from streamcodec.runtime.items import Frames


class Log(Block):
    def __enter__(self):
        self.entries = []
        return self

    @receives("entries_in")
    def note(self, message: Message) -> None:
        self.entries.append((round(self.place.now(), 6), message.values))


class Countdown(Block):
    first: int | None = None
    copies: int = 1

    def process(self) -> Message | None:
        return None if self.first is None else Message(values=self.first)

    @receives("ball")
    def hit(self, ball: Message) -> Iterator[Message]:
        yield from [Message(values=ball.values - 1)] * self.copies * (ball.values != 0)


def rally(**settings):
    one, other, log = Countdown(**settings), Countdown(), Log()
    return Flowgraph(one >> other >> one, other >> log), log


def test_a_loop_of_messages_ends_when_none_is_left():
    graph, log = rally(first=5)
    graph.run()
    assert [value for _, value in log.entries] == [4, 2, 0]


def test_an_endless_loop_can_be_stopped_and_a_flooded_one_names_its_edge():
    graph, log = rally(first=-1)
    with graph.start():
        while len(log.entries) < 50:
            time.sleep(0.01)
    with pytest.raises(
        StreamcodecError, match=r"messages wait on countdown.* >> countdown.*\.ball"
    ):
        rally(first=-1, copies=50)[0].run()


class Beacon(Block):
    seconds: float
    count: int | None = None

    def process(self) -> Message | None:
        self._sent, self._timer = 0, self.place.every(self.seconds, self._send)

    def _send(self):
        self._sent += 1
        if self._sent == self.count:
            self._timer.cancel()
        return Message(values=self._sent)


class Late(Block):
    @receives("message")
    def hold(self, message: Message) -> Message | None:
        self.place.after(2500, lambda: message)


def test_hours_of_timers_pass_at_once_on_a_simulated_clock():
    log = Log()
    Flowgraph(Beacon(seconds=1000, count=3) >> Late() >> log, clock="simulated").run()
    assert log.entries == [(3500, 1), (4500, 2), (5500, 3)]


def test_timers_on_the_real_clock_are_never_early():
    log, began = Log(), time.monotonic()
    Flowgraph(Beacon(seconds=0.05, count=3) >> log).run()
    assert [value for _, value in log.entries] == [1, 2, 3]
    assert time.monotonic() - began >= 0.15


def test_a_timer_that_never_comes_due_or_fails_is_refused_or_named():
    with pytest.raises(BlockError, match=r"'beacon': .*period above zero"):
        Flowgraph(Beacon(seconds=0) >> Log()).run()
    with Flowgraph(Beacon(seconds=1e300) >> Log()).start() as run:
        time.sleep(0.05)
    assert not run.running


class Steered(Block):
    def __enter__(self):
        self.level = 0
        return self

    def process(self, signal: Signal) -> Signal:
        return replace(signal, values=signal.values + self.level)

    @receives("control")
    def steer(self, message: Message) -> None:
        self.level = message.values


def test_a_stream_ends_its_block_though_messages_would_go_on():
    steered, source = Steered(), blocks.NullSource(samples=3500)
    graph = Flowgraph(
        source >> blocks.Throttle(sample_rate=1000) >> steered >> blocks.ArraySink(),
        Beacon(seconds=1) >> steered.control,
        clock="simulated",
    )
    values = graph.run()["array_sink"].values
    assert values[[500, 1500, 2500, 3499]].tolist() == [0, 1, 2, 3]
    with pytest.raises(InputError, match="'control' of 'steered' is open"):
        Flowgraph(source >> steered >> blocks.NullSink())


def test_feedback_through_a_heavy_block_is_the_same_on_any_threads():
    class Jitter(Block):
        parallel = True

        def process(self, signal: Signal) -> Message:
            time.sleep(np.random.default_rng().uniform(0, 0.002))
            return Message(values=(3 * signal.values[0] + signal.start) % 101)

    def values(threads):
        steered = Steered()
        chain = blocks.NullSource(samples=150, batch=1) >> steered >> blocks.ArraySink()
        graph = Flowgraph(chain, steered >> Jitter() >> steered.control)
        return graph.run(threads)["array_sink"].values.tolist()

    assert len(set(values(1))) > 5
    assert values(1) == values(2) == values(7)


def test_retransmission_matches_the_frame_error_rate_on_any_threads():
    def counts(threads, seed=0):
        results = load_flowgraph("retransmit", profile=SMALL, ebn0=3, frames=400, seed=seed).run(
            threads
        )
        assert (results["ber"].frames, results["ber"].frame_errors) == (400, 0)
        return results["sender"]

    plain = load_flowgraph("awgn", profile=SMALL, ebn0=3, frames=4000, seed=9).run()["ber"]
    assert 0.2 < plain.frame_error_rate < 0.8
    assert counts(1).throughput == pytest.approx(1 - plain.frame_error_rate, abs=0.05)
    assert counts(1) == counts(2) == counts(5) != counts(1, seed=1)


class Lossy(Seeded):
    share: float

    def process(self, frames: Frames) -> Frames:
        return frames[np.array([self.rng(n).random() >= self.share for n in frames.numbers])]


def arq(forward, back, *after, frames=30, **settings):
    source = blocks.BitSource(profile=SMALL, frames=frames, batch=7)
    sender, receiver, ber = blocks.ArqSender(**settings), blocks.ArqReceiver(), blocks.BerSink()
    chain = source >> sender >> forward >> receiver
    for block in after:
        chain >>= block
    loop = receiver.acks >> back >> sender.acks
    return Flowgraph(chain >> ber, source >> ber.reference, loop, clock="simulated"), sender


@given(st.floats(0, 0.6), st.floats(0, 0.6), st.integers(0, 99))
def test_lost_frames_and_lost_answers_are_made_good_by_the_timeout(forward, back, seed):
    graph, sender = arq(Lossy(share=forward, seed=seed), Lossy(share=back, seed=seed), timeout=2)
    results = graph.run()
    assert (results["ber_sink"].frames, results["ber_sink"].frame_errors) == (30, 0)
    assert sender.place.now() == 2 * (results["arq_sender"].transmissions - 30)


def test_a_dead_link_gives_up_and_its_frames_count_as_lost():
    results = arq(Lossy(share=1), Lossy(share=0), attempts=3)[0].run()
    assert (results["arq_sender"].given_up, results["arq_sender"].transmissions) == (30, 90)
    assert results["ber_sink"].frame_errors == 30


def test_a_head_after_a_loop_ends_an_endless_source():
    results = arq(Lossy(share=0.3), Lossy(share=0), blocks.Head(count=9), frames=None)[0].run()
    assert (results["ber_sink"].frames, results["ber_sink"].frame_errors) == (9, 0)


def test_waiting_for_a_message_that_cannot_come_names_the_block():
    class Patient(Block):
        def ready_for_input(self):
            return not self.place.values

        def process(self, payloads: Payloads) -> Payloads:
            return payloads

        @receives("answers")
        def answer(self, frames: Frames) -> None:
            pass

    patient = Patient()
    with pytest.raises(
        StreamcodecError, match=r"'patient' is not ready.*lossy >> patient\.answers"
    ):
        Flowgraph(blocks.BitSource() >> patient >> Lossy(share=1) >> patient.answers).run()


class Fader(Block):
    def __enter__(self):
        self.gain = 1.0
        return self

    def process(self, signal: Signal) -> Signal:
        return replace(signal, values=self.gain * signal.values)

    @receives("level")
    def correct(self, level: Message) -> None:
        self.gain /= level.values**0.5


class Rms(Block):
    def process(self, signal: Signal) -> Message:
        return Message(values=float(signal.values.std()))


def test_neither_a_file_nor_a_heavy_block_moves_a_loops_answers():
    def faded(before, sink):
        fader, noise = Fader(), blocks.NoiseSource(amplitude=5, samples=50_000, batch=500)
        Flowgraph(noise >> before >> fader >> sink, fader >> Rms() >> fader.level).run(2)
        return fader.gain

    heavy = type("Heavy", (blocks.Gain,), {"parallel": True})()
    plain = faded(blocks.Gain(), blocks.NullSink())
    assert plain == pytest.approx(0.2, abs=0.03)
    assert faded(heavy, blocks.NullSink()) == plain
    assert {faded(blocks.Gain(), blocks.RawSink(path="out")) for _ in range(4)} == {plain}


class Reporting(Block):
    seconds_of_work: float = 0

    def __enter__(self):
        self.place.every(0.005, lambda: time.sleep(self.seconds_of_work))
        return self

    def process(self, signal: Signal) -> Message:
        return Message(values=len(signal))


def test_a_slow_repeating_timer_does_not_starve_its_block():
    source, sink = blocks.NullSource(samples=9, batch=1), blocks.NullSink()
    slow = source >> blocks.Throttle(sample_rate=300) >> Reporting(seconds_of_work=0.01)
    assert Flowgraph(slow >> sink).start().wait(60)["null_sink"].items == 9


@pytest.mark.parametrize("clock", ["real", "simulated"])
def test_a_repeating_report_does_not_keep_a_finished_loop_alive(clock):
    class Asked(Block):
        def process(self) -> Iterator[Signal]:
            yield Signal(values=np.zeros(5))

        @receives("counts")
        def note(self, count: Message) -> None:
            self.noted = count.values

    source = Asked()
    Flowgraph(source >> Reporting() >> source.counts, clock=clock).start().wait(60)
    assert source.noted == 5


def test_a_simulated_clock_rests_while_a_queue_is_idle():
    report = Reporting()
    with Flowgraph(blocks.QueueSource() >> report >> Log(), clock="simulated").start():
        time.sleep(0.1)
        assert report.place.now() == 0


def test_what_one_loop_flushes_still_gets_through_the_next():
    class Last(Countdown):
        def flush(self):
            return Message(values=4)

    first, one, other, log = Last(first=0), Relay(), Countdown(), Log()
    Flowgraph(
        first >> Countdown() >> first, first >> one.start, one >> other >> one, other >> log
    ).run()
    assert [value for _, value in log.entries] == [3, 1]


class Relay(Countdown):
    @receives("start")
    def begin(self, ball: Message) -> Message:
        return ball
