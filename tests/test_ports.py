"""Named outputs, joins of signals, and chains with ports."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamcodec import (
    Block,
    Chain,
    Flowgraph,
    InputError,
    LiveSource,
    RealSignal,
    Signal,
    blocks,
    load_flowgraph,
)
from streamcodec.runtime import BlockError
from streamcodec.views import diagrams as drawing

RAMP = np.arange(1, 41, dtype=np.float32)


class Parts(NamedTuple):
    plus: Signal
    minus: Signal | None


class Split(Block):
    def process(self, signal: RealSignal) -> Parts:
        return Parts(signal, replace(signal, values=-signal.values))


class Sum(Block):
    def process(self, first: Signal, second: Signal) -> Signal:
        assert (first.start, first.sample_rate) == (second.start, second.sample_rate)
        return replace(first, values=first.values + second.values)


class Pieces(Block):
    sizes: list[int]
    sample_rate: float | None = None

    def process(self) -> Iterator[Signal]:
        for piece in np.split(np.arange(sum(self.sizes), dtype="f4"), np.cumsum(self.sizes)):
            yield Signal(values=piece, sample_rate=self.sample_rate)


def ramp():
    return blocks.ArraySource(values=RAMP)


def collected(chain, *others):
    return Flowgraph(chain >> blocks.ArraySink(name="got"), *others).run()["got"].values


def test_each_output_has_its_name_and_the_first_is_the_default():
    split = Split()
    assert (collected(split.minus, ramp() >> split >> blocks.NullSink()) == -RAMP).all()
    assert (collected(ramp() >> Split().minus) == -RAMP).all()
    assert (collected(ramp() >> Split()) == RAMP).all()
    graph = Flowgraph(ramp() >> Split().minus >> blocks.NullSink())
    assert "Signal from minus" in drawing.mermaid(graph.wiring)


def test_a_plain_tuple_is_never_merged_into_one_stream():
    class Declared(Block):
        def process(self, signal: Signal) -> tuple[Signal, Signal]:
            return signal, signal

    class Undeclared(Block):
        def process(self, signal: Signal) -> Signal:
            return signal, signal

    with pytest.raises(InputError, match=r"Declared\.process: .*NamedTuple"):
        collected(ramp() >> Declared())
    with pytest.raises(BlockError, match=r"'undeclared': .*NamedTuple"):
        collected(ramp() >> Undeclared())


@given(*[st.lists(st.integers(0, 9), min_size=1, max_size=40)] * 2)
def test_signals_join_sample_by_sample_and_end_with_the_shorter(first, second):
    add = Sum()
    got = collected(Pieces(sizes=first) >> add, Pieces(sizes=second, sample_rate=8) >> add.second)
    assert got.tolist() == list(range(0, 2 * min(sum(first), sum(second)), 2))


def test_an_endless_signal_ends_with_its_finite_partner():
    add = Sum()
    assert (collected(blocks.NullSource() >> add, ramp() >> add.second) == RAMP).all()


def test_a_block_that_changes_the_length_need_not_mind_the_index():
    class Halve(Block):
        def process(self, signal: Signal) -> Signal:
            return replace(signal, values=signal.values[::2])

    add = Sum()
    got = collected(Pieces(sizes=[4] * 9) >> Halve() >> add, Pieces(sizes=[99]) >> add.second)
    assert got.tolist() == list(range(0, 54, 3))


def test_a_join_stays_aligned_after_an_overrun(caplog):
    class Card(LiveSource):
        def process(self) -> Iterator[Signal]:
            for first in 0, 2:
                self.offer(Signal(values=np.arange(first, first + 2, dtype="f4")))
            yield next(stream := self.offered())
            self.offer(Signal(values=np.arange(4, 6, dtype="f4")))
            self.end_stream()
            yield from stream

    add = Sum()
    assert collected(Card(backlog=1) >> add, Pieces(sizes=[9]) >> add.second).tolist() == [
        0,
        2,
        8,
        10,
    ]
    assert "2 samples on 'second' had no partner" in caplog.text


def test_what_cannot_be_joined_or_taken_is_named():
    add = Sum()
    with pytest.raises(BlockError, match=r"8000 on pieces >> sum\.first and 44100 on pieces_2 >>"):
        collected(
            Pieces(sizes=[1], sample_rate=8000) >> add,
            Pieces(sizes=[1], sample_rate=44100) >> add.second,
        )
    with pytest.raises(BlockError, match=r"gain >> split\.signal: the signal is complex") as caught:
        collected(blocks.ArraySource(values=[1j]) >> blocks.Gain() >> Split())
    assert caught.value.exit_status == 2
    with pytest.raises(InputError, match=r"cycle: (sum|gain) >> .* message input"):
        Flowgraph(ramp() >> add >> blocks.Gain() >> add.second)


@pytest.mark.parametrize("beside", ["queue", "throttle"])
def test_a_join_waits_for_a_slow_branch_whatever_else_is_waiting(beside):
    class Hoard(Block):
        def __enter__(self):
            self.held = []
            return self

        def process(self, signal: Signal) -> Signal | None:
            self.held.append(signal)

        def flush(self):
            return tuple(self.held)

    source, add, sink = Pieces(sizes=[1] * 200), Sum(), blocks.QueueSink(capacity=200)
    other = blocks.QueueSource() if beside == "queue" else blocks.NullSource() >> blocks.Throttle()
    with Flowgraph(
        source >> Hoard() >> add >> sink, source >> add.second, other >> blocks.NullSink()
    ).start():
        assert [sink.get(60).values[0] for _ in range(200)] == list(range(0, 400, 2))


def test_a_block_may_look_for_attributes_that_it_lacks():
    class Careful(Chain):
        typo: bool = False

        def __post_init__(self):
            assert not hasattr(self, "signal")

        def expand(self):
            return blocks.Gain(factor=self.factr if self.typo else getattr(self, "factor", 2))

    assert (collected(ramp() >> Careful().signal) == 2 * RAMP).all()
    assert not hasattr(Sum(), "output")
    with pytest.raises(InputError, match=r"Careful\.expand: .*'factr'"):
        collected(ramp() >> Careful(typo=True))


def test_a_tuple_that_is_declared_to_be_several_items_is_that():
    class Twice(Block):
        def process(self, signal: Signal) -> Iterable[Signal]:
            return signal, signal

    assert len(collected(ramp() >> Twice())) == 2 * len(RAMP)


def test_a_chain_has_ports_of_its_own():
    class Triple(Chain):
        def expand(self):
            double, add, split = blocks.Gain(factor=2), Sum(), Split()
            outputs = {"up": split, "down": split.minus}
            inputs = {"signal": [double, add]}
            return Chain.of(double >> add.second, add >> split, inputs=inputs, outputs=outputs)

    assert (collected(ramp() >> Triple() >> Triple().down) == -9 * RAMP).all()
    with pytest.raises(AttributeError, match="no attribute or port 'minus'"):
        _ = Triple().minus


CHAIN = """\
imports: [mine.py]
blocks:
  ramp:   {type: array_source, values: [1, 2]}
  double: {type: gain, factor: 2}
  add:    sum
  split:  split
  triple:
    connect: [double >> add.second, add >> split]
    inputs: {signal: [double, add]}
    outputs: {up: split, down: split.minus}
  got:    array_sink
