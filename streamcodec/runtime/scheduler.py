"""The loop that moves items through a graph.

One thread visits the blocks in order and runs the light ones itself, so a batch stays in the
cache and costs no hand-over. Only blocks that are heavy, or that wait, run on other threads.

Streams give the same result in any order of work, but a message would not. So in a graph that has
messages or a simulated clock, the sources and the blocks that take messages act in turns, and
each turn begins only when all other work has settled.
"""

import threading
from typing import NamedTuple

from ..support.errors import StreamcodecError
from ..support.workers import Workers
from .block import Block
from .clock import Clock, SimulatedClock
from .edges import MOST_WAITING_BYTES, QUEUED_BATCHES, Edge, End
from .joins import Join
from .live import FedSource
from .node import Node
from .pacing import Pacer, Pacing
from .wiring import Wiring

_BATCHES_A_TURN = 8  # for heavy blocks to share out. It must not depend on the number of threads
_LOOPING_MESSAGES = 1024  # a loop cannot hold its own sender back, so its queue is long


class Loop(NamedTuple):
    """What lies around a message edge that closes one."""

    target: Node
    sinks: list[Node]  # that it serves
    reach: int  # blocks in it and after it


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
        shared = Workers(threads, self.wake) if heavy and (threads > 1 or in_turns) else None
        depth = _BATCHES_A_TURN if in_turns else 2 * threads
        paced = any(isinstance(block, Pacer) for block in wiring.order)
        # Turns and a throttle's small batches leave no work to overlap with.
        spare_cores = 0 if in_turns or paced else threads - 1
        pipelined = [block for block in wiring.order if block.pipelined][:spare_cores]
        self.nodes: dict[Block, Node] = {}
        for block in wiring.order:
            own_thread = block.waits or block in pipelined
            workers = shared if block.parallel else Workers(1, self.wake) if own_thread else None
            most_pending = depth if workers and block.parallel else 1
            self.nodes[block] = Node(block, wiring.outputs[block], workers, most_pending)
        self._wiring = wiring
        self._loops: dict[Edge, Loop] = {}
        self._upstream: dict[Edge, list[Node]] = {}  # of each input of a join
        self._connect(_BATCHES_A_TURN if heavy and in_turns else QUEUED_BATCHES)
        self._active = list(self.nodes.values())
        self._threaded = [node for node in self._active if node.workers]
        self._turn_takers = [n for n in self._active if in_turns and (n.messages or not n.streams)]
        for node in self._turn_takers:
            # Several batches at once would delay the answer that a loop brings back.
            in_loop = any(loop.target is node for loop in self._loops.values())
            shares_out = any(block.parallel for block in wiring.reach([node.block]))
            node.turn_length = _BATCHES_A_TURN if shares_out and not in_loop else 1
        self._pacing = Pacing(wiring, self.nodes) if paced else None

    def _connect(self, capacity: int) -> None:
        wiring, feeders = self._wiring, {}
        for connection in wiring.feeds.values():
            edge = Edge(wiring.describe(connection), connection.port, capacity)
            source, target = (
                self.nodes[pin.block] for pin in (connection.source, connection.target)
            )
            source.outputs.append(edge)
            source.outlets[connection.source.port].edges.append(edge)
            if not (handler := connection.port.handler):
                target.streams[connection.target.port], feeders[edge] = edge, source.block
                continue
            target.messages[handler] = edge
            if source.block in (reached := wiring.reach([target.block])):
                sinks = [self.nodes[block] for block in reached if not wiring.outputs[block]]
                edge.capacity, self._loops[edge] = (
                    _LOOPING_MESSAGES,
                    Loop(target, sinks, len(reached)),
                )
        # The short way to a join must hold all that is under way on the long one.
        under_way = sum(node.most_pending + capacity for node in self.nodes.values())
        for node in self.nodes.values():
            inputs = *node.streams.values(), *node.messages.values()
            node.block.place.queues = [edge.items for edge in inputs]
            if len(node.streams) > 1:
                node.join = Join(node.streams)
                for edge in node.streams.values():
                    before = wiring.reach([feeders[edge]], upstream=True, messages=False)
                    edge.capacity, self._upstream[edge] = under_way, [self.nodes[b] for b in before]

    def run(self) -> None:
        while self._active and not self.abandoned:
            self.wake.clear()
            # Noted first, so that a job that ends meanwhile is not taken for a standstill.
            now, busy = self._clock.now(), [node for node in self._threaded if node.in_flight]
            if self._pacing:
                self._pacing.plan(now)
            if not self._visit_all():
                self._when_settled(now, busy)

    def close(self) -> None:
        self.abandoned = True
        self.wake.set()
        for node in self._threaded:
            for job in node.pending.copy():
                job.cancel()
        for workers in {node.workers for node in self._threaded if node.workers}:
            workers.close()

    def _visit_all(self) -> bool:
        moved, stopping = False, self._stopping.is_set()
        for edge, (_, sinks, _) in self._loops.items():
            if stopping or (sinks and all(sink.end for sink in sinks)):
                edge.items.clear()
                edge.end, edge.wanted = End.CUT, edge.wanted and stopping
        for node in self._active:
            if self.abandoned:
                return True
            self.current = node.block
            if not node.done and node.advance(stopping):
                moved = True
        if moved:
            self._active = [node for node in self._active if not node.done]
        return moved

    def _take_turns(self) -> bool:
        moved = False
        for node in self._turn_takers:
            self.current = node.block
            for _ in range(node.turn_length + sum(len(e.items) for e in node.messages.values())):
                if not node.act(self._stopping.is_set()):
                    break
                moved = True
        return moved

    def _when_settled(self, now: float, busy: list[Node]) -> None:
        """No block could do anything, though the `busy` ones were at work on other threads."""
        awaited = any(map(self._is_awaited, busy))
        if self._turn_takers and not awaited and self._take_turns():
            return
        paced = [due for due in self._pacing.times() if due > now] if self._pacing else []
        if not (self._turn_takers and awaited) and self._relieve_joins(busy, now):
            return
        firsts = [node.block.place.timers.first() for node in self._active if not node.end]
        dues = paced + [timer.due for timer in firsts if timer and timer.due > now]
        driven = bool(paced) or (bool(dues) and any(node.drives_time for node in self._active))
        if not (busy or driven):
            self._end_loops()
        elif self._simulated and (awaited or not driven):
            self._clock.pass_time(None, self.wake)
        else:
            self._clock.pass_time(min(dues, default=None), self.wake)

    def _is_awaited(self, node: Node) -> bool:
        """Whether its job must end before the next turn. One that waits for the outside may not."""
        block = node.block
        outside = isinstance(block, FedSource) if self._simulated else not block.is_prompt()
        return block.parallel or not outside

    def _relieve_joins(self, busy: list[Node], now: float) -> bool:
        """Where a block on the long way to a join needs more before it gives anything, let the
        short way hold more. Says whether that moved anything."""
        grown = released = False
        for node in self._active:
            if not node.join or node.held_back or node.end:
                continue
            empty = [edge for edge in node.streams.values() if not (edge.items or edge.end)]
            coming = (other for edge in empty for other in self._upstream[edge])
            if not empty or any(self._will_act(other, busy, now) for other in coming):
                continue
            for edge in node.streams.values():
                grown |= edge.grow()
                for other in self._upstream[edge] if edge.items else ():
                    released, other.held_back = released or other.held_back, False
        return grown or (released and self._visit_all())

    def _will_act(self, node: Node, busy: list[Node], now: float) -> bool:
        due = (
            node.block.pace().input_due if isinstance(node.block, Pacer) and not node.end else None
        )
        return node in busy or node.drives_time or (due is not None and due > now)

    def _end_loops(self) -> None:
        """Nothing can happen any more. That is a loop's natural end, and otherwise a deadlock."""
        self.current = None
        if any(edge.grow() for edge in self._loops):
            return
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
        # A block that has streams ends with them. Of the others, the earliest go first, as what
        # they flush may set a later loop going again.
        loops = {
            e: loop.reach for e, loop in self._loops.items() if not (e.end or loop.target.streams)
        }
        if not loops:
            raise self._stuck_join()
        for edge, reach in loops.items():
            edge.end = End.COMPLETE if reach == max(loops.values()) else None

    def _stuck_join(self) -> StreamcodecError:
        edges = [edge for node in self._active if node.join for edge in node.streams.values()]
        fullest = max(edges, key=lambda edge: edge.waiting_bytes)
        silent = ", ".join(edge.name for edge in edges if not edge.items and not edge.end)
        return StreamcodecError(
            f"a join cannot go on: {MOST_WAITING_BYTES >> 20} MB of frames or samples wait on "
            f"{fullest.name}, and nothing arrives on {silent}"
        )
