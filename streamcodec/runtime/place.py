"""What a block knows of the run that it is part of."""

import sys
import threading
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .clock import Clock, RealClock, Timer, Timers


@dataclass
class Place:
    name: str
    ordinal: int = 0  # among the graph's blocks of its type, so that twins draw different noise
    stopping: threading.Event = field(default_factory=threading.Event)  # wait on it, never sleep
    clock: Clock = field(default_factory=RealClock)
    files: dict[object, bool] = field(default_factory=dict)  # the run's, and whether it writes them
    built_from: Sequence[Path] = ()  # the flowgraph's file and its imports
    most_rows: int = sys.maxsize  # in a source's batch; few if a throttle follows
    values: int = 0  # given out so far
    busy_seconds: float = 0.0  # of processor time
    queues: Sequence[Sized] = ()  # the batches that wait at each input
    timers: Timers = field(default_factory=Timers)
    running: bool = False

    def now(self) -> float:
        """Seconds on the graph's clock."""
        return self.clock.now()

    def after(self, seconds: float, action: Callable[[], Any]) -> Timer:
        """Call `action` once, between batches. What it returns leaves as the block's output.

        The block does not end before then, unless the graph is stopped.
        """
        return self.timers.add(Timer(self.now() + seconds, action))

    def every(self, seconds: float, action: Callable[[], Any]) -> Timer:
        """Call `action` again and again, until the block's inputs end."""
        return self.timers.add(Timer(self.now() + seconds, action, seconds))

    def __deepcopy__(self, _: Any) -> "Place":
        return Place(self.name, self.ordinal)
