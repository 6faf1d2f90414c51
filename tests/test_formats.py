"""The wire formats, pinned. A release never changes a file in golden/: it only adds some."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from streamcodec import Codec, load_flowgraph
from streamcodec.codes.profiles import profile_names, resolve
from streamcodec.lab.result_file import ResultFile
from streamcodec.phy.header import modulate
from streamcodec.phy.modes import burst_shape, modes
from streamcodec.support import splitmix
from streamcodec.theory.rows import totals

GOLDEN = Path(__file__).parent / "golden"
SMALL = {"sections": 100, "section_size": 16, "rate": 0.371, "gap_db": 5}
OWN_CODES = {
    "iterative": SMALL | {"outer_share": 0.2},
    "levelled": SMALL | {"allocation": "levelled", "parity": 5, "interleave": 3, "seed": 9},
    "window": SMALL | {"window": 130, "growth": 1.5},
    "hadamard": SMALL | {"dictionary": "hadamard", "allocation": "exponential"},
    "gaussian": SMALL | {"dictionary": "gaussian"},
    "bernoulli": SMALL | {"dictionary": "bernoulli"},
}
NAMES = [*profile_names(), *modes(), *OWN_CODES]
MESSAGE = b"streamcodec, format 1\n" * 9


def digest(*arrays):
    return hashlib.sha256(b"".join(array.astype("<u4").tobytes() for array in arrays)).hexdigest()[
        :16
    ]


def projections(signal):
    """A few numbers that any change of any sample moves, and rounding does not."""
    sums = [splitmix.signs(seed, len(signal)) @ signal.astype(float) for seed in range(3)]
    return [round(float(total) / len(signal) ** 0.5, 5) for total in sums]


def fingerprint(name):
    """A digest of all that is whole numbers, and projections of the samples."""
    mode = modes().get(name)
    shape = mode and burst_shape(mode, mode.waveform.fewest_symbols)
    codec = Codec(shape.code if mode else OWN_CODES.get(name, name))
    payload = splitmix.stream(1, codec.payload_bytes).astype(np.uint8)[None]
    whole, samples = [codec.outer.encode(payload)], codec.encode(payload)
    if codec.code.dictionary == "spread":
        whole += [codec.dictionary.layout.offset, codec.dictionary.layout.amplitude > 0]
    if mode:
        sizes = range(mode.waveform.fewest_symbols, mode.waveform.most_symbols + 1)
        codes = [burst_shape(mode, size).code for size in sizes]
        whole.append(np.array([(c.sections, c.checks, c.frame_samples) for c in codes]))
    return [digest(*whole), *projections(modulate(shape, samples, 7) if mode else samples[0])]


@pytest.mark.parametrize("name", NAMES)
def test_every_profile_mode_and_kind_of_code_is_pinned(name):
    expected, found = (
        json.loads((GOLDEN / "fingerprints.json").read_text())[name],
        fingerprint(name),
    )
    assert found[0] == expected[0]
    assert found[1:] == pytest.approx(expected[1:], abs=1e-4)


@pytest.mark.parametrize(
    ("flowgraph", "params"),
    [
        ("decode", {"input": GOLDEN / "v1.sigmf-data", "profile": GOLDEN / "v1.toml"}),
        ("decode", {"input": GOLDEN / "v1.sigmf-meta", "source": "sigmf_source"}),
        ("receive", {"microphone": {"type": "sound_file_source", "path": GOLDEN / "v1.flac"}}),
    ],
)
def test_stored_files_open(flowgraph, params):
    load_flowgraph(flowgraph, output="out", **params).run()
    assert Path("out").read_bytes() == MESSAGE


def test_a_stored_profile_opens():
    code = resolve(GOLDEN / "v1.toml")
    assert (code.payload_bytes, code.true_rate) == (128, 1)


def test_a_stored_result_file_opens():
    (row,) = totals(ResultFile(GOLDEN / "v1.csv").rows)
    assert (row.name, row.ebn0_db, row.tally.frames, row.tally.bits) == (
        "block-1",
        3.2,
        40,
        333_760,
    )
    assert len(row.failed) == row.tally.frame_errors > 0
