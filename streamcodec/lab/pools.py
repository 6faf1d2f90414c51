"""Where a sweep's frames run: on this machine's cores, or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from ..cores import thread_count
from ..errors import InputError
from ..extras import require
from ..runtime.workers import Workers
from .portable import portable
from .problem import Problem

_CONNECT_SECONDS = 10


class Pool(NamedTuple):
    submit: Callable[[Problem, int, int, int], Any]  # gives a future of Problem.run
    depth: Callable[[], int]  # jobs to keep under way


@contextmanager
def open_pool(workers: int | None, scheduler: str | None) -> Iterator[Pool]:
    if scheduler is None:
        threads = Workers(thread_count(workers), threading.Event())
        try:
            yield Pool(
                lambda problem, *span: threads.submit(partial(problem.run, *span)),
                lambda: 2 * threads.count - 1,
            )
        finally:
            threads.close()
        return
    if workers is not None:
        raise InputError(
            "a cluster brings its own workers: give --workers or --scheduler, not both"
        )
    try:
        client = require("distributed").Client(
            scheduler, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        yield Pool(
            lambda problem, *span: client.submit(portable(problem).run, *span, pure=False),
            lambda: 3 * max(1, sum(client.nthreads().values())),
        )
