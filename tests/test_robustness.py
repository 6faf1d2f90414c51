"""Damaged files, and hostile surroundings."""

import os
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamcodec import Flowgraph, InputError, StreamcodecError, blocks, load_flowgraph
from streamcodec.codes.profiles import resolve
from streamcodec.io.sigmf_meta import read_meta
from streamcodec.lab.result_file import ResultFile
from streamcodec.link.framing import Packer, Unpacker
from streamcodec.phy import header
from streamcodec.phy.modes import burst_shape, modes
from streamcodec.runtime.files import shipped_flowgraphs
from streamcodec.theory.rows import totals
from streamcodec.views.canvas import check_picture_path

GOLDEN = Path(__file__).parent / "golden"
READERS = {
    "yaml": (shipped_flowgraphs()["thesis"], load_flowgraph),
    "toml": (GOLDEN / "v1.toml", resolve),
    "csv": (
        GOLDEN / "v1.csv",
        lambda path: [row.tally.bit_error_interval for row in totals(ResultFile(path).rows)],
    ),
    "sigmf-meta": (GOLDEN / "v1.sigmf-meta", read_meta),
}
SCRAPS = [
    *(bytes([c]) for c in b"\0\xff\n\"',;:-[]{}$&*!?|.0 "),
    b"9" * 40,
    b"1e999",
    b"nan",
    b"null",
    b">>",
    b"",
]


@pytest.mark.parametrize("ending", READERS)
@settings(max_examples=200)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), st.sampled_from(SCRAPS)), max_size=3))
def test_a_damaged_file_is_read_or_refused_by_name(ending, edits):
    (original, read), path = READERS[ending], Path(f"a.{ending}")
    content = original.read_bytes()
    for share, removed, scrap in edits:
        at = int(share * len(content))
        content = content[:at] + scrap + content[at + removed :]
    path.write_bytes(content)
    message = path.name
    try:
        read(path)
    except InputError as error:
        message = str(error)
    assert message.startswith(path.name)


@settings(max_examples=200)
@given(
    st.integers(0, 2),
    st.integers(0, 2**32 - 1),
    st.integers(0, 9),
    st.binary(min_size=11, max_size=11),
)
def test_any_payload_is_unpacked_or_refused(version, number, used, rest):
    unpacker, payload = (
        Unpacker(),
        struct.pack("<BII", version, number + (number == 0), used) + rest,
    )
    if version != 1 or used > 7:
        with pytest.raises(InputError, match="no part of a file"):
            unpacker.add(payload)
        return
    assert list(unpacker.add(payload)) == []
    assert list(unpacker.skip_gap()) == [(7 * max(number, 1), rest[4:][:used])]
    assert not unpacker.complete


@settings(max_examples=200)
@given(st.binary(min_size=1, max_size=30), st.data())
def test_a_file_with_any_byte_changed_is_never_complete(content, choices):
    packer, unpacker = Packer(20), Unpacker()
    payloads = [bytearray(payload) for payload in packer.feed(content) + packer.finish()]
    frame, at = divmod(choices.draw(st.integers(0, len(content) - 1)), 7)
    payloads[frame][13 + at] ^= choices.draw(st.integers(1, 255))
    pieces = [piece for payload in payloads for _, piece in unpacker.add(bytes(payload))]
    assert b"".join(pieces) == content[: 7 * frame]
    assert not unpacker.complete


def decoded_header(waveform, *fields):
    samples = header.header_codec(waveform).encode([[*fields, 255, 255, 255, 255]])[0]
    return header.decode_header(waveform, samples, np.zeros_like(samples))


