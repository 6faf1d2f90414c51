import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamcodec import Codec, load_flowgraph
from streamcodec.runtime import BlockError
from streamcodec.storage.framing import Packer, Unpacker

CAPACITY = Packer(Codec().payload_bytes).capacity
DATA = np.random.default_rng(0).bytes(5 * CAPACITY + 100)


def encoded(data=DATA):
    Path("in").write_bytes(data)
    load_flowgraph("encode", input="in", output="in.f32").run()
    return np.fromfile("in.f32", "<f4").reshape(-1, Codec().frame_samples)


def decode(samples):
    Path("in.f32").write_bytes(bytes(samples))
    load_flowgraph("decode", input="in.f32", output="out").run()
    return Path("out").read_bytes()


@given(st.lists(st.binary(max_size=60)), st.integers(14, 40))
def test_framing_round_trip(pieces, payload_bytes):
    packer, unpacker = Packer(payload_bytes), Unpacker()
    payloads = [payload for piece in pieces for payload in packer.feed(piece)] + packer.finish()
    assert {len(payload) for payload in payloads} == {payload_bytes}
    assert b"".join(unpacker.read(payload)[1] for payload in payloads) == b"".join(pieces)
    assert unpacker.complete


@pytest.mark.parametrize("size", [0, 1, CAPACITY - 1, CAPACITY, CAPACITY + 1, 40 * CAPACITY])
def test_any_length_round_trips(size):
    data = (DATA * 9)[:size]
    assert decode(encoded(data)) == data
    assert sorted(os.listdir()) == ["in", "in.f32", "out"]


def test_pipes(cli):
    samples = cli("encode", "-", "-", "--profile", "Block-2", stdin=DATA).stdout
    assert cli("decode", "-", "-", "--profile", "block-2", stdin=samples).stdout == DATA
    assert "another profile" in cli("decode", "-", "out", stdin=samples, status=1).errors
    assert not os.listdir()


def test_a_failed_frame_is_named_and_nothing_passes_for_whole(cli):
    samples = encoded()
    samples[2] = 0
    samples.tofile("in.f32")
    Path("out").write_text("precious")
    Path("out.partial").write_text("also precious")
    errors = cli("decode", "in.f32", "out", status=1).errors
    assert f"missing bytes: {2 * CAPACITY} to {3 * CAPACITY - 1}" in errors
    assert "out.partial-2" in errors
    assert (Path("out").read_text(), Path("out.partial").read_text()) == (
        "precious",
        "also precious",
    )
    expected = DATA[: 2 * CAPACITY] + bytes(CAPACITY) + DATA[3 * CAPACITY :]
    assert Path("out.partial-2").read_bytes() == expected
    assert cli("decode", "in.f32", "-", status=1).stdout == DATA[: 2 * CAPACITY]


def test_cut_joined_and_spliced_inputs_fail():
    other, samples = encoded(DATA[::-1]), encoded()
    for damaged, message in [
        (samples[:3], f"cut short; missing bytes: {3 * CAPACITY} to the end"),
        (samples.tobytes()[:-1], f"{5 * CAPACITY} to the end"),
        (b"", "0 to the end"),
        (samples[1:], f"0 to {CAPACITY - 1}"),
        (np.vstack([samples, other]), "two files joined"),
        (np.vstack([samples[:2], other[2:]]), "another file"),
    ]:
        with pytest.raises(BlockError, match=message) as caught:
            decode(damaged)
        assert caught.value.exit_status == 1
        assert not Path("out").exists()


def test_bad_paths(cli):
    Path("in").write_text("data")
    os.link("in", "alias")
    assert "overwrite the input" in cli("encode", "in", "alias", status=2).errors
    assert "absent: No such file" in cli("encode", "absent", "in", status=2).errors
    assert "no/out: No such file" in cli("encode", "in", "no/out", status=2).errors
    assert Path("in").read_text() == "data"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_reported(cli):
    assert "No space left" in cli("encode", "-", "/dev/full", stdin=DATA, status=1).errors


@pytest.mark.parametrize(
    "command", [["encode", "-", "keep.f32"], ["send", "-", "--wav", "keep.wav"]]
)
def test_ctrl_c_never_replaces_a_good_file(command):
    Path(command[-1]).write_text("precious")
    with subprocess.Popen(
        [sys.executable, "-m", "streamcodec", *command], stdin=subprocess.PIPE
    ) as process:
        process.stdin.write(DATA * 30)  # more than a pipe holds, so it is running by now
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert Path(command[-1]).read_text() == "precious"
