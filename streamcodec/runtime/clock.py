"""The clocks that timers run on."""

import heapq
import itertools
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..support.errors import InputError
from ..support.stopwatch import run_time

_LEAST_WAIT_SECONDS = 1e-4  # so as not to spin while the clock stands still


class RealClock:
    """It stands still while kernels are compiled, so that a first run misses no deadline."""

    now = staticmethod(run_time)

    def pass_time(self, until: float | None, wake: threading.Event) -> None:
        seconds = threading.TIMEOUT_MAX if until is None else until - self.now()
        wake.wait(min(max(seconds, _LEAST_WAIT_SECONDS), threading.TIMEOUT_MAX))


class SimulatedClock:
    """Stands still while any block can work, and then jumps to the next timer."""

    def __init__(self) -> None:
        self._now = 0.0

    def now(self) -> float:
        return self._now

    def pass_time(self, until: float | None, wake: threading.Event) -> None:
        if until is None:
            wake.wait()
        else:
            self._now = until


Clock = RealClock | SimulatedClock
CLOCKS: dict[str, type[Clock]] = {"real": RealClock, "simulated": SimulatedClock}


@dataclass
class Timer:
    due: float
    action: Callable[[], Any]
    period: float | None = None
    cancelled: bool = False

    def __post_init__(self) -> None:
        if not abs(self.due) < float("inf") or (self.period is not None and self.period <= 0):
            raise InputError("a timer takes a finite number of seconds, and a period above zero")

    def cancel(self) -> None:
        self.cancelled = True


class Timers:
    """One block's, in the order in which they are due."""

    def __init__(self) -> None:
        self.heap: list[tuple[float, int, Timer]] = []
        self._order: Iterator[int] = itertools.count()

    def add(self, timer: Timer) -> Timer:
        heapq.heappush(self.heap, (timer.due, next(self._order), timer))
        return timer

    def first(self) -> Timer | None:
        while self.heap and self.heap[0][2].cancelled:
            heapq.heappop(self.heap)
        return self.heap[0][2] if self.heap else None

    def take_due(self, now: float) -> Timer | None:
        if not (timer := self.first()) or timer.due > now:
            return None
        heapq.heappop(self.heap)
        if timer.period:  # ticks that were missed are not made up
            timer.due += timer.period * (1 + (now - timer.due) // timer.period)
            self.add(timer)
        return timer

    @property
    def unfinished(self) -> bool:
        """Whether one is still to come that does not just repeat."""
        return any(not (timer.cancelled or timer.period) for _, _, timer in self.heap)
