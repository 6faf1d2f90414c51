"""Wall time and peak memory of whole commands."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .common import header, row

# A child's peak memory starts from its parent's, so a small process does the starting.
LAUNCH = """
import os, subprocess, sys
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], **quiet).pid, 0)
print(usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def measure(command, folder=None, **variables):
    """Seconds and peak MB."""
    began = time.perf_counter()
    arguments = [
        sys.executable,
        "-c",
        LAUNCH,
        sys.executable,
        "-m",
        "streamcodec",
        *command.split(),
    ]
    peak = subprocess.check_output(arguments, cwd=folder, env=os.environ | variables)
    return time.perf_counter() - began, float(peak)


def main(only):
    header("command", "seconds", "peak MB")
    with tempfile.TemporaryDirectory() as folder:
        one_frame = "run awgn --set frames=1"
        row(f"`{one_frame}`, first compile", *measure(one_frame, NUMBA_CACHE_DIR=folder))
        Path(folder, "1kB").write_bytes(os.urandom(1000))
        Path(folder, "20MB").write_bytes(os.urandom(20_000_000))
        for command, repeats in [
            ("--help", 5),
            (one_frame, 5),
            ("run awgn --set frames=1000", 1),
            ("run awgn --set frames=100000", 1),
            ("run awgn --set frames=1000 --set ebn0=0", 1),
            ("run awgn --set frames=1 --set profile=deep-1.5 --set ebn0=4.6", 1),
            ("encode 1kB small.f32", 3),
            ("decode small.f32 out", 3),
            ("encode 20MB large.f32", 1),
            ("decode large.f32 out", 1),
            ("send 1kB --wav small.wav", 1),
            ("receive out --wav small.wav", 1),
            ("send 20MB --mode wire-50 --wav large.wav", 1),
            ("receive out --wav large.wav", 1),
        ]:
            row(f"`{command}`", *min(measure(command, folder) for _ in range(repeats)))
