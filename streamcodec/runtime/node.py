"""One block in a running graph: what it does next, and where its output goes."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from ..support.errors import StreamcodecError
from ..support.stopwatch import loading
from ..support.workers import Workers
from .block import Block, Output
from .calls import Calls
from .edges import Edge, End
from .items import Item, Stretch
from .joins import Join
from .ports import SEVERAL_OUTPUTS, Port, is_named_outputs

Job = Callable[[], Output]


class Outlet:
    """One output, and the edges that it feeds."""

    def __init__(self, port: Port) -> None:
        self.kinds = port.kinds
        self.edges: list[Edge] = []
        self.next_sample = 0


Given = list[tuple[Outlet, Item]]


class Node:
    def __init__(
        self, block: Block, outputs: dict[str, Port], workers: Workers | None, most_pending: int
    ) -> None:
        self.block, self.workers, self.most_pending = block, workers, most_pending
        self.outlets = {name: Outlet(port) for name, port in outputs.items()}
        self.streams: dict[str, Edge] = {}
        self.messages: dict[str, Edge] = {}  # by their handlers' names
        self.outputs: list[Edge] = []
        self.join: Join | None = None
        self.calls = Calls()
        self.pending: deque[Future[Given]] = deque()
        self.staged: deque[dict[str, Any]] = deque()  # changes of settings
        self.turn_length = 0  # if not zero, it acts only in its turns, so many times in each
        self.held_back = False  # by a throttle that needs nothing yet
        self.cut = False  # takes no more input, as a stop is overdue
        self.end: End | None = None
        self.done = False
        self.generator: Iterator[Item] | None = None
        self._first_outlet = next(iter(self.outlets.values()), None)
        self._returns_iterables = any(port.iterable for port in outputs.values())
        self._process: Callable[..., Output] | None = getattr(type(block), "process", None)
        self._started = self._process is None
        self._flushes = type(block).flush is not Block.flush
        self._ticked = False  # then a batch goes first, or a slow repeating timer would starve it
        self._timers = block.place.timers
        # Waiting is not work, but the thread's own clock is too slow to read for every block.
        self._clock = time.thread_time if workers else time.perf_counter

    @property
    def in_flight(self) -> bool:
        return bool(self.pending) and not self.pending[0].done()

    def advance(self, stopping: bool) -> bool:
        """Do the next thing that can be done, and say whether there was one."""
        if self.calls.left_behind:
            self.abandon_jobs()
            self._refuse_input(End.CUT)
        moved = False
        while self.pending and self.pending[0].done() and not self._blocked():
            if self.calls.left_behind:
                return True
            self._deliver(self.pending.popleft().result())
            moved = True
        if self.staged and not (stopping or self.end):
            if not all(job.done() for job in self.pending):
                return moved
            self.calls.run(self._change_settings)
        if self.end:
            self.done = not self.pending
            for edge in self.outputs if self.done else ():
                edge.end = self.end
            return moved or self.done
        if self.turn_length and not stopping:
            return moved
        return self.act(stopping) or moved

    def act(self, stopping: bool) -> bool:
        """Start the block's next job, or end it."""
        if self.end:
            return False
        if self._is_cut(stopping):
            if self.pending and (self.cut or (self._flushes and self.block.parallel)):
                return False  # a flush comes after the batches, also on a pool
            self.abandon_jobs()
            self._finish(End.CUT)
        elif len(self.pending) == self.most_pending or self._blocked():
            return False
        elif (self.messages or self._timers.heap) and (job := self._next_event(stopping)):
            self._start(job, at_once=True)
        elif not self.pending and (end := self._ending(stopping)):
            self._finish(end)
        elif (not self.held_back or stopping) and (job := self._next_batch()):
            self._ticked = False
            self._start(job, at_once=self.block.parallel)
        elif self._ticked:
            self._ticked = False
            return self.act(stopping)
        else:
            return False
        return True

    @property
    def drives_time(self) -> bool:
        """Whether it has a timer for which the graph must wait. One that only repeats alongside
        a stream, as for a report, lets the graph end or rest."""
        needed = not self.streams or self._timers.unfinished or not self.block.ready_for_input()
        return needed and not self.end and self._timers.first() is not None

    def abandon_jobs(self) -> None:
        while self.pending:
            self.pending.pop().cancel()

    def _change_settings(self) -> None:
        while self.staged:
            self.block.apply_settings(self.staged.popleft())

    def _is_cut(self, stopping: bool) -> bool:
        for edge in self.outputs:
            if edge.wanted:
                break
        else:
            if self.outputs:
                return True
        is_source = not self.streams and bool(self._process or not self.messages)
        return stopping and (is_source or self.cut)

    def _blocked(self) -> bool:
        for edge in self.outputs:  # noqa: SIM110  # a generator would take twice as long
            if len(edge.items) >= edge.capacity:
                return True
        return False

    def _ending(self, stopping: bool) -> End | None:
        if not (self.generator and self.streams) and self.block.finished():
            return End.CUT
        if self.generator:
            return None
        if not self.block.ready_for_input():
            return End.CUT if stopping else None
        end = self._inputs_ending()
        if end and self._timers.heap and not stopping:
            self_driven = not (self.streams or self.messages) and self._timers.first()
            return None if self_driven or self._timers.unfinished else end
        return End.CUT if end and self._timers.unfinished else end

    def _inputs_ending(self) -> End | None:
        """A block that has streams ends with them, whatever may still send it messages."""
        if self.join:
            return self.join.ending()
        for edge in self.streams.values():
            return None if edge.items else edge.end
        if not self._started or not all(edge.drained for edge in self.messages.values()):
            return None
        return End.CUT if any(e.end is End.CUT for e in self.messages.values()) else End.COMPLETE

    def _finish(self, end: End) -> None:
        self._refuse_input(end)
        if self._flushes and (self.streams or self.messages):
            self._start(self.block.flush, at_once=True)

    def _refuse_input(self, end: End) -> None:
        self.end = self.end or end
        for edge in *self.streams.values(), *self.messages.values():
            edge.refuse()

    def _next_event(self, stopping: bool) -> Job | None:
        for handler, edge in self.messages.items():
            if edge.items:
                return partial(getattr(self.block, handler), edge.items.popleft())
        if stopping or self._ticked or not (timer := self._timers.take_due(self.block.place.now())):
            return None
        self._ticked = bool(timer.period)
        return timer.action

    def _next_batch(self) -> Job | None:
        if self.generator:
            return self._pull
        if not self._process or not self.block.ready_for_input():
            return None
        for edge in self.streams.values():
            if edge.most_rows and edge.items and len(edge.items[0]) > 1.5 * edge.most_rows:
                edge.split_head(edge.most_rows)
        if self.join:
            return (taken := self.join.take()) and partial(self._joined, *taken)
        for port, edge in self.streams.items():
            if not edge.items:
                return None
            return partial(self._process, self.block, **{port: edge.items.popleft()})
        started, self._started = self._started, True
        return None if started else partial(self._process, self.block)

    def _joined(self, matched: dict[str, Item], skipped: dict[str, Item]) -> Output:
        for port, item in skipped.items():
            self.block.unmatched(port, item)
        return self._process(self.block, **matched) if matched and self._process else None

    def _pull(self) -> Output:
        for item in self.generator or ():
            return item
        self.generator = None
        return None

    def _start(self, job: Job, at_once: bool) -> None:
        """Unless `at_once`, several items are taken one at a time, as they may be endless."""
        if self.workers:
            call = partial(self.calls.run, self._run, job, at_once)
            self.pending.append(self.workers.submit(call))
        else:
            self._deliver(self.calls.run(self._run, job, at_once))

    def _run(self, job: Job, at_once: bool) -> Given:
        pauses, began = loading.pauses, self._clock()
        output: Any = job()
        given: Given = []
        if isinstance(output, Item) or not self._is_several(output):
            self._route(output, given)
        elif at_once:
            for each in output:
                self._route(each, given)
        else:
            self.generator = iter(output)
        if loading.pauses == pauses:
            self.block.place.busy_seconds += self._clock() - began
        return given

    def _is_several(self, output: Any) -> bool:
        plain_tuple = type(output) is tuple and bool(self.end or self._returns_iterables)
        return plain_tuple or isinstance(output, Iterator | list)

    def _route(self, output: Any, given: Given, outlet: Outlet | None = None) -> None:
        """An item that names no output leaves by the first."""
        outlet = outlet or self._first_outlet
        if outlet and isinstance(output, outlet.kinds):
            given.append((outlet, output))
        elif is_named_outputs(type(output)) and output._fields == tuple(self.outlets):
            for named, item in zip(self.outlets.values(), output, strict=True):
                self._route(item, given, named)
        elif isinstance(output, tuple):
            raise StreamcodecError(SEVERAL_OUTPUTS)
        elif output is not None:
            declared = " or ".join(kind.__name__ for kind in outlet.kinds) if outlet else "None"
            raise StreamcodecError(f"it returned {type(output).__name__}, not {declared}")

    def _deliver(self, given: Given) -> None:
        for outlet, item in given:
            rows = len(item)
            if isinstance(item, Stretch):
                start = outlet.next_sample + item.skipped
                outlet.next_sample = start + rows
                item = item if item.start == start else replace(item, start=start)
            if rows:
                self.block.place.values += getattr(item.values, "size", 1)
                for edge in outlet.edges:
                    if edge.wanted and not edge.end:
                        edge.put(item, rows)
