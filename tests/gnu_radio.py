"""Running scripts in a Python that has both GNU Radio and streamcodec."""

import os
import socket
import subprocess
from pathlib import Path

# .ci/run makes it.
PYTHON = Path(
    os.environ.get("GNURADIO_PYTHON", Path(__file__).parents[1] / ".venv-gnuradio/bin/python")
)
PRELUDE = """
import sys, time
import numpy as np
from gnuradio import analog, blocks, gr, zeromq
graph = gr.top_block()
"""


def start(script):
    return subprocess.Popen([PYTHON, "-c", PRELUDE + script], stdout=subprocess.PIPE, text=True)


def output(process):
    with process:
        try:
            text = process.communicate(timeout=90)[0]
        finally:
            process.kill()
    assert process.returncode == 0
    return text


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
