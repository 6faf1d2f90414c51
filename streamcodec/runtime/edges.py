"""The queues between blocks, and matching several of them on frame number."""

from collections import deque
from enum import Enum, auto
from functools import reduce
from typing import Any

import numpy as np

from ..errors import StreamcodecError
from .items import Frames, Item

MOST_WAITING_BYTES = 64 * 2**20  # at a join's input, for frames whose partners have not come


class End(Enum):
    COMPLETE = auto()
    CUT = auto()  # stopped on purpose, so the frames that never came are not lost


class Edge:
    def __init__(self, name: str, capacity: int) -> None:
        self.name, self.capacity = name, capacity
        self.items: deque[Any] = deque()
        self.end: End | None = None
        self.wanted = True
        self.elastic = False  # may pass its capacity when nothing else can move

    @property
    def drained(self) -> bool:
        return self.end is not None and not self.items

    @property
    def waiting_bytes(self) -> int:
        """An estimate, from the newest batch."""
        return len(self.items) * (1024 + self.items[-1].nbytes) if self.items else 0


class Join:
    def __init__(self, edges: dict[str, Edge]) -> None:
        self._edges = edges
        self._last = dict.fromkeys(edges, -1)
        self._orphan_bytes = 0

    @property
    def ready(self) -> bool:
        edges = self._edges.values()
        return all(edge.items or edge.end for edge in edges) and any(edge.items for edge in edges)

    def take(self) -> tuple[dict[str, Item], dict[str, Frames]]:
        """The next frames that every input has, and those that some input has skipped."""
        limit = min(edge.items[0].numbers[-1] for edge in self._edges.values() if edge.items)
        parts = {port: self._pop(port, limit) for port, edge in self._edges.items() if edge.items}
        numbers = [part.numbers for part in parts.values()]
        if len(parts) < len(self._edges):
            self._count_orphans(parts)
            return {}, parts
        if all(np.array_equal(numbers[0], other) for other in numbers[1:]):
            return dict(parts), {}
        common = reduce(np.intersect1d, numbers)
        shared = {port: np.isin(part.numbers, common) for port, part in parts.items()}
        matched: dict[str, Item] = {port: parts[port][rows] for port, rows in shared.items()}
        skipped = {port: parts[port][~rows] for port, rows in shared.items() if not rows.all()}
        return matched if len(common) else {}, skipped

    def _pop(self, port: str, limit: int) -> Frames:
        edge = self._edges[port]
        head: Frames = edge.items.popleft()
        if head.numbers[0] <= self._last[port] or (head.numbers[1:] <= head.numbers[:-1]).any():
            raise StreamcodecError(f"the frame numbers on {edge.name} do not rise")
        count = int(head.numbers.searchsorted(limit, "right"))
        if count < len(head):
            edge.items.appendleft(head[count:])
            head = head[:count]
        if count:
            self._last[port] = int(head.numbers[-1])
        return head

    def _count_orphans(self, parts: dict[str, Frames]) -> None:
        ended = next(edge for edge in self._edges.values() if edge.drained)
        for port, part in parts.items():
            if not self._edges[port].end:
                self._orphan_bytes += 1024 + part.nbytes
            if self._orphan_bytes > MOST_WAITING_BYTES:
                raise StreamcodecError(
                    f"the join cannot go on: {ended.name} has ended, but "
                    f"{self._edges[port].name} goes on and on"
                )
