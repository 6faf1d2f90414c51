"""Sources that cannot be told to wait."""

import logging
import queue
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from ..settings import setting
from .block import Block
from .items import Item


@dataclass(frozen=True)
class Overruns:
    overruns: int  # batches dropped

    def __str__(self) -> str:
        return f"{self.overruns} overruns"


class LiveSource(Block):
    """A source that a device or thread feeds through `offer`. When the graph falls behind, batches
    are dropped, counted and reported. A subclass's `process` returns `self.offered()`."""

    backlog: int = setting(64, about="batches kept while the graph is busy", ge=1, le=65536)

    waits: ClassVar[bool] = True

    def __enter__(self) -> Self:
        self._queue: queue.SimpleQueue[Item | None] = queue.SimpleQueue()
        self.overruns = self._reported = 0
        return self

    def __exit__(self, *failure: Any) -> None:
        self.end_stream()
        if self.overruns > self._reported:
            self._report()

    def offer(self, item: Item) -> None:
        """Hand over a batch. Never waits, so a device's callback may call it."""
        if self._queue.qsize() < self.backlog:
            self._queue.put(item)
        else:
            self.overruns += 1

    def end_stream(self) -> None:
        self._queue.put(None)

    def offered(self) -> Iterator[Any]:
        while (item := self._queue.get()) is not None:
            if self.overruns > 2 * self._reported:
                self._report()
            yield item

    def result(self) -> Overruns:
        return Overruns(self.overruns)

    def _report(self) -> None:
        self._reported = self.overruns
        logging.getLogger("streamcodec").warning(
            "%s: overrun, the graph is too slow (%d so far)", self.place.name, self.overruns
        )
