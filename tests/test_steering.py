"""A running graph's handle, and a program's ways in and out."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from helpers import SMALL, batches

from streamcodec import (
    Block,
    Chain,
    Flowgraph,
    InputError,
    Samples,
    Signal,
    StreamcodecError,
    blocks,
    setting,
)
from streamcodec.runtime import BlockError


def codec(channel):
    encode, decode = blocks.RsEncoder() >> blocks.SparcEncoder(), blocks.SoftDecoder()
    return encode >> channel >> decode >> blocks.RsDecoder()


def test_payloads_make_a_round_trip_while_the_noise_is_changed():
    source, sink = blocks.QueueSource(profile=SMALL), blocks.QueueSink()
    payload = bytes(range(SMALL.payload_bytes))
    with Flowgraph(source >> codec(blocks.Awgn(name="channel", gap_db=9)) >> sink).start() as run:

        def arrives():
            source.put(payload)
            got = sink.get(60)
            return got.ok[0] and got.values.tobytes() == payload

        assert arrives()
        run.set("channel", SNR_dB=-9)
        assert not arrives()
        for bad, message in [
            ({"snr_db": "loud"}, "block 'channel': snr_db should be a valid number"),
            ({"snr_db": 1e9}, "block 'channel': snr_db should be less than"),
            ({"snr_bd": 9}, "Did you mean 'snr_db'"),
            ({"snr_db": 20, "snr": 9}, "give one of"),
            ({"snr_db": 20, "seed": 9}, "seed cannot change while the graph runs"),
        ]:
            with pytest.raises(InputError, match=message):
                run.set("channel", **bad)
        for decoder, message in ("least_squares", "would search"), ("oracle", "input 'sent'"):
            with pytest.raises(InputError, match=message):
                run.set("soft_decoder", decoder=decoder)
        run.set("soft_decoder", decoder="amp", trace=True)
        with pytest.raises(InputError, match="Did you mean 'channel'"):
            run.set("chanel", snr=9)
        assert not arrives()
        run.set("channel", ebn0_db=20)
        assert arrives()
        source.close()
        assert sink.get(60) is None
        run.wait()
    with pytest.raises(StreamcodecError, match="has ended"):
        run.set("channel", snr=1)
    with pytest.raises(StreamcodecError, match="has ended"):
        source.put(payload)


@pytest.mark.parametrize("kind", ["plain", "parallel", "waits"])
def test_settings_change_together_and_never_during_a_batch(kind):
    class Pair(Block):
        first: int = 0
        second: int = 0

        def settings_changed(self, names):
            self.announced = self.first, set(names)

        def process(self, signal: Signal) -> Signal:
            before = self.first
            time.sleep(0.001)
            assert before == self.first == self.second
            return replace(signal, values=signal.values + before)

    pair, sink = type("Pair", (Pair,), {kind: True})(), blocks.QueueSink(capacity=1)
    with Flowgraph(blocks.NullSource(batch=1) >> pair >> sink).start(3) as run:
        for value in range(1, 30):
            run.set(pair, first=value, second=value)
            sink.get(60)
        while sink.get(60).values[0] != 29:
            pass
    assert pair.announced == (29, {"first", "second"})


def test_a_chains_setting_reaches_its_blocks():
    class Louder(Chain):
        decibels: float = 0
        stages: int = setting(1, about="gain blocks", ge=1)

        def expand(self):
            gain = blocks.Gain(factor=10 ** (self.decibels / 20))
            return gain if self.stages == 1 else gain >> blocks.Gain()

    source, sink = blocks.QueueSource(), blocks.QueueSink()
    with Flowgraph(source >> Louder(name="louder") >> sink).start() as run:
        for decibels, expected in (20, 10), (0, 1):
            run.set("louder", decibels=decibels)
            source.put([1])
            assert sink.get(60).values == [expected]
        run.set("gain", factor=5)
        run.set("louder", decibels=0)
        source.put([1])
        assert sink.get(60).values == [5]
        with pytest.raises(InputError, match="would change the chain's blocks"):
            run.set("louder", stages=2)


class Level(Block):
    """A source that minds the runtime's wish for small batches."""

    level: float = 1

    def process(self) -> Iterator[Signal]:
        while True:
            yield Signal(values=np.full(min(2**17, self.place.most_rows), self.level, np.float32))