connect:
  - ramp >> triple.signal
  - triple.down >> got
"""


def load(text):
    Path("mine.py").write_text("from test_ports import Split, Sum")
    Path("a.yaml").write_text(text)
    return load_flowgraph("a.yaml")


def test_the_same_in_yaml():
    assert load(CHAIN).run()["got"].values.tolist() == [-3, -6]


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("triple.down >>", "triple.dwn >>", 14, "Did you mean 'down'"),
        ("triple.down >>", "triple.signal >>", 14, "is an input"),
        (">> triple.signal", ">> triple.up", 13, "is an output"),
        ("split.minus", "split.signal", 10, "is an input"),
        ("[double, add]", "[duble, add]", 9, "Did you mean 'double'"),
        ("inputs:", "input:", 9, "Did you mean 'inputs'"),
        ("{signal: [double, add]}", "[double]", 9, "port: block"),
        ("[double, add]", "double", 5, "'first' of 'add' is open"),
        ("connect:\n", "clock: simulted\nconnect:\n", 12, "Did you mean 'simulated'"),
    ],
)
def test_mistakes_in_a_chain_name_their_line(old, new, line, message):
    with pytest.raises(InputError, match=rf"^a\.yaml:{line}: .*{message}"):
        load(CHAIN.replace(old, new))


def test_nested_chains_and_repeated_connections_stay_cheap():
    nested = "".join(f"  c{n}: {{inputs: {{a: [c{n - 1}, c{n - 1}]}}}}\n" for n in range(1, 99))
    head = f"blocks:\n  s: {{type: null_source, samples: 3}}\n  c0: null_sink\n{nested}connect:\n"
    assert load(head + "  - s >> c98").run()["c0"].items == 3
    with pytest.raises(InputError, match="at most 2048 times"):
        load(head + "  - s >> c98\n" * 2000)
