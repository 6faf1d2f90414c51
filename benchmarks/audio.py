"""What the modem's benchmarks share: an independent channel, and transfers through it."""

import logging
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import soundfile

from streamcodec import load_flowgraph
from streamcodec.modem.modes import find_mode
from streamcodec.runtime import BlockError

from .common import SEED, SHARED, shared_module

ROOMS = "living_room_near", "living_room_far", "club_room", "laptop_speaker", "simulated"
channel = shared_module("audio", "channel")


@cache
def _measured(name):
    return channel.read(SHARED / "audio" / "responses" / f"{name}.wav")


def conditions(mode, run):
    """The channel that defines a mode. Room modes take each room in turn."""
    settings = {"snr": find_mode(mode).snr_db, "ppm": 100 * (-1) ** run, "seed": SEED + run}
    if mode == "wire-50" and run % 4 > 1:
        settings["ir"] = _measured("usb_cable_loopback")
    elif mode.startswith("voice"):
        settings["band"] = 300, 3400
    elif mode.startswith("handheld"):
        settings |= {"ir": _measured("living_room_near"), "wobble": 2, "clip": 6}
    elif mode.startswith("room") and (room := ROOMS[run % 5]) != "simulated":
        settings["ir"] = _measured(room)
    elif mode.startswith("room"):  # a new room each time: RT60 1 s, and no direct sound
        decay = 10 ** (-3 * np.arange(60_000) / 48_000)
        settings["ir"] = np.random.default_rng(SEED + run).normal(size=len(decay)) * decay
    return settings


def send(data, mode, **params):
    with tempfile.TemporaryDirectory() as folder:
        file, sound = Path(folder, "file"), Path(folder, "sound.wav")
        file.write_bytes(data)
        speaker = {"type": "sound_file_sink", "path": sound}
        load_flowgraph("send", input=file, mode=mode, speaker=speaker, **params).run()
        return soundfile.read(sound)[0]


def receive(sound, rate=48_000):
    """The file or None, and the processor seconds that it took."""
    logging.getLogger("streamcodec").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        file, recording = Path(folder, "file"), Path(folder, "sound.wav")
        soundfile.write(recording, sound, rate)
        microphone = {"type": "sound_file_source", "path": recording}
        began = time.process_time()
        try:
            load_flowgraph("receive", output=file, microphone=microphone, patience=None).run(1)
        except BlockError as error:
            if error.exit_status != 1 or "Error:" in str(error):
                raise
        return file.read_bytes() if file.exists() else None, time.process_time() - began
