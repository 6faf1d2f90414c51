import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A frame through each of the decoder's schedules, and through the modem.
COMPILE_KERNELS = """
from streamcodec import load_flowgraph
for profile in "block-1", "packet-1", "fast-1.5":
    load_flowgraph("awgn", profile=profile, ebn0=8, frames=1).run()
load_flowgraph("audio").run()
"""


def pytest_configure(config):
    """Before workers start side by side, see that they will not get in each other's way."""
    if config.getoption("numprocesses", None):
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads spin
        # Workers would each compile the same kernels, and numba does not lock its cache.
        subprocess.run([sys.executable, "-c", COMPILE_KERNELS], capture_output=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "card" in getattr(item, "fixturenames", ()):
            item.add_marker("realtime")
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli():
    """Run the command line, and check its exit status and that it shows no traceback."""

    def run(*arguments, status=0, stdin=b"", **options):
        command = [sys.executable, "-m", "streamcodec", *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=200, **options)
        done.errors = done.stderr.decode()
        assert "Traceback" not in done.errors
        assert done.returncode == status, done.errors
        return done

    return run
