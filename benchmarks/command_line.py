"""Wall time and peak memory of whole commands."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .common import header, row

# A child's peak memory starts from its parent's, so a small process does the starting.
LAUNCH = """
import os, subprocess, sys, time
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], **quiet).pid, 0)
megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(time.perf_counter() - began, usage.ru_maxrss / megabyte, os.waitstatus_to_exitcode(status))
"""


def measure(command, folder=None, python=sys.executable, statuses=(0,), **variables):
    """Seconds and peak MB."""
    arguments = [sys.executable, "-c", LAUNCH, python, "-m", "streamcodec", *command.split()]
    variables["PYTHONDONTWRITEBYTECODE"] = ""  # or a checkout is compiled anew at every start
    output = subprocess.check_output(arguments, cwd=folder, env=os.environ | variables)
    seconds, peak, status = map(float, output.split())
    assert status in statuses, command
    return seconds, peak


def main(options):
    header("command", "seconds", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        one_frame = "run awgn --set frames=1"
        row(f"`{one_frame}`, first compile", *measure(one_frame, NUMBA_CACHE_DIR=folder))
        for name, size in ("1kB", 10**3), ("1MB", 10**6), ("10MB", 10**7):
            Path(folder, name).write_bytes(os.urandom(size))
        for command, repeats in [
            ("--help", 5),
            (one_frame, 5),
            ("run awgn --set frames=1000", 1),
            ("run awgn --set frames=100000", 1),
            ("run awgn --set frames=1 --set profile=deep-3 --set ebn0=6.6", 1),
            ("encode 1kB small.f32", 3),
            ("encode 1MB usual.f32", 1),
            ("encode 10MB large.f32", 1),
            ("send 1kB --wav small.wav", 1),
            ("receive out --wav small.wav", 1),
            ("send 1MB --mode wire-50 --wav usual.wav", 1),
            ("receive out --wav usual.wav", 1),
            ("send 10MB --mode wire-50 --wav large.wav", 1),
            ("receive out --wav large.wav", 1),
        ]:
            row(f"`{command}`", *min(measure(command, folder) for _ in range(repeats)))
