"""Matching several streams: frames by their numbers, and signals by their samples' indices."""

from dataclasses import replace
from functools import reduce

import numpy as np

from ..support.errors import InputError, StreamcodecError
from .edges import MOST_WAITING_BYTES, Edge, End
from .items import Frames, Item, Stretch

# What every input has, and what some input has skipped.
Taken = tuple[dict[str, Item], dict[str, Item]]


class Join:
    def __init__(self, edges: dict[str, Edge]) -> None:
        self._edges = edges
        self._next = dict.fromkeys(edges, 0)  # frame number or sample index
        self._orphan_bytes = 0
        self._signals = False

    def ending(self) -> End | None:
        """Signals end with the shortest. Frames go on, so that those without a partner count."""
        ends = [edge.end for edge in self._edges.values() if edge.drained]
        if not ends or End.CUT in ends:
            return End.CUT if ends else None
        heads = (edge.items[0] for edge in self._edges.values() if edge.items)
        signals = self._signals or any(isinstance(head, Stretch) for head in heads)
        return End.COMPLETE if signals or len(ends) == len(self._edges) else None

    def take(self) -> Taken | None:
        edges = self._edges.values()
        heads = [edge.items[0] for edge in edges if edge.items]
        if not heads or not all(edge.items or edge.end for edge in edges) or self.ending():
            return None
        if all(isinstance(head, Frames) for head in heads):
            return self._take_frames()
        if not all(isinstance(head, Stretch) for head in heads):
            given = ", ".join(f"{type(e.items[0]).__name__} on {e.name}" for e in edges if e.items)
            raise InputError(f"cannot join {given}: frames join frames, and signals join signals")
        self._signals = True
        return self._take_samples()

    def _take_samples(self) -> Taken:
        heads: dict[str, Stretch] = {port: edge.items[0] for port, edge in self._edges.items()}
        rates = {
            self._edges[p].name: head.sample_rate for p, head in heads.items() if head.sample_rate
        }
        rate = max(rates.values(), default=None)
        if rate and min(rates.values()) < rate * (1 - 1e-12):
            given = " and ".join(f"{value:.12g} on {name}" for name, value in rates.items())
            raise InputError(f"the sample rates differ: {given}. Put a resampler before the join.")
        start = max(head.start for head in heads.values())
        if early := {
            port: start - head.start for port, head in heads.items() if head.start < start
        }:
            return {}, {port: self._pop(port, rows) for port, rows in early.items()}
        rows, matched = min(map(len, heads.values())), {}
        for port in heads:
            piece, skipped = self._pop(port, rows), start - self._next[port]
            assert isinstance(piece, Stretch)
            alike = piece.skipped == skipped and piece.sample_rate == rate
            matched[port] = piece if alike else replace(piece, skipped=skipped, sample_rate=rate)
            self._next[port] = start + rows
        return dict(matched), {}

    def _pop(self, port: str, rows: int) -> Item:
        self._edges[port].split_head(rows)
        piece: Item = self._edges[port].items.popleft()
        return piece

    def _take_frames(self) -> Taken:
        edges = {port: edge for port, edge in self._edges.items() if edge.items}
        limit = min(edge.items[0].numbers[-1] for edge in edges.values())
        parts = {port: self._pop_frames(port, limit) for port in edges}
        numbers = [part.numbers for part in parts.values()]
        if len(parts) < len(self._edges):
            self._count_orphans(parts)
            return {}, dict(parts)
        if all(np.array_equal(numbers[0], other) for other in numbers[1:]):
            return dict(parts), {}
        common = reduce(np.intersect1d, numbers)
        shared = {port: np.isin(part.numbers, common) for port, part in parts.items()}
        matched: dict[str, Item] = {port: parts[port][rows] for port, rows in shared.items()}
        skipped: dict[str, Item] = {
            p: parts[p][~rows] for p, rows in shared.items() if not rows.all()
        }
        return matched if len(common) else {}, skipped

    def _pop_frames(self, port: str, limit: int) -> Frames:
        edge = self._edges[port]
        numbers = edge.items[0].numbers
        if numbers[0] < self._next[port] or (numbers[1:] <= numbers[:-1]).any():
            raise StreamcodecError(f"the frame numbers on {edge.name} do not rise")
        if count := int(numbers.searchsorted(limit, "right")):
            self._next[port] = int(numbers[count - 1]) + 1
        piece = self._pop(port, count)
        assert isinstance(piece, Frames)
        return piece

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
