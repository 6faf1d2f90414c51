"""How many threads to use."""

import os

from .errors import InputError

MOST_THREADS = 1024


def thread_count(wanted: int | None) -> int:
    """`wanted`, or the number of cores that this process may run on."""
    if wanted is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    if not isinstance(wanted, int) or not 1 <= wanted <= MOST_THREADS:
        raise InputError(f"threads must be a whole number from 1 to {MOST_THREADS}, not {wanted!r}")
    return wanted
