"""The clock behind every figure of speed. It stands still while code or tables are loaded."""

import threading
import time
from typing import Any

from numba.core import event


class _Loading(event.Listener):  # type: ignore[misc]
    """Pauses of several threads may overlap, and then count once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._depth, self._since, self._total = 0, 0.0, 0.0
        self.pauses = 0

    def __enter__(self, *_: Any) -> None:
        with self._lock:
            self._since = self._since if self._depth else time.perf_counter()
            self._depth, self.pauses = self._depth + 1, self.pauses + 1

    def __exit__(self, *_: Any) -> None:
        with self._lock:
            self._depth -= 1
            self._total += 0 if self._depth else time.perf_counter() - self._since

    on_start, on_end = __enter__, __exit__

    def run_time(self) -> float:
        """Seconds from an arbitrary start, less those inside `with loading:`."""
        with self._lock:
            return (self._since if self._depth else time.perf_counter()) - self._total


loading = _Loading()
run_time = loading.run_time
# numba holds this lock both to compile a function and to fetch it from its cache.
event.register("numba:compiler_lock", loading)
