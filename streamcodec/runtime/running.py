"""One run of a graph: opening and closing its blocks, signals, and failures."""

import signal
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError, StreamcodecError, describe_os_error
from .block import Block, Place
from .scheduler import Scheduler
from .wiring import Wiring

Results = dict[str, Any]

_POLL_SECONDS = 0.2
_DRAIN_SECONDS = 0.35  # after a stop, for what is under way to reach the sinks


class BlockError(StreamcodecError):
    """A block raised an exception, which is this one's `__cause__`."""

    def __init__(self, block: str, error: BaseException, opening: bool = False) -> None:
        self.block = block
        self.results: Results = {}
        if isinstance(error, StreamcodecError):
            cause, self.exit_status = str(error), error.exit_status
        elif isinstance(error, MemoryError):
            cause = f"out of memory. {error}".strip()
        elif isinstance(error, OSError):
            cause = describe_os_error(error)
            self.exit_status = InputError.exit_status if opening else self.exit_status
        else:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"
        super().__init__(f"block '{block}': {cause}")
        self.reason, self.__cause__ = cause, error

    def __reduce__(self) -> tuple[Any, ...]:
        """It leaves a cluster's worker as a plain error, since its cause may not pickle."""
        return StreamcodecError, self.args, {"exit_status": self.exit_status}


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped a graph. Its files are flushed."""

    def __init__(self, signal_number: int, results: Results) -> None:
        super().__init__()
        self.signal_number, self.results = signal_number, results


def run(
    wiring: Wiring, threads: int, progress: Callable[[Results], None] | None, built_from: list[Path]
) -> Results:
    stopping = threading.Event()
    seen: Counter[type] = Counter()
    files: dict[object, bool] = {}
    for block, name in wiring.names.items():
        block.place = Place(name, seen[type(block)], stopping, files=files, built_from=built_from)
        seen[type(block)] += 1

    def results() -> Results:
        records = {name: block.result() for block, name in wiring.names.items()}
        return {name: record for name, record in records.items() if record is not None}

    with ExitStack() as opened:
        # Sources come first, so that a missing input leaves every output untouched.
        for block in wiring.order:
            opened.enter_context(_opened(block))
        with _caught_signals() as signals:
            scheduler = Scheduler(wiring, threads, stopping)
            try:
                _supervise(scheduler, stopping, signals, lambda: progress and progress(results()))
            except BlockError as error:
                error.results = results()
                raise
            finally:
                stopping.set()
                scheduler.abandoned = True
                scheduler.wake.set()
    if signals:
        raise Interrupted(signals[0], results())
    return results()


@contextmanager
def _opened(block: Block) -> Iterator[None]:
    try:
        block.__enter__()
    except Exception as error:
        raise BlockError(block.place.name, error, opening=True) from error
    try:
        yield
    except BaseException as failure:
        block.__exit__(type(failure), failure, failure.__traceback__)
        raise
    try:
        block.__exit__(None, None, None)
    except Exception as error:
        raise BlockError(block.place.name, error) from error


@contextmanager
def _caught_signals() -> Iterator[list[int]]:
    caught: list[int] = []
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                before = signal.signal(number, lambda number, _: caught.append(number))
                restore.callback(signal.signal, number, before)
        yield caught


def _supervise(
    scheduler: Scheduler, stopping: threading.Event, signals: list[int], report: Callable[[], Any]
) -> None:
    """Run the scheduler on a thread of its own, so that no busy block can delay a stop."""
    failures: list[BaseException] = []

    def schedule() -> None:
        try:
            scheduler.run()
        except BaseException as error:
            block = scheduler.current
            failures.append(BlockError(block.place.name, error) if block else error)
        finally:
            scheduler.close()

    thread = threading.Thread(target=schedule, daemon=True)
    thread.start()
    deadline = float("inf")
    while thread.is_alive() and time.monotonic() < deadline:
        thread.join(_POLL_SECONDS)
        if signals and not stopping.is_set():
            deadline = time.monotonic() + _DRAIN_SECONDS
            stopping.set()
            scheduler.wake.set()
        report()
    if failures:
        raise failures[0]
