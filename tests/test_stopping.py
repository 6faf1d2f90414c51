"""Stopping a graph whose blocks are busy, and failures that come on top of others."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pytest

from streamcodec import Block, Flowgraph, Signal, StreamcodecError, blocks
from streamcodec.runtime import BlockError, Interrupted

KINDS = ["plain", "parallel", "waits"]


class Diary(Block):
    def __enter__(self):
        self.events, self.closed = [], threading.Event()
        return self

    def __exit__(self, *failure):
        self.events.append("exit")
        self.closed.set()

    def process(self, signal: Signal) -> None:
        pass

    def flush(self):
        self.events.append("flush")


def interrupt():
    os.kill(os.getpid(), signal.SIGINT)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stop_waits_for_a_busy_block_that_has_something_to_save(kind):
    class Slow(Diary):
        def process(self, signal: Signal) -> Signal:
            if signal.start == 0:
                interrupt()
                time.sleep(1)
                self.events.append("returned")
            return signal

    slow, sink = type("Slow", (Slow,), {kind: True})(), Diary()
    with pytest.raises(Interrupted):
        Flowgraph(blocks.NullSource() >> slow >> sink).run(2)
    assert slow.events == ["returned", "flush", "exit"]
    assert sink.events == ["flush", "exit"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_sinks_are_flushed_behind_a_block_that_is_stuck(kind):
    release = threading.Event()

    class Stuck(Block):
        def process(self, signal: Signal) -> Signal:
            if signal.start == 20:
                interrupt()
                assert release.wait(60)
            return signal

    source, stuck = blocks.NullSource(batch=10), type("Stuck", (Stuck,), {kind: True})()
    behind, beside = blocks.RawSink(path="out"), Diary()
    with pytest.raises(Interrupted):
        Flowgraph(source >> stuck >> behind, source >> beside).run(2)
    release.set()
    assert beside.events == ["flush", "exit"]
    assert Path("out").stat().st_size == 80


@pytest.mark.parametrize("ending", ["signal", "head", "failure"])
def test_a_block_is_closed_only_after_its_call_returns(ending):
    release, stuck = threading.Event(), threading.Event()

    class Pipe(Diary):
        waits = True

        def process(self) -> Iterator[Signal]:
            yield Signal(values=np.zeros(5, np.float32))
            stuck.set()
            release.wait(60)
            self.events.append("returned")

    class End(Block):
        waits = True

        def process(self, signal: Signal) -> None:
            stuck.wait(60)
            if ending == "signal":
                interrupt()
            assert ending != "failure"

        def finished(self):
            return stuck.is_set() and ending == "head"

    source, outcome = Pipe(), "head"
    try:
        Flowgraph(source >> End()).run()
    except Interrupted:
        outcome = "signal"
    except BlockError:
        outcome = "failure"
    assert (outcome, source.events) == (ending, [])
    release.set()
    assert source.closed.wait(60)
    assert source.events == ["returned", "exit"]


def test_a_second_ctrl_c_gives_up_on_a_block():
    release = threading.Event()

    class Stuck(Diary):
        def process(self, signal: Signal) -> None:
            interrupt()
            time.sleep(0.3)
            interrupt()
            release.wait(8)

    stuck = Stuck()
    with pytest.raises(Interrupted):
        Flowgraph(blocks.NullSource() >> stuck).run()
    assert stuck.events == []
    release.set()


def test_a_stop_ends_a_block_that_yields_for_ever():
    class Endless(Block):
        def process(self, signal: Signal) -> Iterator[Signal]:
            while True:
                yield signal

    sink = Diary()
    endless = Endless()
    with Flowgraph(blocks.NullSource() >> endless >> sink).start():
        while not endless.place.values:
            time.sleep(0.01)
    assert sink.events == ["flush", "exit"]


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="needs SIGHUP")
@pytest.mark.parametrize("prefix", [[], ["nohup"]])
def test_a_closed_terminal_stops_and_saves_unless_told_to_carry_on(prefix):
    command = [*prefix, sys.executable, "-m", "streamcodec", "encode", "-", "out.f32"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(bytes(300_000))  # more than a pipe holds, so it is running by now
        process.stdin.flush()
        process.send_signal(signal.SIGHUP)
        if prefix:
            time.sleep(0.6)
            process.stdin.close()
        assert process.wait(60) == (0 if prefix else 129)
    assert os.listdir() == ["out.f32" if prefix else "out.f32.partial"]


@pytest.mark.parametrize("hook", ["result", "__exit__"])
def test_a_second_failure_does_not_hide_the_first(hook):
    class Failing(Block):
        def process(self, signal: Signal) -> Signal:
            raise KeyError("first")

    sink = type("Sink", (Diary,), {hook: lambda *_: 1 / 0})()
    with pytest.raises(BlockError, match="'failing': KeyError: 'first'"):
        Flowgraph(blocks.NullSource() >> Failing() >> sink).run()
    with pytest.raises(BlockError, match="'sink': ZeroDivisionError"):
        Flowgraph(blocks.NullSource(samples=1) >> sink).run()


def test_a_failing_progress_report_stops_the_graph_in_good_order():
    sink = Diary()
    with pytest.raises(ZeroDivisionError):
        Flowgraph(blocks.NullSource() >> sink).run(progress=lambda _: 1 / 0)
    assert sink.events == ["flush", "exit"]


@pytest.mark.parametrize("allowed", range(4))
def test_a_graph_makes_do_with_the_threads_that_it_gets_or_says_why_not(allowed, monkeypatch):
    start, started = threading.Thread.start, []

    def limited(thread):
        if len(started) == allowed:
            raise RuntimeError("can't start new thread")
        started.append(thread)
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", limited)
    heavy = type("Heavy", (blocks.Gain,), {"parallel": True})()
    graph = Flowgraph(blocks.NullSource(samples=99, batch=1) >> heavy >> blocks.NullSink())
    if allowed >= 2:
        assert graph.run(8)["null_sink"].items == 99
    else:
        with pytest.raises(StreamcodecError, match="cannot start a thread"):
            graph.run(8)


def test_sigterm_leaves_a_with_block_and_flushes():
    sink = Diary()
    with pytest.raises(Interrupted), Flowgraph(blocks.NullSource() >> sink).start():  # noqa: PT012
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(60)
    assert sink.events == ["flush", "exit"]
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
