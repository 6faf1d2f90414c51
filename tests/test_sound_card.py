"""Through real PortAudio, on a private PulseAudio server that plays into its own input."""

import ctypes.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pytest
from helpers import need

DATA = np.random.default_rng(0).bytes(30_000)


@pytest.fixture
def served():
    """The server, and the environment in which it is the default device."""
    need(
        shutil.which("pulseaudio") and ctypes.util.find_library("portaudio"),
        "PulseAudio and PortAudio",
    )
    # A socket's path must be short, so not pytest's folder.
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        Path(folder, "alsa").write_text(
            "".join(
                f'{kind}.default {{ type pulse; server "unix:{socket}" }}\n'
                for kind in ("pcm", "ctl")
            )
        )
        private = {
            "HOME": folder,
            "XDG_RUNTIME_DIR": folder,
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        }
        command = [
            *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm=yes"),
            # With rewinds, the start of each playback would not reach the monitor.
            *("-L", "module-null-sink sink_name=card norewinds=1 rate=48000 format=float32le"),
            *("-L", f"module-native-protocol-unix socket={socket} auth-anonymous=1"),
        ]
        with subprocess.Popen(command, env={"PATH": os.environ["PATH"], **private}) as server:
            try:
                deadline = time.monotonic() + 20
                while not socket.exists():
                    assert server.poll() is None
                    assert time.monotonic() < deadline
                    time.sleep(0.05)
                environment = os.environ | {
                    "ALSA_CONFIG_PATH": f"{folder}/alsa",
                    "PULSE_SERVER": f"unix:{socket}",
                    "PULSE_COOKIE": f"{folder}/cookie",
                    "PULSE_SOURCE": "card.monitor",
                }
                yield server, environment
            finally:
                server.terminate()


@pytest.fixture
def card(served):
    return served[1]


def start(card, *arguments):
    command = [sys.executable, "-m", "streamcodec", *arguments]
    return subprocess.Popen(command, env=card, stderr=subprocess.PIPE, text=True)


def test_loopback_in_one_process(card, cli):
    arguments = "--mode", "wire-30", "--seconds", "1", "--json", "--plot", "link.png"
    report = json.loads(cli("loopback", *arguments, env=card).stdout)
    assert report["frames"] > report["frame_errors"] == 0
    assert report["snr_db"] > 50
    assert 0 < report["delay_seconds"] < 2
    assert report["fastest_mode"] == "wire-50"
    assert Path("link.png").read_bytes()[1:4] == b"PNG"


def test_a_file_crosses_between_two_processes(card, cli):
    Path("in").write_bytes(DATA)
    with start(card, "receive", "out", "--timeout", "60") as receiver:
        try:
            # Its warning about the silent input shows that it is listening.
            assert any("all zeros" in line for line in receiver.stderr)
            cli(
                "send",
                "in",
                "--mode",
                "wire-20",
                "--repeat",
                "2",
                "--sample-rate",
                "44100",
                env=card,
            )
            assert receiver.wait(30) == 0
        finally:
            receiver.kill()
    assert Path("out").read_bytes() == DATA


def test_ctrl_c_stops_playback(card):
    Path("in").write_bytes(DATA)
    with start(card, "send", "in", "--mode", "room-0") as sender:
        time.sleep(4)
        sender.send_signal(signal.SIGINT)
        assert sender.wait(20) == 130
        assert "Traceback" not in sender.stderr.read()


@pytest.mark.parametrize("command", [("send", "in", "--mode", "room-0"), ("receive", "out")])
def test_a_card_that_goes_away_is_named(served, card, command):
    Path("in").write_bytes(DATA)
    streams = ["pactl", "list", "short", "sink-inputs" if "send" in command else "source-outputs"]
    with start(card, *command) as program:
        try:
            # PortAudio also opens the card for moments, to see what it takes.
            seen = 0
            while seen < 10:
                assert program.poll() is None
                seen = seen + 1 if subprocess.check_output(streams, env=card) else 0
                time.sleep(0.1)
            served[0].terminate()
            assert program.wait(30) == 1
        finally:
            program.kill()
        errors = program.stderr.read()
    print(errors)
    assert "Was it unplugged?" in errors
    assert "Traceback" not in errors


def test_device_problems_name_their_remedy(card, cli):
    assert b"default" in cli("devices", env=card).stdout
    assert (
        "streamcodec devices"
        in cli("receive", "out", "--device", "nope", status=2, env=card).errors
    )
    assert "Unmute" in cli("receive", "out", "--timeout", "0.5", status=1, env=card).errors


def test_without_portaudio_only_the_card_is_missed(cli):
    Path("sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    Path("in").write_bytes(b"data")
    assert "libportaudio2" in cli("send", "in", status=2).errors
    cli("send", "in", "--wav", "out.wav")
