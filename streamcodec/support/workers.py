"""Threads that run jobs."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from .errors import StreamcodecError


def start_thread(work: Callable[[], Any]) -> threading.Thread:
    """A daemon, as any other would hold up the exit of a program that still waits on a pipe."""
    thread = threading.Thread(target=work, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        raise StreamcodecError(
            "cannot start a thread: this process is at its limit of memory or of threads"
        ) from None
    return thread


class Workers:
    """A pool that starts its threads as jobs come, and makes do with those that it can get."""

    def __init__(self, count: int, wake: threading.Event) -> None:
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._wake, self.count, self._started = wake, count, 0

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        if self._started < self.count:
            try:
                start_thread(self._work)
                self._started += 1
            except StreamcodecError:
                if not self._started:
                    raise
                self.count = self._started
        future: Future[Any] = Future()
        self._jobs.put((future, job))
        return future

    def close(self) -> None:
        for _ in range(self.count):
            self._jobs.put(None)

    def _work(self) -> None:
        for future, job in iter(self._jobs.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except BaseException as error:
                    future.set_exception(error)
                self._wake.set()
