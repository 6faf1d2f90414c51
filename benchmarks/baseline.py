"""Today's code beside release 0.1.0, taking turns. A ratio above 1 is slower or larger today.

A ratio is the median over pairs of runs, with its 95% interval. "Worse" marks one above 1.05.
"""

import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from scipy import stats

from . import audio, jobs, release
from .channel import RATE
from .command_line import measure
from .common import SEED, header, row

ALLOWED_RATIO = 1.05
PAIRS = 18
# Where a process's memory happens to lie is worth a few per cent, so fresh ones take over.
PAIRS_PER_PROCESS = 6
SOUND_BYTES = {"wire-50": 40_000, "room-10": 8000}


def job(function, **arguments):
    return json.dumps([function.__name__, arguments])


def decoding(profile, gap, frames, **options):
    return job(jobs.decode, profile=profile, gap=gap, frames=frames, seed=SEED, **options)


# Each takes about a quarter of a second. The gaps are the profiles' design gaps.
JOBS = {
    "decode block-1": decoding("block-1", 2.0, 300),
    "decode block-1, blind": decoding("block-1", 2.0, 300, told=False),
    "decode block-4": decoding("block-4", 4.2, 40),
    "decode quick-1": decoding("quick-1", 3.0, 400),
    "decode packet-1": decoding("packet-1", 1.3, 50),
    "decode fast-1.5": decoding("fast-1.5", 2.1, 8),
    "decode stream-1.5": decoding("stream-1.5", 0.9, 1),
    "encode block-1": job(jobs.encode, profile="block-1", frames=3000, seed=SEED),
    "encode stream-1.5": job(jobs.encode, profile="stream-1.5", frames=30, seed=SEED),
    "seven blocks, one thread": job(jobs.seven_blocks, frames=500, threads=1, seed=SEED),
    "seven blocks, two threads": job(jobs.seven_blocks, frames=1000, threads=2, seed=SEED),
    "eight gains": job(jobs.eight_gains, samples=10**8),
    "sweep, two workers": job(jobs.sweep, frames=1000, workers=2, seed=SEED),
    "send room-10": job(jobs.send, file="100kB", mode="room-10"),
    **{
        f"receive {mode}": job(jobs.receive, recording=f"{mode}.wav", file=mode)
        for mode in SOUND_BYTES
    },
}
COMMANDS = [
    "--help",
    "run awgn --set frames=1",
    "encode 100kB 100kB.f32",
    "decode 100kB.f32 out",
    "send wire-50 --mode wire-50 --wav out.wav",
    "receive out --wav wire-50.wav",
    "ber block-1 --ebn0 4 --max-frames 1",
]


def write_inputs(folder):
    rng = np.random.default_rng(SEED)
    Path(folder, "100kB").write_bytes(rng.bytes(100_000))
    measure("encode 100kB 100kB.f32", folder)
    for mode, size in SOUND_BYTES.items():
        Path(folder, mode).write_bytes(data := rng.bytes(size))
        heard = audio.channel_for(mode, run=0).apply(audio.send(data, mode))
        soundfile.write(Path(folder, f"{mode}.wav"), heard, RATE)


def start_worker(python, folder):
    pipe = subprocess.PIPE
    command = [python, "-P", jobs.__file__]
    return subprocess.Popen(command, cwd=folder, stdin=pipe, stdout=pipe, text=True)


def seconds_of(request, worker):
    print(request, file=worker.stdin, flush=True)
    return float(worker.stdout.readline() or sys.exit(f"{worker.args[0]} failed at {request}"))


def in_turns(run, sides, pairs):
    """Pairs of results. Each side goes first in every other pair, so that drift cancels."""
    orders = [(-1) ** pair for pair in range(pairs)]
    return [[run(side) for side in sides[::order]][::order] for order in orders]


def compared(pairs):
    """Table cells: the medians of the release and of today, then their ratio."""
    ratios = sorted(today / released for released, today in pairs)
    # The sign test's interval, which a few disturbed runs do not move.
    outside = max(0, int(stats.binom.ppf(0.025, len(ratios), 0.5)) - 1)
    ratio = np.median(ratios)
    text = f"{ratio:.3f} ({ratios[outside]:.2f} to {ratios[-1 - outside]:.2f})"
    return *np.median(pairs, axis=0), f"{text}, worse" if ratio > ALLOWED_RATIO else text


def time_jobs(names, pythons, folder, pairs):
    times = defaultdict(list)
    for done in range(0, pairs, PAIRS_PER_PROCESS):
        with ExitStack() as stack:
            workers = [stack.enter_context(start_worker(python, folder)) for python in pythons]
            for name in names:
                run = partial(seconds_of, JOBS[name])
                times[name] += in_turns(run, workers, min(PAIRS_PER_PROCESS, pairs - done))
    header("job", "release, s", "today, s", "ratio")
    for name in names:
        row(name, *compared(times[name]))


def time_commands(commands, pythons, folder, pairs):
    header("command", "release, s", "today, s", "ratio", "release, MB", "today, MB", "ratio")
    for command in commands:
        run = partial(measure, command, folder)
        # The first pair may compile.
        seconds, memory = np.moveaxis(in_turns(run, pythons, 1 + pairs)[1:], 2, 0)
        row(f"`{command}`", *compared(seconds), *compared(memory))


def main(options):
    pythons, pairs = [release.python(), sys.executable], options.runs or PAIRS
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(folder)
        if names := [name for name in JOBS if name.startswith(options.only)]:
            time_jobs(names, pythons, folder, pairs)
            print()
        if commands := [command for command in COMMANDS if command.startswith(options.only)]:
            time_commands(commands, pythons, folder, max(1, pairs // 2 - 1))  # these take longer
