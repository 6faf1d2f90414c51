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

from streamcodec.modem.modes import modes

from .audio import channel, conditions, receive, send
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
        return channel.resample(np.frombuffer(run("send", DATA), "<i2") / 32768, rate, 48_000)

    def listen(sound):
        return run("recv", (channel.resample(sound / 2.0, 48_000, rate)).astype("<i2").tobytes())

    return play, listen


def _minimodem(baud):
    def run(direction, data, sound=None):
        import soundfile

        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "sound.wav")
            if sound is not None:
                soundfile.write(path, sound, 48_000)
            output = _pipe(["minimodem", direction, "-q", "-f", path, str(baud)], data)
            return channel.read(path) if sound is None else output

    return lambda: run("--tx", DATA), lambda sound: run("--rx", b"", sound)


@cache
def _prepared(peer, setting):
    play, listen = peer(setting)
    sound = play()
    return sound[np.flatnonzero(channel.active(sound))[0] :], listen


def peer_goodput(peer, settings, mode):
    for setting in settings:
        sound, listen = _prepared(peer, setting)
        if all(DATA in listen(channel.apply(sound, **conditions(mode, run))) for run in (0, 1)):
            return 8 * len(DATA) / (channel.active(sound).sum() / 48_000)
    return "none"


def main(only):
    if not channel:
        return print("The independent channel is missing: set STREAMCODEC_SHARED.")
    header("mode", "bit/s", "delivered", "share of real time", "amodem", "minimodem")
    for mode in filter(lambda name: name.startswith(only), modes()):
        sound = send(DATA, mode)
        seconds = len(sound) / 48_000
        results = [receive(channel.apply(sound, **conditions(mode, run))) for run in range(RUNS)]
        delivered = f"{sum(data == DATA for data, _ in results)}/{RUNS}"
        load = float(np.median([cost for _, cost in results])) / seconds
        amodem = peer_goodput(_amodem, (80, 64, 48, 32, 24, 16, 12, 8, 4), mode) if AMODEM else "-"
        mini = (
            peer_goodput(_minimodem, (12000, 4800, 2400), mode)
            if shutil.which("minimodem")
            else "-"
        )
        row(mode, 8 * len(DATA) / seconds, delivered, load, amodem, mini)
    if "wire-50".startswith(only):
        large = np.random.default_rng(SEED).bytes(10**6)
        sound = send(large, "wire-50")
        arrived = sum(
            receive(channel.apply(sound, **conditions("wire-50", n)))[0] == large for n in range(4)
        )
        row("wire-50, 1 MB", 8e6 / (len(sound) / 48_000), f"{arrived}/4", "", "", "")
