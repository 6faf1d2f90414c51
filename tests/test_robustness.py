"""Damaged files, and hostile surroundings."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamcodec import Flowgraph, InputError, StreamcodecError, blocks, load_flowgraph
from streamcodec.lab.result_file import ResultFile
from streamcodec.lab.rows import totals
from streamcodec.modem import header
from streamcodec.modem.modes import find_mode
from streamcodec.profiles import resolve
from streamcodec.runtime.files import shipped_flowgraphs
from streamcodec.storage.framing import Unpacker
from streamcodec.storage.sigmf_meta import read_meta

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


@given(st.lists(st.binary(min_size=19, max_size=19)))
def test_any_payloads_are_unpacked_or_refused(payloads):
    unpacker = Unpacker()
    for payload in payloads:
        with suppress(StreamcodecError):
            assert (
                len(
                    unpacker.read(
                        b"\1" + payload[:4] + bytes([payload[4] % 9, 0, 0, 0]) + payload[8:]
                    )[1]
                )
                <= 7
            )


@given(st.integers(0, 2), st.integers(0, 12), st.integers(0, 255), st.integers(0, 3))
def test_any_burst_header_is_bounded_or_foreign(version, mode, symbols, frames):
    waveform = find_mode("wire-0").waveform
    samples = header.header_codec(waveform).encode(
        [[version, mode, symbols, frames, 255, 255, 255, 255]]
    )[0]
    with suppress(header.ForeignHeaderError):
        found = header.decode_header(waveform, samples, np.zeros_like(samples))
        assert version == 1
        assert found.shape.seconds < 5
        assert found.frames * found.shape.code.payload_bytes < 2**17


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
