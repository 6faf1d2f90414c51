import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from streamcodec import Codec, Payloads, blocks, load_flowgraph
from streamcodec.link.framing import Packer, Unpacker
from streamcodec.runtime import BlockError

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


def packed(data, payload_bytes=16):
    packer = Packer(payload_bytes)
    return packer.feed(data) + packer.finish()


def unpacked(unpacker, payloads):
    return b"".join(piece for payload in payloads for _, piece in unpacker.add(payload))


@given(st.lists(st.binary(max_size=60)), st.integers(14, 40))
def test_framing_round_trip(pieces, payload_bytes):
    packer, unpacker = Packer(payload_bytes), Unpacker()
    payloads = [payload for piece in pieces for payload in packer.feed(piece)] + packer.finish()
    assert {len(payload) for payload in payloads} == {payload_bytes}
    assert unpacked(unpacker, payloads) == b"".join(pieces)
    assert unpacker.complete


@given(st.binary(max_size=40), st.data())
def test_any_order_with_any_copies_unpacks(data, choices):
    payloads, unpacker = packed(data), Unpacker()
    copies = choices.draw(st.lists(st.sampled_from(payloads)))
    assert unpacked(unpacker, choices.draw(st.permutations(payloads + copies))) == data
    assert unpacker.complete


@settings(max_examples=300)
@given(st.binary(max_size=20), st.binary(max_size=20), st.data())
def test_two_files_in_any_order_are_never_mixed(one, other, choices):
    assume(one != other)
    unpacker = Unpacker()
    given_out = unpacked(unpacker, choices.draw(st.permutations(packed(one) + packed(other))))
    assert given_out in (one, other)
    assert (unpacker.mixed, unpacker.complete, list(unpacker.skip_gap())) == (True, False, [])


@pytest.mark.parametrize(("own", "foreign"), [(3, 2), (3, 3), (2, 3), (3, 5), (5, 3)])
def test_frames_that_disagree_behind_a_gap_are_left_out(own, foreign):
    files = [packed(b"a" * (10 if own == 3 else 20)), packed(b"b" * (10 if foreign == 3 else 20))]
    unpacker = Unpacker()
    assert unpacked(unpacker, [files[0][0], files[0][own], files[1][foreign]]) == b"aaa"
    assert list(unpacker.skip_gap()) == []


@pytest.mark.parametrize(
    "order",
    [[0, 1, 1, 2, 3, 4, 5], [1, 0, 2, 3, 5, 4], [5, 4, 3, 2, 1, 0], [*range(6), *range(6)],
     [0, None, 2, 3, 4, 5, 1], [0, 1, None, 2, 3, 4, 5, None]],
)  # fmt: skip
def test_reordered_repeated_and_replaced_frames_decode(order, capfdbinary):
    samples = encoded()
    shuffled = np.array([0 * samples[0] if at is None else samples[at] for at in order])
    assert decode(shuffled) == DATA
    load_flowgraph("decode", input="in.f32", output="-").run()
    assert capfdbinary.readouterr().out == DATA


def test_a_pipe_reports_a_gap_at_once_and_names_all_that_it_missed():
    samples = encoded()
    command = [sys.executable, "-m", "streamcodec", "decode", "-", "-"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        process.stdin.write(samples[[0, 1, 3]].tobytes())
        process.stdin.flush()
        assert select.select([process.stderr], [], [], 200)[0]
        assert f"byte {2 * CAPACITY} is lost or late" in process.stderr.readline().decode()
        output, errors = process.communicate(samples[4:].tobytes(), 60)
    assert (process.returncode, output) == (1, DATA[: 2 * CAPACITY])
    assert f"missing bytes: {2 * CAPACITY} to the end (byte {len(DATA) - 1})" in errors.decode()


def test_only_a_pipe_gives_up_on_a_late_frame(monkeypatch, capfdbinary):
    monkeypatch.setattr("streamcodec.blocks.files.MOST_WAITING_BYTES", CAPACITY)
    data = DATA * 20
    assert decode(encoded(data)[::-1].copy()) == data
    with pytest.raises(BlockError, match="missing bytes: 0 to the end"):
        load_flowgraph("decode", input="in.f32", output="-").run()
    assert capfdbinary.readouterr().out == b""


def test_a_stopped_sink_keeps_the_frames_behind_a_gap():
    code = Codec().code
    values = np.array([list(payload) for payload in packed(DATA, code.payload_bytes)], np.uint8)
    with blocks.FileSink(path="out") as sink:
        sink.process(Payloads(code=code, numbers=np.arange(6), values=values, ok=np.arange(6) > 0))
    assert Path("out.partial").read_bytes() == bytes(CAPACITY) + DATA[CAPACITY:]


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
