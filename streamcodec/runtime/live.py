"""Sources that a device or another thread feeds."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from ..support.settings import setting
from .block import Block
from .items import Item, Stretch
from .mailbox import Mailbox

POLL_SECONDS = 0.05  # between looks at whether the graph has stopped


@dataclass(frozen=True)
class Overruns:
    overruns: int  # batches dropped

    def __str__(self) -> str:
        return f"{self.overruns} overruns"


class FedSource(Block):
    """A source that another thread feeds, in its own time."""

    waits: ClassVar[bool] = True

    def _until_stopped(self, mailbox: Mailbox) -> Iterator[Any]:
        while not self.place.stopping.is_set():
            try:
                if (item := mailbox.get(POLL_SECONDS)) is None:
                    return
            except TimeoutError:
                continue
            yield item


class LiveSource(FedSource):
    """A source that a device or thread feeds through `offer`. When the graph falls behind, batches
    are dropped, counted and reported. A subclass's `process` returns `self.offered()`."""

    backlog: int = setting(
        64, about="batches kept while the graph is busy", ge=1, le=65536, fixed=True
    )

    def __enter__(self) -> Self:
        self._mailbox = Mailbox(self.backlog)
        self.overruns = self._reported = self._skipped = 0
        return self

    def __exit__(self, *failure: Any) -> None:
        self.end_stream()
        if self.overruns > self._reported:
            self._report()

    def offer(self, item: Item) -> None:
        """Hand over a batch. Never waits, so a device's callback may call it."""
        if len(self._mailbox) >= self.backlog:
            self.overruns += 1
            self._skipped += len(item)
            return
        if self._skipped and isinstance(item, Stretch):
            item = replace(item, skipped=item.skipped + self._skipped)
        self._skipped = 0
        self._mailbox.put(item, even_if_full=True)

    def end_stream(self) -> None:
        self._mailbox.close()

    def offered(self) -> Iterator[Any]:
        for item in self._until_stopped(self._mailbox):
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
