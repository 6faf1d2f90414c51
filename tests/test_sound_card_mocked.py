"""What macOS and Windows do and Linux cannot show, through a stand-in for sounddevice."""

import ctypes
import sys
import threading
import time
from collections.abc import Iterator
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import pytest

from streamcodec import Flowgraph, Signal, blocks
from streamcodec.cli import listing
from streamcodec.io import devices
from streamcodec.runtime import Block, BlockError
from streamcodec.support.errors import InputError, StreamcodecError
from streamcodec.testing import run_block

SOUND = Signal(values=np.random.default_rng(0).uniform(0.1, 0.9, 60_001).astype(np.float32))
APIS = "MME", "Windows DirectSound", "Windows WASAPI", "Windows WDM-KS"
CARDS = [
    ("Speakers (Realtek High Definiti", 0, "output"),  # MME keeps 31 letters
    ("Speakers (USB Audio)", 0, "output"),
    ("Microphone (USB Audio)", 0, "input"),
    *(
        (name, api, direction)
        for api in (1, 2, 3)
        for name, direction in [
            ("Speakers (Realtek High Definition Audio)", "output"),
            ("Speakers (USB Audio)", "output"),
            ("Microphone (USB Audio)", "input"),
        ]
    ),
]


class PortAudioError(Exception):
    pass


class Stream:
    """Like WDM-KS it only calls back, and like Core Audio it drops what it holds unless stopped."""

    held_blocks = 20

    def __init__(self, library, callback, finished_callback, blocksize, channels, **_):
        self.library, self.callback, self.finished = library, callback, finished_callback
        self.shape, self.blocks, self.ended = (blocksize, channels), [], threading.Event()
        self.thread = threading.Thread(target=self.run)
        library.threads.add(threading.get_ident())

    def start(self):
        self.library.threads.add(threading.get_ident())
        if self.library.fault == "refuses":
            raise PortAudioError("Unanticipated host error")
        self.thread.start()

    def run(self):
        status = SimpleNamespace(output_underflow=0, input_overflow=0, input_underflow=0)
        while not self.ended.wait(0.001):
            if self.library.fault and len(self.blocks) == 15:
                return self.finished() if self.library.fault == "ends" else None
            self.blocks.append(np.ones(self.shape, np.float32))
            self.callback(self.blocks[-1], self.shape[0], None, status)

    def stop(self):
        self.halt(self.blocks)

    def close(self):
        self.halt(self.blocks[: -self.held_blocks])

    def halt(self, played):
        if self.thread.is_alive():
            self.ended.set()
            self.thread.join()
            self.library.played = np.vstack(played or [[0, 0]])
            self.finished()


@pytest.fixture
def library(monkeypatch):
    infos = [
        {"index": index, "name": name, "hostapi": api, "default_samplerate": 48_000.0}
        | {"max_input_channels": 0, "max_output_channels": 0}
        | {f"max_{direction}_channels": 2}
        for index, (name, api, direction) in enumerate(CARDS)
    ]
    defaults = {"input": 2, "output": 0}

    def query_devices(index=None, kind=None):
        return infos[defaults[kind] if index is None else index] if kind else infos

    library = SimpleNamespace(
        fault=None,
        query_devices=query_devices,
        threads=set(),
        PortAudioError=PortAudioError,
        default=SimpleNamespace(device=(2, 0)),
        query_hostapis=lambda: [{"name": name} for name in APIS],
    )
    library.check_input_settings = library.check_output_settings = lambda *_, **__: None
    library.InputStream = library.OutputStream = lambda **settings: Stream(library, **settings)
    monkeypatch.setitem(sys.modules, "sounddevice", library)
    return library


def test_playback_is_heard_to_its_last_sample(library):
    result = run_block(blocks.SoundCardSink(), SOUND, batch=7777)
    for channel in library.played.T:
        np.testing.assert_array_equal(channel[channel != 0], SOUND.values)
    assert result.seconds == len(SOUND) / 48_000


def test_a_gap_in_the_sound_is_an_underrun(library, caplog):
    class Hesitant(Block):
        waits: ClassVar[bool] = True

        def process(self) -> Iterator[Signal]:
            yield SOUND[:4096]
            while not speaker._dry or not speaker.result().seconds:
                time.sleep(0.01)
            yield SOUND[:4096]

    speaker = blocks.SoundCardSink()
    Flowgraph(Hesitant() >> speaker).run()
    assert speaker.result().underruns >= 1
    assert "underrun" in caplog.text


@pytest.mark.parametrize("fault", ["refuses", "ends", "stalls"])
@pytest.mark.parametrize("use", [(blocks.SoundCardSink, SOUND), (blocks.SoundCardSource,)])
def test_a_lost_card_is_named(library, monkeypatch, fault, use):
    monkeypatch.setattr("streamcodec.blocks.sound_card._STALL_SECONDS", 0.2)
    library.fault = fault
    with pytest.raises(BlockError, match=r"sound card.*unplugged") as failure:
        run_block(use[0](), *use[1:])
    assert isinstance(failure.value.__cause__, StreamcodecError)


def test_on_windows_each_thread_that_uses_a_stream_has_com(library, monkeypatch):
    ready = set()
    ole32 = SimpleNamespace(CoInitialize=lambda _: ready.add(threading.get_ident()))
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(ole32=ole32), raising=False)
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform="win32"))
    run_block(blocks.SoundCardSink(), SOUND[:99])
    run_block(blocks.SoundCardSource(seconds=0.1))
    assert len(library.threads) > 1
    assert library.threads <= ready


@pytest.mark.parametrize(
    ("name", "direction", "index"),
    [
        ("usb", "output", 1),
        ("USB", "input", 2),
        (" Speakers (USB Audio) ", "output", 1),
        ("realtek", "output", 0),
        ("Speakers (Realtek High Definition Audio)", "output", 3),
        ("usb wasapi", "output", 7),
        ("Microphone (USB Audio), Windows WDM-KS", "input", 11),
        ("10", "output", 10),
    ],
)
def test_a_name_finds_its_card_among_the_host_apis(library, name, direction, index):
    assert devices.negotiate(name, direction, None).device == index


def test_a_name_that_fits_two_cards_lists_them(library):
    with pytest.raises(InputError, match=r"0 \(Speakers \(Realtek.* or 1 \(Speakers \(USB"):
        devices.negotiate("speakers", "output", None)


def test_the_list_shows_each_host_api(library, capsys):
    listing.devices()
    rows = capsys.readouterr().out.splitlines()[-len(CARDS) :]
    assert all(APIS[api] in row for row, (_, api, _) in zip(rows, CARDS, strict=True))


def test_portaudio_may_fail_as_it_starts(tmp_path, monkeypatch):
    (tmp_path / "sounddevice.py").write_text("raise Exception('Error initializing PortAudio')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(InputError, match=r"PortAudio cannot start.*--wav"):
        listing.devices()
