"""A real Dask scheduler and workers on loopback, as separate processes."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def dask_cluster(workers):
    """Yields the scheduler's address, and the processes: the workers, and then the scheduler."""
    from distributed import Client

    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        info = Path(folder, "scheduler.json")

        def start(role, *arguments):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments]
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen([*command, *local], cwd=folder, stderr=subprocess.DEVNULL)
            cleanup.callback(process.wait)
            cleanup.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", info)
        while not info.exists() or not info.read_text().rstrip().endswith("}"):
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads(info.read_text())["address"]
        started = [
            start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(workers)
        ]
        if workers:
            with Client(address) as client:
                client.wait_for_workers(workers, timeout=60)
        yield address, [*started, scheduler]
