"""A queue between a graph and another thread, which either side can end."""

import threading
from collections import deque

from .items import Item


class Mailbox:
    def __init__(self, capacity: int) -> None:
        self._items: deque[Item] = deque()
        self._capacity, self._changed = capacity, threading.Condition()
        self.numbering = threading.Lock()  # for senders that number what they put
        self.closed = False  # nothing more will be put
        self.abandoned = False  # nothing more will be taken

    def __len__(self) -> int:
        return len(self._items)

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return Mailbox, (self._capacity,)

    def put(self, item: Item, timeout: float | None = None, even_if_full: bool = False) -> bool:
        """Wait for room. Returns False if the mailbox is closed."""
        with self._changed:
            if not self._changed.wait_for(
                lambda: even_if_full or self.closed or len(self) < self._capacity, timeout
            ):
                raise TimeoutError(f"the queue had no room for {timeout:g} s")
            if not self.closed:
                self._items.append(item)
                self._changed.notify_all()
            return not self.closed

    def get(self, timeout: float | None = None) -> Item | None:
        """Wait for an item. Returns None once the mailbox is closed and empty."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._items or self.closed, timeout):
                raise TimeoutError(f"nothing came within {timeout:g} s")
            self._changed.notify_all()
            return self._items.popleft() if self._items else None

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def abandon(self) -> None:
        self.abandoned = True
        self.close()
