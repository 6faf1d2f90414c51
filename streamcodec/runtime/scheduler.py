"""The loop that moves items through a graph.

One thread visits the blocks in order and runs the light ones itself, so a batch stays in the
cache and costs no hand-over. Only blocks that are heavy, or that wait, run on other threads.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any

from ..errors import StreamcodecError
from .block import Block, Output
from .edges import MOST_WAITING_BYTES, Edge, End, Join
from .items import Frames, Item
from .wiring import Wiring
from .workers import Workers

_QUEUED_BATCHES = 2


class Node:
    """A block with its queues and its jobs in flight."""

    def __init__(self, block: Block, kinds: tuple[type, ...], workers: Workers | None) -> None:
        self.block, self._kinds, self._workers = block, kinds, workers
        self.inputs: dict[str, Edge] = {}
        self.outputs: list[Edge] = []
        self.pending: deque[Future[list[Item]]] = deque()
        self.most_pending = 2 * workers.count if workers and block.parallel else 1
        self.join: Join | None = None
        self.done = False
        self._process: Callable[..., Output] = getattr(block, "process")  # noqa: B009
        self._generator: Iterator[Item] | None = None
        self._started = False
        # Waiting is not work, but the thread's own clock is too slow to read for every block.
        self._clock = time.thread_time if workers else time.perf_counter
        self._end: End | None = None

    def advance(self, stopping: bool, overfill: bool) -> bool:
        """Do the next thing that can be done, and say whether there was one."""
        delivered = False
        while self.pending and self.pending[0].done() and not self._blocked(overfill):
            self._deliver(self.pending.popleft().result())
            delivered = True
        if self._end:
            self.done = not self.pending
            for edge in self.outputs if self.done else ():
                edge.end = self._end
            return delivered or self.done
        unwanted = self.outputs and not any(edge.wanted for edge in self.outputs)
        if unwanted or (stopping and not self.inputs):
            self.abandon_jobs()
            self._finish(End.CUT)
        elif len(self.pending) == self.most_pending or self._blocked(overfill):
            return delivered
        elif not self.pending and (end := self._ending()):
            self._finish(end)
        elif job := self._next_job():
            self._start(job)
        else:
            return delivered
        return True

    def abandon_jobs(self) -> None:
        while self.pending:
            self.pending.pop().cancel()

    def _blocked(self, overfill: bool) -> bool:
        for edge in self.outputs:
            if len(edge.items) >= edge.capacity and not (
                overfill and edge.elastic and edge.waiting_bytes < MOST_WAITING_BYTES
            ):
                return True
        return False

    def _ending(self) -> End | None:
        if self._generator:
            return None
        if self.block.finished():
            return End.CUT
        if not self.inputs:
            return End.COMPLETE if self._started else None
        ends = [edge.end for edge in self.inputs.values() if edge.drained]
        if End.CUT in ends:
            return End.CUT
        return End.COMPLETE if len(ends) == len(self.inputs) else None

    def _finish(self, end: End) -> None:
        self._end = end
        for edge in self.inputs.values():
            edge.wanted = False
            edge.items.clear()
        if self.inputs:
            self._start(self.block.flush)

    def _next_job(self) -> Callable[[], Output] | None:
        if self._generator:
            return self._pull
        if self.join:
            cut = any(edge.drained and edge.end is End.CUT for edge in self.inputs.values())
            return partial(self._joined, *self.join.take()) if self.join.ready and not cut else None
        for port, edge in self.inputs.items():
            return partial(self._process, **{port: edge.items.popleft()}) if edge.items else None
        self._started = True
        return self._process

    def _joined(self, matched: dict[str, Item], skipped: dict[str, Frames]) -> Output:
        for port, frames in skipped.items():
            self.block.unmatched(port, frames)
        return self._process(**matched) if matched else None

    def _pull(self) -> Output:
        item = next(self._generator or iter(()), None)
        if item is None:
            self._generator = None
        return item

    def _start(self, job: Callable[[], Output]) -> None:
        if self._workers:
            self.pending.append(self._workers.submit(partial(self._run, job)))
        else:
            self._deliver(self._run(job))

    def _run(self, job: Callable[[], Output]) -> list[Item]:
        began = self._clock()
        items = self._items(job())
        self.block.place.busy_seconds += self._clock() - began
        return items

    def _items(self, output: Output) -> list[Item]:
        if output is None:
            return []
        items: list[Any] = [output]
        if not isinstance(output, Item) and isinstance(output, Iterator | list | tuple):
            if not self.block.parallel and not self._end:
                # Taken one at a time, as there is room, so that it may be endless.
                self._generator = iter(output)
                return []
            items = list(output)
        for item in items:
            if not isinstance(item, self._kinds):
                declared = " or ".join(kind.__name__ for kind in self._kinds) or "None"
                raise TypeError(f"it returned {type(item).__name__}, not {declared}")
        return items

    def _deliver(self, items: list[Item]) -> None:
        for item in filter(len, items):
            self.block.place.values += item.values.size
            for edge in self.outputs:
                if edge.wanted:
                    edge.items.append(item)


class Scheduler:
    def __init__(self, wiring: Wiring, threads: int, stopping: threading.Event) -> None:
        self.wake, self._stopping = threading.Event(), stopping
        self.abandoned = False
        self.current: Block | None = None  # the block to blame for an exception
        self._pools: list[Workers] = []
        heavy = threads > 1 and any(block.parallel for block in wiring.order)
        shared = self._pool(threads) if heavy else None
        nodes = {}
        for block in wiring.order:
            workers = shared if block.parallel else self._pool(1) if block.waits else None
            output = wiring.outputs[block]
            nodes[block] = Node(block, output.kinds if output else (), workers)
        self.nodes = list(nodes.values())
        for inlet, connection in wiring.feeds.items():
            edge = Edge(wiring.describe(connection), _QUEUED_BATCHES)
            nodes[connection.source].outputs.append(edge)
            nodes[inlet.block].inputs[inlet.port] = edge
        # The short way to a join must hold all that is under way on the long one.
        under_way = sum(node.most_pending + _QUEUED_BATCHES for node in self.nodes)
        for node in self.nodes:
            node.block.place.queues = [edge.items for edge in node.inputs.values()]
            if len(node.inputs) > 1:
                node.join = Join(node.inputs)
                for edge in node.inputs.values():
                    edge.capacity, edge.elastic = under_way, True

    def run(self) -> None:
        active = self.nodes
        while active and not self.abandoned:
            self.wake.clear()
            if self._advance(active, overfill=False):
                active = [node for node in active if not node.done]
            elif any(node.pending and not node.pending[0].done() for node in active):
                self.wake.wait()
            elif not self._advance(active, overfill=True):
                self.current = None
                raise self._deadlock()

    def close(self) -> None:
        for node in self.nodes:
            node.abandon_jobs()
        for pool in self._pools:
            pool.close()

    def _pool(self, count: int) -> Workers:
        self._pools.append(Workers(count, self.wake))
        return self._pools[-1]

    def _advance(self, nodes: list[Node], overfill: bool) -> bool:
        moved, stopping = False, self._stopping.is_set()
        for node in nodes:
            self.current = node.block
            if not node.done and not self.abandoned:
                moved |= node.advance(stopping, overfill)
        return moved or self.abandoned

    def _deadlock(self) -> StreamcodecError:
        edges = [edge for node in self.nodes if node.join for edge in node.inputs.values()]
        fullest = max(edges, key=lambda edge: edge.waiting_bytes)
        silent = ", ".join(edge.name for edge in edges if not edge.items and not edge.end)
        return StreamcodecError(
            f"a join cannot go on: {MOST_WAITING_BYTES >> 20} MB of frames wait on "
            f"{fullest.name}, and nothing arrives on {silent}"
        )
