"""Coupled codes, codes with parity checks, and their design."""

import re
import shlex
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import reedsolo
from helpers import add_noise, random_payloads
from typer.testing import CliRunner

from streamcodec import Codec, InputError
from streamcodec.cli.app import app
from streamcodec.codes.profiles import profile_names, resolve
from streamcodec.codes.sparc.outer.checks import _graph
from streamcodec.codes.sparc.outer.frame import OuterCode
from streamcodec.codes.sparc.outer.reed_solomon import field_tables
from streamcodec.codes.sparc.outer.shape import OuterShape
from streamcodec.lab import Sweep
from streamcodec.lab.design import Design
from streamcodec.support.errors import StreamcodecError
from streamcodec.theory.coupled import coupled_wave

OTHERS = [name for name in profile_names() if not name.startswith("block")]


@pytest.mark.parametrize("name", OTHERS)
def test_profile_holds_near_its_gap_and_far_above(name):
    codec = Codec(name)
    assert codec.code.true_rate >= float(name.split("-")[1])
    payloads = random_payloads(codec, 2)
    payloads[0] = 0
    samples = codec.encode(payloads)
    assert np.mean(samples**2, axis=1) == pytest.approx(1, abs=0.05)
    samples[0] = add_noise(codec, samples[0], codec.code.gap_db + 0.15)[0]
    result = codec.decode(samples)
    assert result.ok.all()
    assert (result.payloads == payloads).all()


@pytest.mark.parametrize("name", ["swift-1.5", "packet-1"])
def test_a_lost_frame_does_not_cost_the_next(name):
    codec = Codec(name)
    samples = codec.encode(random_payloads(codec, 4))
    samples[0, codec.frame_samples // 2 :], samples[2] = 0, np.nan
    result = codec.decide(samples)
    assert codec.outer.decode(*result)[1].tolist() == [False, True, False, True]


def test_packets_are_systematic_and_meet_their_checks_in_reedsolos_field():
    outer = Codec("packet-0.8").outer
    symbols = outer.encode(random_payloads(Codec("packet-0.8"), 1))
    assert outer.decode(np.where(np.arange(symbols.shape[1]) < 48, 0, symbols))[1][0]
    sums, graph = np.zeros((3, 16), int), outer.checks.graph
    for section, symbol in enumerate(symbols[0].tolist()):
        for check, turn, product in zip(*(part[section // 16] for part in graph[:3]), strict=True):
            sums[check, (section + turn) % 16] ^= reedsolo.gf_mult_noLUT(
                symbol, int(product[1]), 0x11D
            )
    assert not sums.any()


def test_interleaved_words_share_a_burst():
    outer, rng = OuterCode(OuterShape(1001, 8, 10, interleave=4)), np.random.default_rng(0)
    payloads = rng.integers(0, 256, (2, outer.shape.payload_bytes))
    symbols, certainty = outer.encode(payloads), np.ones((2, 1001))
    symbols[0, 500:520] ^= 1
    symbols[1, 500:528] ^= 1
    certainty[1, 500:528] = 0.5
    assert outer.decode(symbols)[1].tolist() == [True, False]
    decoded, ok = outer.decode(symbols, certainty)
    assert ok.all()
    assert (decoded == payloads).all()


def test_the_wave_needs_more_than_the_shannon_limit():
    assert coupled_wave(256, 1.5 / 8, 7.0, 1) is None
    assert coupled_wave(256, 1.5 / 8, 8.5, 1)[0] > coupled_wave(256, 1.5 / 8, 12, 1)[0]


RECIPES = re.findall(
    r'# (--.*)\n\["(.*)"\]', files("streamcodec.codes").joinpath("profiles.toml").read_text()
)


@pytest.mark.parametrize(("options", "name"), RECIPES)
def test_each_profile_comes_from_its_recipe(options, name):
    arguments = ["design", *shlex.split(options), "--no-confirm", "--out", "a.toml"]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    made, shipped = resolve("a.toml"), resolve(name)
    assert made.power() == pytest.approx(shipped.power(), rel=0.01)
    assert made.table | {"levels": 0} == shipped.table | {"levels": 0}


def test_a_designed_code_works_in_every_command(cli):
    cli("design", "--snr", "10", "--payload", "300", "--fer", "0.05", "--out", "mine.toml")
    code = resolve("mine.toml")
    assert code.design_snr == pytest.approx(10, rel=0.01)
    assert 285 < code.payload_bytes <= 300
    assert code.true_rate > 1.25
    with Sweep(max_frames=400, seed=77) as sweep:
        assert sweep.curve("mine.toml", "snr_db", [10])[0].total.tally.frame_error_rate < 0.05
    samples = cli("encode", "-", "-", "--profile", "mine.toml", stdin=b"data").stdout
    assert cli("decode", "-", "-", "--profile", "mine.toml", stdin=samples).stdout == b"data"


@pytest.mark.slow
def test_a_short_payload_gets_a_code_as_good_as_the_plainest():
    """Twenty sections of constant power and no parity need 5.2 dB."""
    code = Design(rate=0.5, payload_bytes=16).find()
    assert code.payload_bytes == 16
    assert code.gap_db <= 5.3
    with Sweep(max_frames=20_000, max_errors=1000, seed=77) as sweep:
        assert sweep.curve(code, "gap_db", [code.gap_db])[0].total.tally.frame_error_rate < 0.01


def test_a_code_that_is_worse_than_none_is_refused_or_called_so():
    with pytest.raises(StreamcodecError, match="better than none: uncoded 2-PAM"):
        Design(rate=0.5, payload_bytes=16, family="coupled").find()
    arguments = "design --rate 0.5 --payload 16 --no-confirm --out a.toml --gap"
    worse, better = (CliRunner().invoke(app, f"{arguments} {gap}").output for gap in (9, 7))
    assert "uncoded 2-PAM needs an Eb/N0 of only 8.5 dB" in worse
    assert "uncoded" not in better
    assert "not simulated" in better


def test_impossible_wishes_and_files_are_refused():
    assert not Design(rate=2).proposals(0.1)
    for text, message in (
        ("rate = ", "a.toml: .*line 1|end of document"),
        ("sectons = 1", "Did you mean"),
    ):
        Path("a.toml").write_text(text)
        with pytest.raises(InputError, match=message):
            resolve("a.toml")


def test_overhang_fills_the_ends_and_wins_back_their_rate():
    filled = resolve("stream-3")
    for code, decodes in (filled, True), (replace(filled, overhang=0), False):
        codec = Codec(code)
        samples = codec.encode(random_payloads(codec, 1))
        ramp = samples[0, : code.window // 2]
        assert (np.mean(ramp**2) > 0.5) == decodes
        assert codec.decode(add_noise(codec, samples, code.gap_db)[0]).ok[0] == decodes


def test_the_ring_of_parity_tiles_can_be_solved_at_every_allowed_size():
    log = field_tables(8)[1]
    for size in range(2, 129):
        first, second = log[_graph(size, size).product[:, :, 1]].sum(axis=0)
        assert (first - second) % 255
