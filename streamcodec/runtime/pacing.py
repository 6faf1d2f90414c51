"""Working just in time ahead of a throttle, so that a changed setting is not stuck in queues.

Left alone, the blocks before a throttle would fill every queue with batches that each last
seconds. Here they take small batches, and only when the throttle is about to need one.
"""

import sys
from typing import NamedTuple

from .block import Block
from .edges import QUEUED_BATCHES, Edge
from .node import Node
from .wiring import Wiring

TICK_SECONDS = 0.01  # of the stream in a batch
_LATE_SECONDS = 0.1  # behind a throttle's time, past which speed matters more than delay


class Pace(NamedTuple):
    samples: int  # taken so far
    sample_rate: float
    input_due: float | None  # when it will need more, once it has begun


class Pacer(Block):
    """A block that takes its input at a steady rate."""

    def pace(self) -> Pace:
        raise NotImplementedError


class Pacing:
    def __init__(self, wiring: Wiring, nodes: dict[Block, Node]) -> None:
        self._pacers = {nodes[b]: b for b in wiring.order if isinstance(b, Pacer)}
        upstream = wiring.reach(self._pacers.values(), upstream=True)
        following = wiring.reach(upstream)
        # Such as a source of noise that is added after the throttle.
        beside = wiring.reach(following, upstream=True) - following
        consumers = {edge: node for node in nodes.values() for edge in node.streams.values()}
        # For each block, from the last: its edges that ask for input, and the block that asks.
        self._askers: dict[Node, list[tuple[Edge, Node | None]]] = {}
        for block in reversed(wiring.order):
            if block in upstream or block in beside:
                askers = self._askers[nodes[block]] = []
                for edge in filter(consumers.__contains__, nodes[block].outputs):
                    if (consumer := consumers[edge]) in self._askers:
                        askers.append((edge, consumer))
                    elif block in beside and consumer.block in following:
                        askers.append((edge, None))
                for edge, _ in askers:
                    edge.capacity = min(edge.capacity, QUEUED_BATCHES)

    def plan(self, now: float) -> None:
        """Say which blocks may work now, and on how many rows."""
        paces = {node: block.pace() for node, block in self._pacers.items() if not node.end}
        late = not paces or any(
            pace.input_due is not None and pace.input_due < now - _LATE_SECONDS
            for pace in paces.values()
        )
        # The share of all rows so far that lasts one tick. It is at most 1, to start small.
        share = min(
            (min(1, TICK_SECONDS * p.sample_rate / (p.samples or 1)) for p in paces.values()),
            default=0,
        )
        hungry: dict[Node | None, bool] = {None: True}
        for node, askers in self._askers.items():
            wanted = [(edge, asker) for edge, asker in askers if edge.wanted]
            if node in paces:
                due = paces[node].input_due
                needed = due is None or due <= now
            else:
                needed = not wanted or any(not e.items and hungry[asker] for e, asker in wanted)
            idle = not (node.pending or node.generator) and node.block.ready_for_input()
            hungry[node] = needed and idle
            # A source stays a few batches ahead, or the stream's end would be seen late.
            node.held_back = bool(node.streams) and not (needed or late)
            for edge, _ in wanted:
                taken = edge.rows - sum(map(len, edge.items))
                edge.most_rows = max(1, round(share * taken)) if paces else None
            sizes = (edge.most_rows or sys.maxsize for edge, _ in wanted)
            node.block.place.most_rows = max(sizes, default=sys.maxsize)

    def times(self) -> list[float]:
        """When the throttles will next need input."""
        dues = (block.pace().input_due for node, block in self._pacers.items() if not node.end)
        return [due for due in dues if due is not None]
