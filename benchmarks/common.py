"""What the benchmarks share."""

import subprocess
import sys
import time

SEED = 8_061_945  # no code was tuned on it

# The gap in dB at which each profile is required to hold, and the frames that it takes to show it.
REQUIRED = {
    "block-0.25": (3.8, 1000),
    "block-0.5": (3.3, 1000),
    "block-1": (2.4, 1000),
    "block-1.5": (2.7, 1000),
    "block-2": (2.9, 1000),
    "block-3": (4.0, 1000),
    "block-4": (5.5, 1000),
    "block-6": (9.0, 1000),
    "block-8": (14.0, 1000),
    "quick-1": (3.0, 1000),
    "packet-0.5": (1.5, 2000),
    "packet-0.8": (1.2, 2000),
    "packet-1": (1.35, 2000),
    "packet-1.5": (2.1, 2000),
    "fast-1.5": (2.2, 500),
    "swift-1.5": (1.54, 500),
    "stream-1.5": (1.2, 500),
    "stream-2": (1.5, 500),
    "stream-3": (2.3, 500),
    "deep-1": (1.0, 300),
    "deep-1.5": (0.77, 300),
    "deep-2": (0.85, 300),
    "deep-3": (1.5, 300),
}


def header(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    texts = [f"{c:.3g}" if isinstance(c, float) and not c >= 999 else c for c in cells]
    texts = ["-" if text == "nan" else text for text in texts]
    print("| " + " | ".join(f"{t:,.0f}" if isinstance(t, float) else str(t) for t in texts) + " |")
    sys.stdout.flush()


def best_seconds(*jobs, repeats=3):
    """Each job's shortest time. They take turns, so that a busy moment hits them alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for index, job in enumerate(jobs):
            began = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - began)
    return best


def gnu_radio_seconds(connections, repeats=3):
    """The shortest run of a graph under the system's Python, or nan if that has no GNU Radio."""
    script = f"""
import time
from gnuradio import analog, blocks, filter, gr
graph = gr.top_block()
{connections}
began = time.perf_counter()
graph.run()
print(time.perf_counter() - began)
"""
    command = ["/usr/bin/python3", "-c", script]
    runs = (subprocess.run(command, capture_output=True, text=True) for _ in range(repeats))
    return min(float("nan" if done.returncode else done.stdout) for done in runs)
