"""Goodput of 20,000 random bytes over each mode's channel at ±100 ppm, beside the peers.

A peer's figure is its fastest setting that delivered the file in two runs of two.
"""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from streamcodec.phy.modes import modes

from . import channel
from .audio import channel_for, receive, send
from .channel import RATE
from .common import SEED, header, row

RUNS = 20
DATA = np.random.default_rng(SEED).bytes(20_000)
AMODEM = os.environ.get("AMODEM") or shutil.which("amodem")  # it needs numpy below 2.3


def _pipe(command, data, **variables):
    done = subprocess.run(command, input=data, capture_output=True, env=os.environ | variables)
    return done.stdout


def _amodem(kilobits):
    rate = {80: 32_000, 64: 32_000, 48: 32_000, 32: 32_000, 24: 16_000, 16: 16_000, 12: 16_000}
    rate, command = rate.get(kilobits, 8000), [AMODEM, "-q", "--audio-library", "-"]

    def run(action, data):
        return _pipe(
            [command[0], action, *command[1:], "-i", "-", "-o", "-"], data, BITRATE=str(kilobits)
        )

    def play():
        return channel.resample(np.frombuffer(run("send", DATA), "<i2") / 32768, rate, RATE)

    def listen(sound):
        return run("recv", (channel.resample(sound * 32768, RATE, rate)).astype("<i2").tobytes())

    return play, listen


def _minimodem(baud):
    def run(direction, data, sound=None):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "sound.wav")
            if sound is not None:
                soundfile.write(path, sound, RATE)
            output = _pipe(["minimodem", direction, "-q", "-f", path, str(baud)], data)
            return channel.read(path) if sound is None else output

    return lambda: run("--tx", DATA), lambda sound: run("--rx", b"", sound)


@cache
def _prepared(peer, setting):
    play, listen = peer(setting)
    return play(), listen


def peer_goodput(peer, settings, channels):
    for setting in settings:
        sound, listen = _prepared(peer, setting)
        if all(DATA in listen(path.apply(sound)) for path in channels):
            return 8 * len(DATA) / (len(channel.on_air(sound)) / RATE)
    return "none"


def transfers(data, mode, channels):
    """Goodput, files delivered, and the receiver's share of real time."""
    sound = send(data, mode)
    seconds = len(sound) / RATE
    copies, costs = zip(*(receive(path.apply(sound)) for path in channels), strict=True)
    delivered = f"{copies.count(data)}/{len(copies)}"
    return 8 * len(data) / seconds, delivered, np.median(costs) / seconds


def main(options):
    header("mode", "bit/s", "delivered", "share of real time", "amodem", "minimodem")
    for mode in filter(lambda name: name.startswith(options.only), modes()):
        channels = [channel_for(mode, run, options.rooms) for run in range(options.runs or RUNS)]
        amodem = minimodem = "-"
        if AMODEM:
            amodem = peer_goodput(_amodem, (80, 64, 48, 32, 24, 16, 12, 8, 4), channels[:2])
        if shutil.which("minimodem"):
            minimodem = peer_goodput(_minimodem, (12000, 4800, 2400), channels[:2])
        row(mode, *transfers(DATA, mode, channels), amodem, minimodem)
        if mode == "wire-50":
            large = np.random.default_rng(SEED).bytes(10**6)
            row(f"{mode}, 1 MB", *transfers(large, mode, channels[:4]), "", "")
