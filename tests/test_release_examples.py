"""A program or flowgraph that follows a release's docs keeps working.

released/ has each release's code blocks and shipped flowgraphs, word for word. Never edit them.
"""

from pathlib import Path

import pytest
from examples import pages_with_examples, run_examples

from streamcodec import load_flowgraph

RELEASED = Path(__file__).parent / "released" / "0.1.0"
COPIES = RELEASED / "flowgraphs"
DATA = bytes(range(256)) * 6


def run_copy(name, **params):
    return load_flowgraph(COPIES / f"{name}.yaml", **params).run()


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with_examples(RELEASED.glob("*.md")), ids=lambda p: p.name)
def test_its_examples_run(page):
    run_examples(page)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("awgn", {}),
        ("ber", {}),
        ("audio", {}),
        ("pam", {"ebn0": 15}),
        ("realtime", {"profile": "block-1", "gap": 3}),
        ("thesis", {"dictionary": "hadamard", "snr": 15}),
    ],
)
def test_copies_of_its_simulations_count_frames(name, params):
    counts = run_copy(name, frames=2, **params)["ber"]
    assert (counts.frames, counts.frame_errors) == (2, 0)


def test_copies_of_its_encode_and_decode_carry_a_file():
    Path("in").write_bytes(DATA)
    run_copy("encode", input="in", output="samples.f32")
    run_copy("decode", input="samples.f32", output="out")
    assert Path("out").read_bytes() == DATA


def test_copies_of_its_send_and_receive_carry_a_file():
    Path("in").write_bytes(DATA)
    run_copy("send", input="in", speaker={"type": "sound_file_sink", "path": "a.wav"})
    run_copy("receive", output="out", microphone={"type": "sound_file_source", "path": "a.wav"})
    assert Path("out").read_bytes() == DATA


@pytest.mark.parametrize("name", ["loopback", "receive", "send"])
def test_copies_that_use_the_sound_card_are_still_valid(cli, name):
    assert b"sound_card" in cli("draw", COPIES / f"{name}.yaml").stdout
