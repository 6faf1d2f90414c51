"""Where a sweep's frames run: on this machine's cores, or on a Dask cluster."""

import logging
import math
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any

from ..support.cores import thread_count
from ..support.errors import InputError, StreamcodecError
from ..support.extras import require
from ..support.workers import Workers
from .portable import portable
from .problem import Outcome, Problem

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.5


class Threads:
    def __init__(self, count: int) -> None:
        self._workers = Workers(count, threading.Event())

    def submit(self, problem: Problem, *span: int) -> Any:
        return self._workers.submit(partial(problem.run, *span))

    def result(self, job: Any) -> Outcome:
        outcome: Outcome = job.result()
        return outcome

    def cancel(self, jobs: Iterable[Any]) -> None:
        for job in jobs:
            job.cancel()

    def depth(self) -> int:
        """Jobs to keep under way."""
        return 2 * self._workers.count - 1

    def close(self) -> None:
        self._workers.close()


class Cluster:
    def __init__(self, address: str, patience: float | None) -> None:
        """`patience` is how many seconds to wait while the cluster has no workers."""
        self._address, self._patience = address, patience or math.inf
        self._dask = require("distributed")
        # Dask logs a traceback for each lost connection, which we report as one error.
        logger = logging.getLogger("distributed")
        with ExitStack() as cleanup:
            for each in logger, logger.getChild("client"):
                cleanup.callback(each.setLevel, each.level)
                each.setLevel(logging.CRITICAL + 1)
            try:
                self._client = self._dask.Client(
                    address, timeout=_CONNECT_SECONDS, set_as_default=False
                )
            except (OSError, ValueError) as error:
                raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
            self._cleanup = cleanup.pop_all()

    def submit(self, problem: Problem, *span: int) -> Any:
        job = portable(problem).run
        with self._connected():
            return self._client.submit(job, *span, pure=False)

    def result(self, job: Any) -> Outcome:
        staffed, told = time.monotonic(), False
        with self._connected():
            while not self._done(job):
                if self._threads():
                    staffed = time.monotonic()
                elif time.monotonic() - staffed > self._patience:
                    raise StreamcodecError(
                        f"{self._address} had no Dask workers for {self._patience:g} s"
                    )
                elif not told:
                    told = True
                    logging.getLogger("streamcodec").warning(
                        "The Dask scheduler at %s has no workers. Waiting for one.", self._address
                    )
            outcome: Outcome = job.result()
        return outcome

    def cancel(self, jobs: Iterable[Any]) -> None:
        for job in jobs:
            job.release()

    def depth(self) -> int:
        with self._connected():
            return 3 * max(1, self._threads())

    def close(self) -> None:
        with self._cleanup, suppress(OSError, CancelledError):
            self._client.close(timeout=_CONNECT_SECONDS)

    def _done(self, job: Any) -> bool:
        with suppress(TimeoutError):
            job.exception(timeout=_POLL_SECONDS)
        return bool(job.done())

    def _threads(self) -> int:
        return sum(
            self._client.sync(
                self._client.scheduler.ncores, callback_timeout=_CONNECT_SECONDS
            ).values()
        )

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except StreamcodecError:
            raise
        except self._dask.KilledWorker:
            raise StreamcodecError("every Dask worker that took one of the jobs died") from None
        except Exception as error:
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                raise StreamcodecError(f"lost the Dask scheduler at {self._address}") from error
            raise StreamcodecError(f"a Dask worker could not run a job: {error!r}") from error


def open_pool(
    workers: int | None, scheduler: str | None, patience: float | None
) -> closing[Threads | Cluster]:
    if scheduler is None:
        return closing(Threads(thread_count(workers)))
    if workers is not None:
        raise InputError(
            "a cluster brings its own workers: give --workers or --scheduler, not both"
        )
    return closing(Cluster(scheduler, patience))
