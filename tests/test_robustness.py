"""Damaged files, and hostile surroundings."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamcodec import InputError, StreamcodecError, load_flowgraph
from streamcodec.framing import Unpacker
from streamcodec.lab.result_file import ResultFile
from streamcodec.lab.rows import totals
from streamcodec.modem import header
from streamcodec.modem.modes import find_mode
from streamcodec.profiles import resolve
from streamcodec.runtime.files import shipped_flowgraphs
from streamcodec.sigmf_meta import read_meta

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
