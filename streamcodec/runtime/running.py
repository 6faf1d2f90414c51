"""One run of a graph: opening and closing its blocks, steering it, and stopping it."""

import atexit
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from ..support.errors import InputError, StreamcodecError
from ..support.signals import caught_signals
from ..support.workers import start_thread
from .block import Block
from .calls import LeftBehind
from .clock import Clock
from .failures import BlockError, Interrupted, Results
from .node import Node
from .place import Place
from .scheduler import Scheduler
from .steering import Steering
from .wiring import Wiring

Progress = Callable[[Results], None]

_REPORT_SECONDS = 0.2
_POLL_SECONDS = 0.02  # while stopping
_DRAIN_SECONDS = 0.35  # after a stop, for what is under way to reach the sinks
_SLOW_CALL_SECONDS = 0.15  # from then on, a call that takes longer holds up the stop
_PATIENCE_SECONDS = 10  # for a busy block that has something to save


class Run:
    """A running graph. Any thread may use it. As a context manager, it stops the graph on exit."""

    def __init__(
        self, wiring: Wiring, threads: int, clock: Clock, built_from: Sequence[Path]
    ) -> None:
        if busy := [block.place.name for block in wiring.names if block.place.running]:
            raise InputError(f"block '{busy[0]}' is running already. Stop that run first.")
        self._wiring, self._stopping = wiring, threading.Event()
        seen: Counter[type] = Counter()
        files: dict[object, bool] = {}
        for block, name in wiring.names.items():
            ordinal = seen[type(block)]
            block.place = Place(
                name, ordinal, self._stopping, clock, files, built_from, running=True
            )
            seen[type(block)] += 1
        self._scheduler = Scheduler(wiring, threads, clock, self._stopping)
        self._steering, self._steering_lock = Steering(wiring), threading.Lock()
        self._opened, self._scheduled, self._ended = (threading.Event() for _ in range(3))
        self._signals: list[int] = []
        self._failure: BaseException | None = None
        self._waited_for, self._entered = False, ExitStack()

    def set(self, block: str | Block, /, **settings: Any) -> None:
        """Change a block's or a chain's settings, from its next batch on.

        A bad value raises InputError, and the graph goes on as it was.
        """
        with self._steering_lock:
            changes = self._steering.check(block, settings)
            if self._ended.is_set():
                raise StreamcodecError("the graph has ended") from self._failure
            nodes = map(self._scheduler.nodes.get, changes)
            if ended := [node.block.place.name for node in nodes if node and node.end]:
                raise StreamcodecError(f"block '{ended[0]}' has ended")
            for changed, values in changes.items():
                if node := self._scheduler.nodes.get(changed):
                    node.staged.append(values)
                else:
                    changed.apply_settings(values)
        self._scheduler.wake.set()

    def results(self) -> Results:
        """Each sink's result so far, by name."""
        return self._results(failed=bool(self._failure))

    def stop(self) -> None:
        """End the sources, let what is under way reach the sinks, and flush. It does not wait."""
        self._stopping.set()
        self._scheduler.wake.set()

    def wait(self, timeout: float | None = None) -> Results:
        """Wait for the end, and return the results or raise as `Flowgraph.run` does.

        After `timeout` seconds it raises TimeoutError, and the graph goes on.
        """
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        with caught_signals(self._signals.append):
            # Windows would deliver no Ctrl-C during one long wait.
            while not self._ended.wait(min(_REPORT_SECONDS, deadline - time.monotonic())):
                if time.monotonic() >= deadline and not self._signals:
                    raise TimeoutError(f"the graph is still running after {timeout:g} s")
        self._waited_for = True
        if isinstance(self._failure, BlockError) and self._opened.is_set():
            self._failure.results = self.results()
        if self._failure:
            raise self._failure
        if self._signals:
            raise Interrupted(self._signals[0], self._results(failed=True))
        return self.results()

    @property
    def running(self) -> bool:
        return not self._ended.is_set()

    def __enter__(self) -> Self:
        """A signal that would kill the program leaves the `with` block instead, as Ctrl-C does."""

        def interrupt(number: int) -> None:
            raise Interrupted(number, self._results(failed=True))

        self._entered.enter_context(caught_signals(interrupt, only_fatal=True))
        return self

    def __exit__(self, *failure: Any) -> None:
        self.stop()
        self._entered.close()
        if not self._waited_for:
            self.wait()

    def _in_background(self) -> Self:
        try:
            start_thread(self._live)
            while not self._opened.wait(_POLL_SECONDS) and self.running:
                pass
        except BaseException:
            self.stop()
            raise
        if not self._opened.is_set():
            self.wait()
        return self

    def _live(self, progress: Progress | None = None) -> None:
        """The whole run. Blocks are opened and closed on this thread."""
        atexit.register(self.__exit__)
        try:
            with ExitStack() as opened:
                # Sources come first, so that a missing input leaves every output untouched.
                for node in self._scheduler.nodes.values():
                    opened.enter_context(self._open(node))
                self._opened.set()
                opened.callback(self.stop)
                opened.callback(self._scheduler.close)
                with caught_signals(self._signals.append):
                    self._supervise(progress)
        except BaseException as error:
            self._failure = error
        finally:
            atexit.unregister(self.__exit__)
            for block in self._wiring.names:
                block.place.running = False
            self._ended.set()

    def _schedule(self) -> None:
        """On a thread of its own, so that no busy block can delay a stop."""
        scheduler = self._scheduler
        try:
            scheduler.run()
        except LeftBehind:
            return
        except BaseException as error:
            block = scheduler.current
            self._failure = BlockError(block.place.name, error) if block else error
        self._scheduled.set()

    def _supervise(self, progress: Progress | None) -> None:
        start_thread(self._schedule)
        unreported: Exception | None = None
        while not (self._stopping.is_set() or self._signals or self._scheduled.is_set()):
            self._scheduled.wait(_REPORT_SECONDS)
            try:
                if progress and not self._failure:
                    progress(self.results())
            except Exception as error:
                unreported = error
                break
        if not self._scheduled.is_set():
            self._drain()
        # A terminal that has gone away sends a signal, and also fails the report.
        if failure := self._failure or (None if self._signals else unreported):
            raise failure

    def _drain(self) -> None:
        self.stop()
        began, announced = time.monotonic(), set()
        self._scheduled.wait(_DRAIN_SECONDS)
        while not self._scheduled.wait(_POLL_SECONDS):
            waited = time.monotonic() - began
            if waited > 2 * _PATIENCE_SECONDS:
                return
            patient = waited < _PATIENCE_SECONDS and len(self._signals) < 2
            for node in self._scheduler.nodes.values():
                slow = node.calls.busy_seconds > _SLOW_CALL_SECONDS
                node.cut |= node.calls.busy or node.generator is not None
                if slow and not (patient and node.block.worth_waiting_for()):
                    if node.calls.leave_behind() and not node.workers:
                        start_thread(self._schedule)  # the former thread is stuck in that call
                elif slow and waited > 1 and node not in announced:
                    announced.add(node)
                    logging.getLogger("streamcodec").warning(
                        "Waiting for '%s' to finish its batch. Ctrl-C gives up on it.",
                        node.block.place.name,
                    )
            self._scheduler.wake.set()

    @contextmanager
    def _open(self, node: Node) -> Iterator[None]:
        block = node.block
        try:
            block.__enter__()
        except Exception as error:
            raise BlockError(block.place.name, error, opening=True) from error
        try:
            yield
        except BaseException as failure:
            with suppress(BlockError):  # the first failure is the cause
                self._close(node, type(failure), failure, failure.__traceback__)
            raise
        self._close(node, None, None, None)

    def _close(self, node: Node, *failure: Any) -> None:
        """Never under a running call: if one does not return soon, its thread closes the block."""
        block, calls = node.block, node.calls
        if calls.busy and not calls.left_behind and type(block).__exit__ is not Block.__exit__:
            patience = _PATIENCE_SECONDS if block.worth_waiting_for() else _SLOW_CALL_SECONDS
            deadline = time.monotonic() + patience
            while calls.busy and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS / 10)
        if calls.close(partial(_close_late, block, failure)):
            try:
                block.__exit__(*failure)
            except Exception as error:
                raise BlockError(block.place.name, error) from error

    def _results(self, failed: bool) -> Results:
        """After a failure or a signal, a result that cannot be had must not hide the cause."""
        records = {}
        for block, name in self._wiring.names.items():
            try:
                records[name] = block.result()
            except Exception as error:
                if not failed:
                    raise BlockError(name, error) from error
        return {name: record for name, record in records.items() if record is not None}


def _close_late(block: Block, failure: tuple[Any, ...]) -> None:
    try:
        block.__exit__(*failure)
    except Exception as error:
        logging.getLogger("streamcodec").warning("%s", BlockError(block.place.name, error))
