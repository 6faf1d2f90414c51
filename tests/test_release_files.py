"""What users stored with a release opens, whole. Release 0.1.0 wrote the files in golden/0.1.0."""

import csv
from collections import Counter
from pathlib import Path

import pytest

from streamcodec import Codec, load_flowgraph
from streamcodec.lab import plot
from streamcodec.lab.result_file import ResultFile
from streamcodec.theory.rows import totals

STORED = Path(__file__).parent / "golden" / "0.1.0"
MESSAGE = (STORED / "message.bin").read_bytes()


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("block-1.f32", {}),
        ("block-2.cf32", {"profile": "block-2"}),
        ("designed.f32", {"profile": STORED / "designed.toml"}),
        ("real.sigmf-meta", {"source": "sigmf_source"}),
        ("complex.sigmf-meta", {"source": "sigmf_source"}),
    ],
)
def test_encoded_files_decode(name, params):
    load_flowgraph("decode", input=STORED / name, output="out", **params).run()
    assert Path("out").read_bytes() == MESSAGE


@pytest.mark.parametrize("name", ["wire-50.wav", "voice-20.flac", "room-10.flac"])
def test_sound_files_are_received(name):
    microphone = {"type": "sound_file_source", "path": STORED / name}
    load_flowgraph("receive", microphone=microphone, output="out").run()
    assert Path("out").read_bytes() == MESSAGE


def test_a_designed_profile_is_the_same_code():
    codec = Codec(STORED / "designed.toml")
    assert (codec.payload_bytes, codec.frame_samples) == (298, 1766)


@pytest.mark.parametrize("count", ["frames", "frame_errors", "bit_errors", "section_errors"])
def test_every_point_of_a_result_file_keeps_its_counts(count):
    expected = Counter()
    for row in csv.DictReader((STORED / "curves.csv").read_text().splitlines()):
        expected[row["name"], float(row["ebn0_db"])] += int(row[count])
    points = totals(ResultFile(STORED / "curves.csv").rows)
    assert len(points) == 8
    assert {(p.name, p.ebn0_db): getattr(p.tally, count) for p in points} == dict(expected)


def test_a_result_file_is_plotted_with_all_its_curves():
    plot([STORED / "curves.csv"], "curves.svg")
    for name in "block-1", "packet-1", "pam", "thesis dictionary=hadamard":
        assert name in Path("curves.svg").read_text(encoding="utf-8")