class Sum(Block):
    def process(self, first: Signal, second: Signal) -> Signal:
        return replace(first, values=first.values + second.values)


class Turn(Block):
    """Changes a setting from inside the graph, and notes the stream's time until that shows."""

    target: str
    change: dict

    def __enter__(self):
        self.run, self.before = Future(), None
        self.asked_at = self.delay = None
        return self

    def process(self, signal: Signal | Samples) -> None:
        now, level = self.place.now(), np.log(np.mean(signal.values**2))
        if self.asked_at is None:
            self.before = level
            if now > 0.3:
                self.asked_at = now
                self.run.result(60).set(self.target, **self.change)
        elif abs(level - self.before) > 0.5:
            self.delay = now - self.asked_at

    def finished(self):
        return self.delay is not None


def throttled(shape):
    level, gain, clock = Level(name="level"), blocks.Gain(name="gain"), blocks.Throttle()
    add = Sum()
    bits, encode = blocks.BitSource(), blocks.RsEncoder() >> blocks.SparcEncoder()
    return {
        "row": lambda: [level >> gain >> blocks.Gain() >> clock],
        "large batches": lambda: [
            blocks.ArraySource(values=np.ones(9), repeat=True) >> gain >> clock
        ],
        "join before": lambda: [level >> gain >> add >> clock, Level(level=0) >> add.second],
        "diamond": lambda: [level >> gain >> add >> clock, level >> add.second],
        "join after": lambda: [Level(level=0) >> clock >> add, level >> gain >> add.second],
        "frames": lambda: [bits >> encode >> gain >> clock],
    }[shape]()


@pytest.mark.parametrize(
    ("shape", "target"),
    [
        *((shape, "gain") for shape in ("row", "large batches", "diamond", "frames")),
        *((s, target) for s in ("join before", "join after") for target in ("gain", "level")),
    ],
)
def test_a_change_shows_within_a_fifth_of_a_second_behind_a_throttle(shape, target):
    """On the simulated clock, so that this counts the stream that is queued, and not the load."""
    first, *others = throttled(shape)
    turn = Turn(target=target, change={"factor" if target == "gain" else "level": 9})
    with Flowgraph(first >> turn, *others, clock="simulated").start() as run:
        turn.run.set_result(run)
        run.wait(60)
    assert turn.delay < (0.2 if shape == "frames" else 0.08)


def test_a_throttle_keeps_the_rate_and_the_stream():
    values, sink = np.arange(100_000, dtype="f4"), blocks.ArraySink()
    chain = blocks.ArraySource(values=values) >> blocks.Gain() >> blocks.Throttle(sample_rate=1e4)
    result = Flowgraph(chain >> sink, clock="simulated").run()["array_sink"]
    assert (result.values == values).all()
    assert sink.place.now() == pytest.approx(10)


def test_a_branch_that_needs_many_samples_does_not_slow_a_throttled_source():
    class Count(Level):
        def process(self) -> Iterator[Signal]:
            for self.batches, signal in enumerate(super().process()):
                yield signal

    source, add = Count(), Sum()
    slow = blocks.Resampler(ratio=0.25) >> blocks.Resampler(ratio=4)
    end = blocks.Throttle() >> blocks.Head(count=48_000) >> blocks.NullSink()
    Flowgraph(source >> slow >> add >> end, source >> add.second, clock="simulated").run()
    assert source.batches < 300


def test_frames_from_several_threads_get_their_own_numbers():
    source = blocks.QueueSource(profile=SMALL, capacity=1)
    with Flowgraph(source >> blocks.ArraySink()).start() as run:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(source.put, [bytes(SMALL.payload_bytes)] * 400))
        source.close()
        assert run.wait()["array_sink"].numbers.tolist() == list(range(400))


