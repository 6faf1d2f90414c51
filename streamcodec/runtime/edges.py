"""The queues between blocks."""

from collections import deque
from enum import Enum, auto
from typing import Any

import numpy as np

from ..support.errors import InputError
from .items import Item
from .ports import Port

QUEUED_BATCHES = 2
MOST_WAITING_BYTES = 64 * 2**20  # at an input that cannot hold its sender back


class End(Enum):
    COMPLETE = auto()
    CUT = auto()  # stopped on purpose, so the frames that never came are not lost


class Edge:
    def __init__(self, name: str, port: Port, capacity: int) -> None:
        self.name, self.capacity, self._port = name, capacity, port
        self.items: deque[Any] = deque()
        self.rows = 0  # that were ever put
        self.end: End | None = None
        self.wanted = True
        self.most_rows: int | None = None  # to take at a time, before a throttle

    def put(self, item: Item, rows: int) -> None:
        if not isinstance(item, self._port.kinds):
            kind = type(item).__name__
            raise InputError(f"{self.name}: it carries {kind}, but the input takes {self._port}")
        if self._port.real and np.iscomplexobj(item.values):
            raise InputError(
                f"{self.name}: the signal is complex, but the input takes only real samples. "
                "Put a complex_to_real between."
            )
        self.items.append(item)
        self.rows += rows

    def refuse(self) -> None:
        """Nothing more will be taken from it."""
        self.wanted = False
        self.items.clear()

    def grow(self) -> bool:
        """Make room for one more batch, if that is lacking and memory allows."""
        grows = len(self.items) >= self.capacity and self.waiting_bytes < MOST_WAITING_BYTES
        self.capacity = len(self.items) + 1 if grows else self.capacity
        return grows

    def split_head(self, rows: int) -> None:
        """Let the next batch have only so many rows."""
        head = self.items.popleft()
        self.items.extendleft([head[rows:], head[:rows]] if rows < len(head) else [head])

    @property
    def drained(self) -> bool:
        return self.end is not None and not self.items

    @property
    def waiting_bytes(self) -> int:
        """An estimate, from the newest batch."""
        return len(self.items) * (1024 + self.items[-1].nbytes) if self.items else 0
