"""The loop that moves items through a graph.

One thread visits the blocks in order and runs the light ones itself, so a batch stays in the
cache and costs no hand-over. Only blocks that are heavy, or that wait, run on other threads.

Streams give the same result in any order of work, but a message would not. So in a graph that has
messages or a simulated clock, the sources and the blocks that take messages act in turns, and
each turn begins only when all other work has settled.
"""

import threading

from ..support.errors import StreamcodecError
from .block import Block
from .clock import Clock, SimulatedClock
from .edges import MOST_WAITING_BYTES, QUEUED_BATCHES, Edge, End
from .joins import Join
from .live import FedSource
from .node import Node
from .pacing import Pacer, Pacing
from .wiring import Wiring
from .workers import Workers

_BATCHES_A_TURN = 8  # for heavy blocks to share out. It must not depend on the number of threads
_LOOPING_MESSAGES = 1024  # a loop cannot hold its own sender back, so its queue is long


class Scheduler:
    def __init__(
        self, wiring: Wiring, threads: int, clock: Clock, stopping: threading.Event
    ) -> None:
        self.wake, self._stopping, self._clock = threading.Event(), stopping, clock
        self.abandoned = False
        self.current: Block | None = None  # the block to blame for an exception
        self._simulated = isinstance(clock, SimulatedClock)
        in_turns = self._simulated or not all(c.is_stream for c in wiring.feeds.values())
        heavy = any(block.parallel for block in wiring.order)
        self._turn_length = _BATCHES_A_TURN if heavy and in_turns else 1
        shared = Workers(threads, self.wake) if heavy and (threads > 1 or in_turns) else None
        depth = _BATCHES_A_TURN if in_turns else 2 * threads
        self.nodes: dict[Block, Node] = {}
        for block in wiring.order:
            workers = shared if block.parallel else Workers(1, self.wake) if block.waits else None
            most_pending = depth if workers and block.parallel else 1
            self.nodes[block] = Node(block, wiring.outputs[block], workers, most_pending)
        self._loops: dict[Edge, list[Node]] = {}  # each with the sinks that it serves
        self._connect(wiring, max(QUEUED_BATCHES, self._turn_length))
        self._active = list(self.nodes.values())
        self._threaded = [node for node in self._active if node.workers]
        self._turn_takers = [n for n in self._active if in_turns and (n.messages or not n.streams)]
        for node in self._turn_takers:
            node.takes_turns = True
        paced = any(isinstance(block, Pacer) for block in wiring.order)
        self._pacing = Pacing(wiring, self.nodes) if paced else None

    def _connect(self, wiring: Wiring, capacity: int) -> None:
        for connection in wiring.feeds.values():
            edge = Edge(wiring.describe(connection), connection.port, capacity)
            source, target = (
                self.nodes[pin.block] for pin in (connection.source, connection.target)
            )
            source.outputs.append(edge)
            source.outlets[connection.source.port].edges.append(edge)
            if not (handler := connection.port.handler):
                target.streams[connection.target.port] = edge
                continue
            target.messages[handler] = edge
            if source.block in (reached := wiring.reach([target.block])):
                edge.capacity, edge.elastic = _LOOPING_MESSAGES, True
                self._loops[edge] = [self.nodes[b] for b in reached if not wiring.outputs[b]]
        # The short way to a join must hold all that is under way on the long one.
        under_way = sum(node.most_pending + capacity for node in self.nodes.values())
        for node in self.nodes.values():
            inputs = *node.streams.values(), *node.messages.values()
            node.block.place.queues = [edge.items for edge in inputs]
            if len(node.streams) > 1:
                node.join = Join(node.streams)
                for edge in node.streams.values():
                    edge.capacity, edge.elastic = under_way, True

    def run(self) -> None:
        while self._active and not self.abandoned:
            self.wake.clear()
            # Noted first, so that a job that ends meanwhile is not taken for a standstill.
            now, busy = self._clock.now(), [node for node in self._threaded if node.in_flight]
            if self._pacing:
                self._pacing.plan(now)
            if not self._visit_all(overfill=False):
                self._when_settled(now, busy)

    def close(self) -> None:
        self.abandoned = True
        self.wake.set()
        for node in self._threaded:
            for job in node.pending.copy():
                job.cancel()
        for workers in {node.workers for node in self._threaded if node.workers}:
            workers.close()

    def _visit_all(self, overfill: bool) -> bool:
        moved, stopping = False, self._stopping.is_set()
        for edge, sinks in self._loops.items():
            if stopping or (sinks and all(sink.end for sink in sinks)):
                edge.items.clear()
                edge.end, edge.wanted = End.CUT, edge.wanted and stopping
        for node in self._active:
            if self.abandoned:
                return True
            self.current = node.block
            if not node.done and node.advance(stopping, overfill):
                moved = True
        if moved:
            self._active = [node for node in self._active if not node.done]
        return moved

    def _take_turns(self, overfill: bool) -> bool:
        moved = False
        for node in self._turn_takers:
            self.current = node.block
            for _ in range(self._turn_length + sum(len(e.items) for e in node.messages.values())):
                if not node.act(self._stopping.is_set(), overfill):
                    break
                moved = True
        return moved

    def _when_settled(self, now: float, busy: list[Node]) -> None:
        """No block could do anything, though the `busy` ones were at work on other threads."""
        awaited = any(
            node.block.parallel or (self._simulated and not isinstance(node.block, FedSource))
            for node in busy
        )
        if not awaited and self._take_turns(overfill=False):
            return
        timers = [node.block.place.timers for node in self._active if not node.end]
        paced = [due for due in self._pacing.times() if due > now] if self._pacing else []
        dues = [first.due for own in timers if (first := own.first()) and first.due > now]
        alarm = min(dues + paced, default=None)
        if busy or paced or (dues and any(own.unfinished for own in timers)):
            self._clock.pass_time(None if awaited and self._simulated else alarm, self.wake)
        elif self._visit_all(overfill=True) or self._take_turns(overfill=True):
            return
        elif dues:
            self._clock.pass_time(alarm, self.wake)
        else:
            self._end_loops()

    def _end_loops(self) -> None:
        """Nothing can happen any more. That is a loop's natural end, and otherwise a deadlock."""
        self.current = None
        for edge in self._loops:
            if edge.items:
                raise StreamcodecError(
                    f"a loop cannot go on: {len(edge.items)} messages wait on {edge.name}, "
                    "as more enter the loop than leave it"
                )
        for node in self._active:
            if not node.end and not node.block.ready_for_input():
                silent = "".join(f" Nothing arrives on {e.name}." for e in node.messages.values())
                raise StreamcodecError(
                    f"block '{node.block.place.name}' is not ready for input, and no timer or "
                    f"message can come to change that.{silent}"
                )
        if not (open_loops := [edge for edge in self._loops if not edge.end]):
            raise self._stuck_join()
        for edge in open_loops:
            edge.end = End.COMPLETE

    def _stuck_join(self) -> StreamcodecError:
        edges = [edge for node in self._active if node.join for edge in node.streams.values()]
        fullest = max(edges, key=lambda edge: edge.waiting_bytes)
        silent = ", ".join(edge.name for edge in edges if not edge.items and not edge.end)
        return StreamcodecError(
            f"a join cannot go on: {MOST_WAITING_BYTES >> 20} MB of frames or samples wait on "
            f"{fullest.name}, and nothing arrives on {silent}"
        )