def test_results_so_far_then_stop_and_wait():
    graph = Flowgraph(blocks.NullSource() >> blocks.NullSink(name="sink"))
    for _ in range(2):
        run = graph.start()
        with pytest.raises(TimeoutError):
            run.wait(0.05)
        with pytest.raises(InputError, match="running already"):
            graph.start()
        while not (so_far := run.results()["sink"].items):
            time.sleep(0.01)
        threading.Thread(target=run.stop).start()
        assert run.wait()["sink"].items >= so_far
        assert not run.running


def test_failures_reach_the_program_wherever_it_waits():
    with pytest.raises(BlockError, match="absent: No such file"):
        Flowgraph(blocks.RawSource(path="absent") >> blocks.NullSink()).start()
    source, sink = blocks.QueueSource(), blocks.QueueSink()
    run = Flowgraph(source >> blocks.RsEncoder() >> sink).start()
    source.put([1.0])
    assert list(sink) == []
    with pytest.raises(BlockError, match=r"rs_encoder\.payloads: it carries Signal"), run:
        pass


def test_queues_hold_the_other_side_back_and_lose_nothing():
    source, sink = blocks.QueueSource(capacity=2), blocks.QueueSink(capacity=2)
    buffer, put = np.zeros(1, np.float32), 0
    with Flowgraph(source >> sink).start() as run:
        for put in range(99):
            buffer[0] = put
            try:
                source.put(buffer, timeout=0.3)
            except TimeoutError:
                break
        source.close()
        assert 2 <= put < 12
        assert [item.values[0] for item in sink] == list(range(put))
        run.wait()


def test_a_stop_is_not_held_up_by_a_queue_that_nobody_reads():
    sink = blocks.QueueSink(capacity=1)
    with Flowgraph(blocks.NullSource(batch=1) >> sink).start():
        sink.get(60)
    assert 1 < [item.start for item in [sink.get(0), *sink]][-1] + 1 < 10


def test_arrays_go_in_and_come_out():
    def through(**settings):
        return Flowgraph(blocks.ArraySource(**settings) >> blocks.ArraySink(name="a")).run()["a"]

    waves = np.exp(1j * np.arange(200_000))
    result = through(values=waves, sample_rate=8)
    assert (result.values.dtype, result.sample_rate) == (np.complex64, 8)
    assert (result.values == waves.astype(np.complex64)).all()
    assert through(values=[]).values.size == 0
    for item in batches()[::2]:
        assert (through(values=item.values, profile=SMALL).values == item.values).all()
    assert through(values=replace(batches()[0], ok=np.arange(7) > 2)).ok.sum() == 4
    for settings, message in [
        ({"values": np.zeros((2, 2))}, "give the source a `profile`"),
        ({"values": "abc"}, "row of numbers"),
        ({"values": b"abc", "profile": SMALL}, "shape"),
    ]:
        with pytest.raises(InputError, match=message):
            blocks.ArraySource(**settings)
    endless = blocks.ArraySource(values=batches()[0], repeat=True)
    with pytest.raises(BlockError, match="longer than most_bytes"):
        Flowgraph(endless >> blocks.ArraySink(most_bytes=10**6)).run()
    result = Flowgraph(endless >> blocks.Head(count=3000) >> blocks.ArraySink()).run()
    assert result["array_sink"].numbers.tolist() == list(range(3000))


@pytest.mark.parametrize("batch", [2, 3, 8])
def test_long_frames_go_one_at_a_time_towards_a_throttle_to_the_end_of_each_batch(batch):
    sizes = []

    class Noted(Block):
        def process(self, samples: Samples) -> Samples:
            sizes.append(len(samples))
            return samples

    sent = blocks.BitSource(frames=20, batch=batch) >> blocks.RsEncoder() >> blocks.SparcEncoder()
    Flowgraph(sent >> Noted() >> blocks.Throttle() >> blocks.NullSink(), clock="simulated").run()
    assert sizes == [1] * 20
