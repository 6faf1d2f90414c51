import socket
import time
from concurrent.futures import ThreadPoolExecutor

import gnu_radio
import numpy as np
import pytest
import zmq

from streamcodec import Flowgraph, Signal, blocks
from streamcodec.runtime import BlockError
from streamcodec.support.errors import DataLostError

MEGABYTE = Signal(values=np.ones(2**18, np.float32))
PATTERNS = pytest.mark.parametrize("pattern", ["push", "pub"])


@pytest.fixture
def port():
    return gnu_radio.free_port()


@pytest.fixture
def context():
    made = zmq.Context()
    made.linger, made.rcvtimeo = 0, 30_000
    yield made
    made.destroy()


def receiver(context, port, pattern):
    """One with small buffers, so that what it has not read stays with the sender."""
    made = context.socket(zmq.PULL if pattern == "push" else zmq.SUB)
    made.rcvhwm, made.rcvbuf = 1, 2**16
    if pattern == "pub":
        made.subscribe(b"")
    made.connect(f"tcp://127.0.0.1:{port}")
    return made


def test_a_message_must_be_whole_items(context, port):
    with context.socket(zmq.PUSH) as sender:
        sender.bind(f"tcp://127.0.0.1:{port}")
        with blocks.ZmqSource(address=port, item="complex") as source:
            sender.send(bytes(12))
            with pytest.raises(ValueError, match="12 bytes is not whole complex items"):
                next(source.process())
        with pytest.raises(BlockError, match=r"cannot bind.*in use"):
            Flowgraph(blocks.NullSource() >> blocks.ZmqSink(address=port)).run()


def test_a_message_over_the_limit_is_reported_after_those_before_it(context, port):
    with context.socket(zmq.PUSH) as sender, blocks.ZmqSource(address=port) as source:
        sender.bind(f"tcp://127.0.0.1:{port}")
        sender.send(bytes(8))
        signals = source.process()
        assert len(next(signals)) == 2
        sender.send(bytes(2**26 + 4))
        with pytest.raises(DataLostError, match="over 64 MiB"):
            next(signals)


def test_a_source_waits_for_a_sender_that_starts_again(port):
    with blocks.ZmqSource(address=port) as source, ThreadPoolExecutor() as pool:
        signals = source.process()
        for items, pause in (1, 0), (2, 1.5):
            coming = pool.submit(next, signals)
            time.sleep(pause)
            with zmq.Context() as context, context.socket(zmq.PUSH) as sender:
                sender.sndtimeo = 30_000
                sender.bind(f"tcp://127.0.0.1:{port}")
                sender.send(bytes(4 * items))
                assert len(coming.result(30)) == items


@PATTERNS
def test_a_receiver_that_leaves_midway_fails_the_graph(context, port, pattern):
    sink = blocks.ZmqSink(address=port, pattern=pattern)
    graph = Flowgraph(blocks.NullSource(samples=2**28, batch=2**18) >> sink)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(graph.run)
        with receiver(context, port, pattern) as leaving:
            leaving.recv()
        with pytest.raises(BlockError, match=r"receiver left.*lost") as caught:
            running.result(60)
    assert caught.value.exit_status == 1


@PATTERNS
def test_a_receiver_that_leaves_the_tail_behind_fails_the_flush(context, port, pattern):
    with blocks.ZmqSink(address=port, pattern=pattern) as sink:
        with receiver(context, port, pattern):
            for _ in range(15):
                sink.process(MEGABYTE)
        with pytest.raises(DataLostError, match="receiver left"):
            sink.flush()


@PATTERNS
def test_a_receiver_may_leave_with_everything_and_a_probe_is_none(context, port, pattern):
    with blocks.ZmqSink(address=port, pattern=pattern) as sink:
        with receiver(context, port, pattern) as leaving:
            for _ in range(3):
                sink.process(MEGABYTE)
                assert leaving.recv() == MEGABYTE.values.tobytes()
                socket.create_connection(("127.0.0.1", port)).close()
                time.sleep(0.05)
        time.sleep(0.1)
        sink.flush()


@PATTERNS
def test_a_slow_receiver_gets_everything(context, port, pattern):
    sink = blocks.ZmqSink(address=port, pattern=pattern)
    graph = Flowgraph(blocks.NullSource(samples=40 * 2**18, batch=2**18) >> sink)
    with ThreadPoolExecutor() as pool, receiver(context, port, pattern) as slow:
        running = pool.submit(graph.run)
        for _ in range(40):
            time.sleep(0.01)
            assert len(slow.recv()) == 2**20
        running.result(30)


def test_one_of_two_subscribers_may_leave(context, port):
    sink, staying = blocks.ZmqSink(address=port, pattern="pub"), receiver(context, port, "pub")
    with sink, ThreadPoolExecutor() as pool, staying:
        sink.process(MEGABYTE)
        with receiver(context, port, "pub"):
            time.sleep(0.2)
            for _ in range(14):
                sink.process(MEGABYTE)
        flushed = pool.submit(sink.flush)
        assert [len(staying.recv()) for _ in range(15)] == [2**20] * 15
        flushed.result(30)
