"""What the modem's tests share."""

from pathlib import Path

import numpy as np
import soundfile

from streamcodec import Signal, blocks, load_flowgraph
from streamcodec.testing import run_block

DATA = np.random.default_rng(0).bytes(20_000)
RATE = 48_000
MEDIA = {
    "wire": {},
    "voice": {"band": (300, 3400)},
    "room": {"rt60": 0.8, "direct_db": -5},
    "handheld": {"rt60": 0.4, "direct_db": 9, "clip_db": 6},
}


def send(mode, data=DATA, **params):
    Path("in").write_bytes(data)
    speaker = {"type": "sound_file_sink", "path": "sent.wav"}
    load_flowgraph("send", input="in", mode=mode, speaker=speaker, **params).run()
    return soundfile.read("sent.wav", dtype="float32")[0]


def through(sound, **channel):
    return run_block(blocks.AudioChannel(**channel), Signal(values=sound)).values


def receive(sound=None, rate=RATE, path="heard.wav", subtype="FLOAT"):
    if sound is not None:
        soundfile.write(path, sound, rate, subtype)
    microphone = {"type": "sound_file_source", "path": path, "all_channels": True}
    load_flowgraph("receive", output="out", microphone=microphone, patience=None).run()
    return Path("out").read_bytes()
