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
