"""The signals that ask a program to stop."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


def stop_signals() -> list[int]:
    """Ctrl-C, SIGTERM, and a terminal that closes, unless `nohup` says to carry on."""
    closing = getattr(signal, "SIGHUP", None) or getattr(signal, "SIGBREAK")  # noqa: B009
    ignored = signal.getsignal(closing) is signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if ignored else [closing])]


@contextmanager
def caught_signals(note: Callable[[int], Any], only_fatal: bool = False) -> Iterator[None]:
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in stop_signals():
                if only_fatal and signal.getsignal(number) is not signal.SIG_DFL:
                    continue
                before = signal.signal(number, lambda number, _: note(number))
                restore.callback(signal.signal, number, before)
        yield
