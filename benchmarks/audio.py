"""What the modem's benchmarks share: each mode's channel, and transfers through it."""

import logging
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

from streamcodec import load_flowgraph
from streamcodec.phy.modes import find_mode
from streamcodec.runtime import BlockError

from .channel import RATE, Channel, read, simulated_room
from .common import SEED

# RT60 in seconds, and the direct sound over the echoes in dB.
NEAR = 0.4, 9
ROOMS = NEAR, (0.6, -9), (1.0, 0), (0.15, 20), (1.0, -np.inf)


def channel_for(mode, run, rooms=None):
    """The channel that defines a mode. Room modes take ROOMS in turn, or the folder's files."""
    seed = SEED + run
    cable = Channel(seed, snr_db=find_mode(mode).snr_db, ppm=100 * (-1) ** run)
    if mode.startswith("voice"):
        return replace(cable, band_hz=(300, 3400))
    if mode.startswith("handheld"):
        return replace(cable, response=simulated_room(*NEAR, seed), sway_metres=0.02, clip_db=6)
    if mode.startswith("room") and rooms:
        files = sorted(rooms.glob("*.wav"))
        return replace(cable, response=read(files[run % len(files)]))
    if mode.startswith("room"):
        return replace(cable, response=simulated_room(*ROOMS[run % len(ROOMS)], seed))
    return cable


def send(data, mode, **params):
    with tempfile.TemporaryDirectory() as folder:
        file, sound = Path(folder, "file"), Path(folder, "sound.wav")
        file.write_bytes(data)
        speaker = {"type": "sound_file_sink", "path": sound}
        load_flowgraph("send", input=file, mode=mode, speaker=speaker, **params).run()
        return soundfile.read(sound)[0]


def receive(sound, rate=RATE):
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
