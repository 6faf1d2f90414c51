"""Knowing whether a block's code is running, so that it is never closed under a call."""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class LeftBehind(BaseException):
    """Ends a call that came back after its graph had gone on without it."""


class Calls:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running, self._since = 0, 0.0
        self._afterwards: Callable[[], Any] | None = None
        self.left_behind = False

    def run(self, job: Callable[..., Result], *arguments: Any) -> Result:
        with self._lock:
            if self.left_behind:
                raise LeftBehind
            self._running += 1
            self._since = time.monotonic()
        try:
            return job(*arguments)
        finally:
            with self._lock:
                self._running -= 1
                late = self.left_behind
                afterwards = None if self._running else self._afterwards
            if afterwards:
                afterwards()
            if late:
                raise LeftBehind

    @property
    def busy(self) -> bool:
        return bool(self._running)

    @property
    def busy_seconds(self) -> float:
        """Since the latest call began, if one is running."""
        return time.monotonic() - self._since if self._running else 0.0

    def leave_behind(self) -> bool:
        """Give up on the call that is running. Returns whether there was one."""
        with self._lock:
            newly = bool(self._running) and not self.left_behind
            self.left_behind |= newly
            return newly

    def close(self, afterwards: Callable[[], Any]) -> bool:
        """Allow no more calls, and say whether none is running. If one is, its thread calls
        `afterwards` when it returns."""
        with self._lock:
            self.left_behind = True
            self._afterwards = afterwards if self._running else None
            return not self._running
