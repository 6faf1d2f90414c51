"""The command line's entry: signals, errors and the exit status."""

import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any, NoReturn

from ..support.errors import InputError, StreamcodecError, describe_os_error
from ..support.signals import stop_signals

_UNWIND_SECONDS = 0.8


class _Stop:
    """A signal to stop at any moment but a flowgraph's run, which drains before it stops."""

    status = 0

    def __call__(self, number: int, _: Any) -> NoReturn:
        self.status = 128 + number
        # A library that is loading or compiling may swallow the exception, or complain of it.
        sys.unraisablehook = lambda _: None
        threading.Timer(_UNWIND_SECONDS, os._exit, [self.status]).start()
        sys.exit(self.status)


def main() -> NoReturn:
    stop = _Stop()
    for number in stop_signals():
        signal.signal(number, stop)
    try:
        status, complaint = _run()
    except BaseException:
        if not stop.status:
            raise
        status, complaint = stop.status, ""
    if complaint and not stop.status:
        with suppress(OSError):
            print(f"streamcodec: {complaint}", file=sys.stderr, flush=True)
    if status := stop.status or status:
        # After a stop or a failure, a thread may still be in a kernel that shutdown would unload.
        os._exit(status)
    for number in stop_signals():
        signal.signal(number, signal.SIG_DFL)
    sys.exit()


def _run() -> tuple[int, str]:
    from .app import app

    if sys.stdout is None:
        return InputError.exit_status, "standard output is closed"
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except SystemExit as done:
        return int(done.code or 0), ""
    except StreamcodecError as error:
        return error.exit_status, str(error)
    except OSError as error:
        return InputError.exit_status, describe_os_error(error)
    except MemoryError:
        return StreamcodecError.exit_status, "out of memory"
    return 0, ""