@pytest.mark.parametrize("mode", modes().values(), ids=modes())
@settings(max_examples=10)
@given(st.data())
def test_any_burst_header_is_bounded_or_foreign(mode, choices):
    waveform, any_byte = mode.waveform, st.integers(0, 255)
    sizes = range(waveform.fewest_symbols, waveform.most_symbols + 1)
    symbols = choices.draw(st.sampled_from(sizes))
    most = burst_shape(mode, symbols).frames
    frames = choices.draw(st.integers(1, most))
    found = decoded_header(waveform, 1, mode.number, symbols, frames)
    assert (found.shape, found.frames) == (burst_shape(mode, symbols), frames)
    assert found.shape.seconds < (5.2 if waveform.name == "room" else 5)
    assert found.frames * found.shape.code.payload_bytes < 2**17
    numbers = {other.number for other in modes().values() if other.waveform == waveform}
    for field, allowed in enumerate([{1}, numbers, sizes, range(1, most + 1)]):
        fields = [1, mode.number, symbols, frames]
        fields[field] = choices.draw(any_byte.filter(lambda value, ok=allowed: value not in ok))
        with pytest.raises(header.ForeignHeaderError):
            decoded_header(waveform, *fields)


def test_a_library_that_is_too_old_is_named_with_a_command_that_spares_numpy(monkeypatch):
    monkeypatch.setattr("matplotlib.__version_info__", (3, 6, 3))
    monkeypatch.setattr("numpy.__version__", "1.24.2")
    with pytest.raises(InputError, match=r'pip install "matplotlib>=3\.7" "numpy<2"'):
        check_picture_path(Path("a.png"))


def test_a_closed_pipe_ends_the_command_without_a_traceback():
    command = [sys.executable, "-m", "streamcodec", "encode", "/dev/zero", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.wait(60) == 1
        assert process.stderr.read().endswith(b"standard output: Broken pipe\n")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
def test_sizes_past_the_limits_are_refused_within_a_gigabyte(cli):
    import resource

    options = {
        "status": 2,
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
        "env": os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    }
    dense = "profile={sections: 4096, section_size: 4096, rate: 1, snr: 9, dictionary: gaussian}"
    assert "GiB" in cli("run", "awgn", "--set", dense, **options).errors
    assert "at most" in cli("run", "/dev/zero", **options).errors
    assert "at most" in cli("plot", "/dev/zero", "--out", "a.png", **options).errors
    with open("huge", "wb") as file:
        file.truncate(2**33)
    assert "at most 4 GiB" in cli("send", "huge", "--wav", "a.wav", **options).errors


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("encode in a.f32", "a.f32"),
        ("encode in a.sigmf-meta", "a.sigmf-meta"),
        (f"decode {GOLDEN}/v1.sigmf-meta out", "out"),
        ("send in --wav a.flac", "a.flac"),
        (f"plot {GOLDEN}/v1.csv --out a.png", "a.png"),
    ],
)
def test_a_full_disk_leaves_the_old_output_whole(cli, command, output):
    import resource

    Path("in").write_bytes(bytes(3000))
    Path(output).write_text("old")
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))}
    done = cli(*command.split(), status=2 if "plot" in command else 1, **full)
    assert Path(output).stem in done.errors.splitlines()[-1]
    assert Path(output).read_text() == "old"
    assert not list(Path().glob("*.tmp"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_is_reported():
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "streamcodec", "profiles"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (2, b"streamcodec: No space left on device\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_an_import_that_swallows_it_stops_the_command(number):
    Path("slow.py").write_text(
        "import time\nprint(flush=True)\n"
        "while True:\n try: time.sleep(9)\n except BaseException: pass"
    )
    command = [sys.executable, "-m", "streamcodec", "run", "slow.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (128 + number, b"")


@pytest.mark.parametrize(("output", "victim"), [("./in", "the input"), ("a", "another output")])
def test_no_flowgraph_writes_over_a_file_that_it_uses(output, victim):
    Path("in").write_bytes(bytes(8))
    source = blocks.RawSource(path="in")
    graph = Flowgraph(source >> blocks.RawSink(path="a"), source >> blocks.RawSink(path=output))
    with pytest.raises(StreamcodecError, match=f"would overwrite {victim}"):
        graph.run()
    assert [(path.name, path.read_bytes()) for path in Path().iterdir()] == [("in", bytes(8))]
